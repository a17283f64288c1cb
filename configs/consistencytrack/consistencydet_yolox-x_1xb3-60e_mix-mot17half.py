# The paper's detection phase: one image is both frames.
_base_ = ["../_base_/runtime.py", "../_base_/yolox_x.py"]

data_root = "{{$STEADYTRACK_DATA:data}}"
load_from = (
    "https://download.openmmlab.com/mmtracking/mot/bytetrack/bytetrack_yolox_x/"
    "bytetrack_yolox_x_crowdhuman_mot17-private-half_20211218_205500-1985c9f0.pth"
)
scale = (1440, 800)

model = dict(
    _delete_=True,
    type="ConsistencyTrack",
    data_preprocessor=dict(type="DetDataPreprocessor", pad_size_divisor=32, pad_value=114),
    detector=_base_.model,
    head=dict(
        type="ConsistencyHead",
        in_channels=[320, 320, 320],
        # Our departures, as measured at nano scale. docs/papers.md lists them all.
        schedule=dict(low_noise_share=0.5),
        criterion=dict(association_weight=1.0, min_iou=0.5),
        upright_padding=dict(),
        sampler=dict(first_step=36),
    ),
    tracker=dict(type="PairedBoxTracker"),
)

loading = [dict(type="LoadImageFromFile"), dict(type="LoadAnnotations")]
mosaic = dict(type="Mosaic", img_scale=scale, bbox_clip_border=False)
affine = dict(
    type="RandomAffine",
    scaling_ratio_range=(0.1, 2),
    border=(-scale[0] // 2, -scale[1] // 2),
    bbox_clip_border=False,
)
drop_specks = dict(type="FilterAnnotations", min_gt_bbox_wh=(1, 1), keep_empty=False)
augmentation = [
    mosaic,
    affine,
    dict(type="MixUp", img_scale=scale, ratio_range=(0.8, 1.6), bbox_clip_border=False),
    dict(type="YOLOXHSVRandomAug"),
    dict(type="RandomFlip", prob=0.5),
    drop_specks,
    dict(type="PackDetInputs"),
]
images = dict(
    type="ConcatDataset",
    datasets=[
        dict(
            type="MOTFrameDataset",
            data_root=f"{data_root}/MOT17",
            split="train-half",
            pipeline=loading,
        ),
        dict(
            type="CrowdHumanOdgtDataset",
            data_root=f"{data_root}/CrowdHuman",
            ann_file="annotation_train.odgt",
            data_prefix=dict(img_path="Images"),
            pipeline=loading,
        ),
        dict(type="JDEDataset", data_root=f"{data_root}/CityPersons", pipeline=loading),
        dict(type="JDEDataset", data_root=f"{data_root}/ETHZ", pipeline=loading),
    ],
)
train_dataloader = dict(
    batch_size=3,
    num_workers=4,
    sampler=dict(type="MixedSourceSampler", batch_size=3),
    dataset=dict(
        type="MixedSources",
        sources=[dict(type="MultiImageMixDataset", dataset=images, pipeline=augmentation)],
    ),
)
test_dataloader = dict(
    batch_size=1,
    num_workers=2,
    sampler=dict(type="DefaultSampler", shuffle=False),
    dataset=dict(
        type="MOTFrameDataset",
        data_root=f"{data_root}/MOT17",
        split="val-half",
        test_mode=True,
        pipeline=[
            dict(type="LoadResizedImage", scale=scale),
            dict(
                type="PackDetInputs", meta_keys=("img_id", "img_path", "scale_factor", "instances")
            ),
        ],
    ),
)
test_evaluator = dict(type="DetectionMetric")
test_cfg = dict(type="TestLoop")
# Validation shows how training goes, and chooses nothing.
val_dataloader = dict(test_dataloader, dataset=dict(test_dataloader["dataset"]))
val_evaluator = dict(type="DetectionMetric")
val_cfg = dict(type="ValLoop")

train_cfg = dict(type="ResumableEpochLoop", max_epochs=60, val_interval=10)
optim_wrapper = dict(
    type="AmpOptimWrapper", optimizer=dict(type="AdamW", lr=1e-4, weight_decay=1e-4)
)
param_scheduler = [
    dict(type="LinearLR", start_factor=0.25, end=1, convert_to_iter_based=True),
    dict(type="CosineAnnealingLR", eta_min_ratio=0.1, begin=1, convert_to_iter_based=True),
]
custom_hooks = [
    dict(
        type="EMAHook", ema_type="ExpMomentumEMA", momentum=0.0002, update_buffers=True, priority=49
    )
]
