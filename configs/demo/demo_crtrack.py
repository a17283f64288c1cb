_base_ = "../crtrack/crtrack_yolox-nano_night.py"

load_from = "demo_output/training/demo_semi_supervised/best.pth"
model = dict(
    detector=dict(
        backbone=dict(widen_factor=0.125, use_depthwise=False),
        neck=dict(in_channels=[32, 64, 128], out_channels=32, use_depthwise=False),
        bbox_head=dict(in_channels=32, feat_channels=32, stacked_convs=1, use_depthwise=False),
    ),
    # After a minute of training, weak boxes are mostly windows.
    tracker=dict(crops=dict(size=(16, 16)), min_score=0.5, birth_score=0.7),
)

identities = dict(
    type="MOTIdentityDataset",
    data_root="demo_output/generated/labelled",
    scale=(320, 192),
    crops=dict(size=(16, 16)),
)
train_dataloader = dict(dataset=dict(sources=[identities]))
train_cfg = dict(max_iters=100)
test_dataloader = dict(
    dataset=dict(
        data_root=identities["data_root"],
        pipeline=[dict(type="LoadResizedImage", scale=(320, 192)), dict(type="PackVideoFrame")],
    )
)
