# Our default recipe: daylight labels, seen through a new night at every step.
_base_ = "../crtrack/yolox-nano_1xb8-8e_night.py"

# A small detector that has learnt hidden people boxes many of them twice.
model = dict(test_cfg=dict(nms=dict(iou_threshold=0.4)))

front_end = dict(type="LowLightFrontEnd", stills=True)
pipeline = [
    dict(type="LoadAnnotations"),
    dict(type="LoadResizedImage", scale=(960, 544), cache_gb=2),
    dict(type="RandomWindow", size=(512, 352), zoom=(0.66, 1.5)),
    dict(type="YOLOXHSVRandomAug", hue_delta=15),
    dict(
        type="RandomChoice",
        transforms=[
            [dict(type="LowLightAugment", image_scale=0.5)],
            [dict(type="DarkSensorAugment")],
            [],
        ],
        prob=[0.625, 0.25, 0.125],
    ),
    front_end,
    dict(type="PackDetInputs"),
]
mot17 = dict(
    _base_.labelled,
    data_root=[f"{_base_.data_root}/MOT17", f"{_base_.data_root}/MOT17-stride5"],
    pipeline=pipeline,
)
mot15 = dict(mot17, data_root=f"{_base_.data_root}/MOT15", split="all", frame_step=3)
train_dataloader = dict(sampler=dict(source_ratio=[7, 1]), dataset=dict(sources=[mot17, mot15]))

load, pack = _base_.scoring_pipeline
val_dataloader = dict(dataset=dict(pipeline=[load, front_end, pack]))
test_dataloader = dict(dataset=dict(pipeline=[load, front_end, pack]))

train_cfg = dict(_delete_=True, type="ResumableIterLoop", max_iters=1500, val_interval=750)
param_scheduler = [
    dict(type="LinearLR", start_factor=0.05, by_epoch=False, end=40),
    dict(type="CosineAnnealingLR", eta_min_ratio=0.05, by_epoch=False),
]
default_hooks = dict(checkpoint=dict(by_epoch=False, interval=250))
log_processor = dict(by_epoch=False)
custom_hooks = [dict(type="EMAHook", ema_type="FusedEMA", momentum=0.008, priority=49)]
