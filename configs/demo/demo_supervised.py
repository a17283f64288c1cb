# The nano recipe, shrunk until it trains from random weights in a minute.
_base_ = "../crtrack/yolox-nano_1xb8-8e_night.py"

load_from = None
model = dict(
    backbone=dict(widen_factor=0.125, use_depthwise=False, frozen_stages=-1),
    neck=dict(in_channels=[32, 64, 128], out_channels=32, use_depthwise=False),
    bbox_head=dict(in_channels=32, feat_channels=32, stacked_convs=1, use_depthwise=False),
)

load = dict(type="LoadResizedImage", scale=(320, 192), cache_gb=0.1)
labelled = dict(
    data_root="demo_output/generated/labelled",
    pipeline=[
        dict(type="LoadAnnotations"),
        load,
        dict(type="RandomWindow", size=(160, 128), zoom=(0.85, 1.2)),
        dict(type="PackDetInputs"),
    ],
    split="fit",
    type="MOTFrameDataset",
)
train_dataloader = dict(dataset=dict(sources=[labelled]))
val_dataloader = dict(
    dataset=dict(
        data_root=labelled["data_root"], frame_step=1, pipeline=[load, _base_.scoring_pipeline[-1]]
    )
)
test_dataloader = dict(dataset=dict(val_dataloader["dataset"]))

train_cfg = dict(max_epochs=40, val_interval=40)
optim_wrapper = dict(type="OptimWrapper", optimizer=dict(lr=6e-3))
default_hooks = dict(checkpoint=dict(interval=40))
custom_hooks = []
