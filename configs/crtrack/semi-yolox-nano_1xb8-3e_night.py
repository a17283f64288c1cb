# Phase two on two CPU cores: a teacher labels unlabelled night footage for its student.
_base_ = ["./yolox-nano_1xb8-8e_night.py", "../_base_/harder_view.py"]

load_from = "work_dirs/yolox-nano_1xb8-8e_night/epoch_8.pth"

detector = _base_.model
detector.train_cfg.assigner = dict(type="ConsistentSamplingAssigner", centre_weight=2.0)
# A detector this small is unsure of many real people, who must not be taught as background.
model = dict(_delete_=True, type="SemiSupervisedYOLOX", detector=detector, ignore_score=0.15)
del detector

branches = ["sup", "unsup_teacher", "unsup_student"]
*geometry, pack = _base_.labelled.pipeline
labelled = dict(
    _base_.labelled,
    pipeline=[*geometry, dict(type="MultiBranch", branch_field=branches, sup=[pack])],
)
unlabelled = dict(
    type="UnlabelledDataset",
    data_root=f"{_base_.data_root}/night/MOT15",
    max_frames=150,
    pipeline=[
        dict(type="LoadEmptyAnnotations"),
        *geometry[1:],
        dict(
            type="MultiBranch",
            branch_field=branches,
            unsup_teacher=[pack],
            unsup_student=[dict(_base_.grain, image_scale=0.5), pack],
        ),
    ],
)
train_dataloader = dict(
    sampler=dict(source_ratio=[3, 1]), dataset=dict(sources=[labelled, unlabelled])
)

train_cfg = dict(max_epochs=3, val_interval=1)
val_cfg = dict(type="TeacherStudentValLoop")
optim_wrapper = dict(optimizer=dict(lr=3e-4))
custom_hooks = [
    dict(type="AdaptiveTeacherHook", momentum=0.01),
    dict(type="PseudoLabelVisualizationHook", interval=100),
]
