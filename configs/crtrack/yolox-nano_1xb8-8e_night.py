# Phase one on two CPU cores: YOLOX-nano learns the darkened labels.
_base_ = ["../_base_/runtime.py", "../_base_/yolox_nano.py"]

data_root = "{{$STEADYTRACK_DATA:data}}"
load_from = "yolox-nano"

model = dict(
    # The first layers see the most pixels, and learning them takes a quarter of the time.
    backbone=dict(frozen_stages=1),
    # With these values it is SimOTA, without the loop over objects.
    train_cfg=dict(
        assigner=dict(type="ConsistentSamplingAssigner", centre_weight=0.0, negative_cost=0.0)
    ),
)

labelled = dict(
    type="MOTFrameDataset",
    data_root=f"{data_root}/night/MOT17",
    split="fit",
    min_visibility=0.1,
    pipeline=[
        dict(type="LoadAnnotations"),
        dict(type="LoadResizedImage", scale=(960, 544), cache_gb=2),
        dict(type="RandomWindow", size=(512, 352)),
        dict(type="PackDetInputs"),
    ],
)
train_dataloader = dict(
    batch_size=8,
    num_workers=0,
    sampler=dict(type="MixedSourceSampler", batch_size=8),
    dataset=dict(type="MixedSources", sources=[labelled]),
)

scoring_pipeline = [
    dict(type="LoadResizedImage", scale=(960, 544), cache_gb=0.2),
    dict(
        type="PackDetInputs",
        meta_keys=("img_id", "img_path", "ori_shape", "img_shape", "scale_factor", "instances"),
    ),
]
val_dataloader = dict(
    batch_size=1,
    num_workers=0,
    sampler=dict(type="DefaultSampler", shuffle=False),
    dataset=dict(
        type="MOTFrameDataset",
        data_root=labelled["data_root"],
        split="dev",
        frame_step=4,
        test_mode=True,
        pipeline=scoring_pipeline,
    ),
)
test_dataloader = dict(
    val_dataloader, dataset=dict(val_dataloader["dataset"], split="val-half", frame_step=1)
)
val_evaluator = dict(type="DetectionMetric")
test_evaluator = dict(type="DetectionMetric")

train_cfg = dict(type="ResumableEpochLoop", max_epochs=8, val_interval=2)
val_cfg = dict(type="ValLoop")
test_cfg = dict(type="TestLoop")
optim_wrapper = dict(
    type="BFloat16OptimWrapper",
    optimizer=dict(type="AdamW", lr=1e-3, weight_decay=0.05, foreach=True),
    paramwise_cfg=dict(norm_decay_mult=0.0, bias_decay_mult=0.0),
)
param_scheduler = [
    dict(type="LinearLR", start_factor=0.05, by_epoch=False, end=40),
    dict(type="CosineAnnealingLR", eta_min_ratio=0.05, by_epoch=True, convert_to_iter_based=True),
]
custom_hooks = [dict(type="EMAHook", ema_type="FusedEMA", momentum=0.01, priority=49)]
