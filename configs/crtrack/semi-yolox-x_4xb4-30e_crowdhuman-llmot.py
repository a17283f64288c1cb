# The paper's phase two: three labelled images and one unlabelled night frame on each of 4 GPUs.
_base_ = ["./yolox-x_4xb4-80e_crowdhuman-llmot.py", "../_base_/harder_view.py"]

load_from = "work_dirs/yolox-x_4xb4-80e_crowdhuman-llmot/epoch_80.pth"

detector = _base_.model
detector.train_cfg.assigner = dict(type="ConsistentSamplingAssigner", centre_weight=2.0)
# What real night streets called for at nano scale. `one_loss=False` gives the paper's two losses.
model = dict(
    _delete_=True,
    type="SemiSupervisedYOLOX",
    detector=detector,
    pseudo_score=0.4,
    ignore_score=0.01,
    one_loss=True,
)
del detector

branches = ["sup", "unsup_teacher", "unsup_student"]
*augmentation, pack = _base_.labelled.pipeline
labelled = dict(
    _base_.labelled,
    pipeline=[*augmentation, dict(type="MultiBranch", branch_field=branches, sup=[pack])],
)
unlabelled = dict(
    type="UnlabelledDataset",
    data_root=f"{_base_.data_root}/night/unlabelled",
    pipeline=[
        dict(type="LoadImageFromFile"),
        dict(type="LoadEmptyAnnotations"),
        dict(type="RandomFlip", prob=0.5),
        dict(type="FitToCanvas", size=_base_.size),
        dict(
            type="MultiBranch",
            branch_field=branches,
            unsup_teacher=[pack],
            unsup_student=[_base_.grain, pack],
        ),
    ],
)
train_dataloader = dict(
    sampler=dict(source_ratio=[3, 1]), dataset=dict(sources=[labelled, unlabelled])
)

train_cfg = dict(max_epochs=30, val_interval=1)
val_cfg = dict(type="TeacherStudentValLoop")
optim_wrapper = dict(optimizer=dict(lr=_base_.optim_wrapper.optimizer.lr / 10))
param_scheduler = [_base_.param_scheduler[0], dict(_base_.param_scheduler[1], end=20)]
custom_hooks = [
    dict(type="AdaptiveTeacherHook", momentum=0.0005),
    dict(type="YOLOXFinalEpochsHook", num_last_epochs=10),
    dict(type="PseudoLabelVisualizationHook", interval=1000),
]
