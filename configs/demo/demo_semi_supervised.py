_base_ = "./demo_supervised.py"

load_from = "demo_output/training/demo_supervised/epoch_40.pth"

detector = _base_.model
detector.train_cfg.assigner = dict(type="ConsistentSamplingAssigner")
model = dict(_delete_=True, type="SemiSupervisedYOLOX", detector=detector, ignore_score=0.15)
del detector

branches = ["sup", "unsup_teacher", "unsup_student"]
*geometry, pack = _base_.labelled.pipeline
dusk = dict(type="LowLightAugment", image_scale=0.5, brightness=(0.8, 1.0), gamma=1.1)
labelled = dict(pipeline=[*geometry, dict(type="MultiBranch", branch_field=branches, sup=[pack])])
unlabelled = dict(
    type="UnlabelledDataset",
    data_root="demo_output/generated/unlabelled",
    pipeline=[
        dict(type="LoadEmptyAnnotations"),
        *geometry[1:],
        dict(
            type="MultiBranch",
            branch_field=branches,
            unsup_teacher=[pack],
            unsup_student=[dusk, pack],
        ),
    ],
)
train_dataloader = dict(
    sampler=dict(source_ratio=[3, 1]),
    dataset=dict(sources=[dict(_base_.labelled, **labelled), unlabelled]),
)

train_cfg = dict(max_epochs=6, val_interval=3)
val_cfg = dict(type="TeacherStudentValLoop")
optim_wrapper = dict(optimizer=dict(lr=1e-3))
custom_hooks = [dict(type="AdaptiveTeacherHook", momentum=0.05)]
