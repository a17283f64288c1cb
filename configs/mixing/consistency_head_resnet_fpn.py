# ConsistencyHead on RetinaNet's ResNet-18 and FPN, which learn with it.
_base_ = ["../_base_/runtime.py", "../_base_/night_tracking.py"]

mot17 = "{{$STEADYTRACK_DATA:data}}/MOT17"

model = dict(
    type="ConsistencyTrack",
    data_preprocessor=dict(
        type="TrackDataPreprocessor",
        mean=[123.675, 116.28, 103.53],
        std=[58.395, 57.12, 57.375],
        bgr_to_rgb=True,
        pad_size_divisor=32,
    ),
    detector=dict(
        type="RetinaNet",
        backbone=dict(
            type="ResNet",
            depth=18,
            init_cfg=dict(type="Pretrained", checkpoint="torchvision://resnet18"),
        ),
        neck=dict(type="FPN", in_channels=[64, 128, 256, 512], out_channels=128, num_outs=4),
        bbox_head=dict(type="RetinaHead", num_classes=1, in_channels=128, stacked_convs=1),
    ),
    freeze_detector=False,
    head=dict(
        type="ConsistencyHead",
        in_channels=[128, 128, 128, 128],
        strides=[4, 8, 16, 32],
        channels=128,
        num_train_boxes=200,
        denoiser=dict(dynamic_channels=32, feedforward_channels=512),
    ),
    tracker=dict(type="PairedBoxTracker"),
)

pairs = dict(
    type="MOTPairDataset",
    data_root=mot17,
    split="train-half",
    frame_gaps=[-5, -1, 0, 1, 5],
    pipeline=[
        dict(type="LoadAnnotations"),
        dict(type="LoadResizedImage", scale=(960, 544)),
        dict(type="RandomFlip", prob=0.5),
    ],
)
train_dataloader = dict(
    batch_size=2,
    num_workers=2,
    sampler=dict(type="MixedSourceSampler", batch_size=2),
    dataset=dict(type="MixedSources", sources=[pairs]),
)
test_dataloader = dict(dataset=dict(data_root=mot17))
train_cfg = dict(type="ResumableEpochLoop", max_epochs=24)
optim_wrapper = dict(
    optimizer=dict(type="AdamW", lr=1e-4, weight_decay=1e-4), clip_grad=dict(max_norm=1.0)
)
