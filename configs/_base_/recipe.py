# The default recipe: fine-tunes any YOLOX on any labelled pictures, for day and night.
# A config adds `load_from`, its sources, and its number of steps as `train_cfg.max_iters`.
_base_ = ["./runtime.py", "./yolox_nano.py"]

# What the recipe changes in a YOLOX of any size.
recipe_model = dict(
    # The first layers see the most pixels, and learning them takes a quarter of the time.
    backbone=dict(frozen_stages=1),
    bbox_head=dict(type="FineTuningYOLOXHead"),
    # With these values it is SimOTA, without the loop over objects.
    train_cfg=dict(
        assigner=dict(type="ConsistentSamplingAssigner", centre_weight=0.0, negative_cost=0.0)
    ),
    # A small detector that has learnt hidden people boxes many of them twice.
    test_cfg=dict(nms=dict(iou_threshold=0.45)),
)
model = recipe_model

front_end = dict(type="LowLightFrontEnd", stills=True)
image_keys = ("img_id", "img_path", "ori_shape", "img_shape", "scale_factor")
train_pipeline = [
    dict(type="LoadAnnotations"),
    dict(type="LoadResizedImage", scale=(960, 544), cache_gb=2),
    dict(type="ObjectWindow", size=(288, 384)),
    dict(type="YOLOXHSVRandomAug"),
    dict(type="AnyNightAugment"),
    front_end,
    dict(type="PackDetInputs", meta_keys=(*image_keys, "labelled_classes")),
]
val_pipeline = [
    dict(type="LoadResizedImage", scale=(960, 544)),
    front_end,
    dict(type="PackDetInputs", meta_keys=(*image_keys, "instances", "labelled_classes")),
]

train_dataloader = dict(
    batch_size=8,
    num_workers=1,
    sampler=dict(type="MixedSourceSampler", batch_size=8),
    dataset=dict(type="MixedSources", sources=[]),
)
train_cfg = dict(type="ResumableIterLoop", max_iters=1500, val_interval=1_000_000)
optim_wrapper = dict(type="BFloat16OptimWrapper", optimizer=dict(type="RelativeMuon", lr=8e-4))
param_scheduler = [
    dict(type="LinearLR", start_factor=0.05, by_epoch=False, end=40),
    dict(type="CosineAnnealingLR", eta_min_ratio=0.02, by_epoch=False),
]
custom_hooks = [dict(type="FrozenNormHook"), dict(type="BlendWithStartHook")]
default_hooks = dict(checkpoint=dict(by_epoch=False, interval=250))
log_processor = dict(by_epoch=False)
