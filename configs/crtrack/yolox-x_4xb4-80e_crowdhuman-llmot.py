# The paper's phase one: YOLOX-X on CrowdHuman and darkened MOT17, on 4 GPUs.
_base_ = ["../_base_/runtime.py", "../_base_/yolox_x.py"]

data_root = "{{$STEADYTRACK_DATA:data}}"
load_from = "yolox-x"
size = (1440, 800)

model = dict(
    data_preprocessor=dict(
        batch_augments=[dict(type="BatchSyncRandomResize", random_size_range=(576, 1024))]
    )
)

loading = [dict(type="LoadImageFromFile"), dict(type="LoadAnnotations")]
crowdhuman = [
    dict(
        type="CrowdHumanOdgtDataset",
        data_root=f"{data_root}/CrowdHuman",
        ann_file=f"annotation_{part}.odgt",
        data_prefix=dict(img_path="Images"),
        pipeline=loading,
    )
    for part in ("train", "val")
]
# The development set picks the teacher, so it is kept out of training.
mot17 = dict(
    type="MOTFrameDataset", data_root=f"{data_root}/night/MOT17", split="fit", pipeline=loading
)
labelled = dict(
    type="MultiImageMixDataset",
    dataset=dict(type="ConcatDataset", datasets=[mot17, *crowdhuman]),
    pipeline=[
        dict(type="Mosaic", img_scale=size, bbox_clip_border=False),
        dict(
            type="RandomAffine",
            scaling_ratio_range=(0.1, 2),
            border=(-size[0] // 2, -size[1] // 2),
            bbox_clip_border=False,
        ),
        dict(type="MixUp", img_scale=size, ratio_range=(0.8, 1.6), bbox_clip_border=False),
        dict(type="YOLOXHSVRandomAug"),
        dict(type="RandomFlip", prob=0.5),
        dict(type="FitToCanvas", size=size),
        dict(type="FilterAnnotations", min_gt_bbox_wh=(1, 1), keep_empty=False),
        dict(type="PackDetInputs"),
    ],
)
train_dataloader = dict(
    batch_size=4,
    num_workers=4,
    persistent_workers=True,
    sampler=dict(type="MixedSourceSampler", batch_size=4),
    dataset=dict(type="MixedSources", sources=[labelled]),
)
val_dataloader = dict(
    batch_size=1,
    num_workers=2,
    sampler=dict(type="DefaultSampler", shuffle=False),
    dataset=dict(
        mot17,
        split="dev",
        test_mode=True,
        pipeline=[
            dict(type="LoadResizedImage", scale=size),
            dict(
                type="PackDetInputs",
                meta_keys=(
                    "img_id",
                    "img_path",
                    "ori_shape",
                    "img_shape",
                    "scale_factor",
                    "instances",
                ),
            ),
        ],
    ),
)
test_dataloader = dict(val_dataloader, dataset=dict(val_dataloader["dataset"], split="val-half"))
val_evaluator = dict(type="DetectionMetric")
test_evaluator = dict(type="DetectionMetric")

train_cfg = dict(type="ResumableEpochLoop", max_epochs=80, val_interval=5)
val_cfg = dict(type="ValLoop")
test_cfg = dict(type="TestLoop")
optim_wrapper = dict(
    # In float32 a batch takes more than a 24 GB card has.
    type="AmpOptimWrapper",
    optimizer=dict(type="SGD", lr=0.001 * 16 / 64, momentum=0.9, weight_decay=5e-4, nesterov=True),
    paramwise_cfg=dict(norm_decay_mult=0.0, bias_decay_mult=0.0),
)
auto_scale_lr = dict(enable=False, base_batch_size=16)
param_scheduler = [
    dict(type="QuadraticWarmupLR", end=1, convert_to_iter_based=True),
    dict(type="CosineAnnealingLR", eta_min_ratio=0.05, begin=1, end=70, convert_to_iter_based=True),
]
custom_hooks = [
    dict(type="YOLOXFinalEpochsHook", num_last_epochs=10),
    dict(type="SyncNormHook", priority=48),
    dict(
        type="EMAHook", ema_type="ExpMomentumEMA", momentum=1e-4, update_buffers=True, priority=49
    ),
]
