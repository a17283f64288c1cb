# The seeded variant on two CPU cores: its head on frozen COCO weights, by day.
_base_ = ["../_base_/runtime.py", "../_base_/yolox_nano.py", "../_base_/night_tracking.py"]

data_root = "{{$STEADYTRACK_DATA:data}}"
load_from = "yolox-nano"

model = dict(
    _delete_=True,
    type="ConsistencyTrack",
    data_preprocessor=dict(type="TrackDataPreprocessor", pad_size_divisor=32, pad_value=114),
    detector=_base_.model,
    head=dict(type="SeededConsistencyHead", in_channels=[64, 64, 64], detail_channels=64),
    tracker=dict(type="SeededPairTracker"),
)

# The detector runs once for each frame in each view; its features are then read from disk.
views = [dict(scale=(960, 544), flip=False), dict(scale=(832, 480), flip=True)]
pairs = dict(
    type="MOTPairDataset",
    data_root=f"{data_root}/MOT17",
    split="train-half",
    frame_gaps=[-30, -10, -5, -5, -2, -1, 1, 1, 2, 5, 5, 10, 30],
    pipeline=[dict(type="LoadAnnotations"), dict(type="ChooseCachedView", views=views)],
)
train_dataloader = dict(
    batch_size=6,
    num_workers=0,
    sampler=dict(type="MixedSourceSampler", batch_size=6),
    dataset=dict(type="MixedSources", sources=[pairs]),
)
test_dataloader = dict(dataset=dict(data_root=f"{data_root}/MOT17"))

train_cfg = dict(type="ResumableIterLoop", max_iters=3000)
optim_wrapper = dict(
    optimizer=dict(type="AdamW", lr=2e-3, weight_decay=0.05, foreach=True),
    clip_grad=dict(max_norm=1.0),
)
param_scheduler = [
    dict(type="LinearLR", start_factor=0.05, by_epoch=False, end=150),
    dict(type="CosineAnnealingLR", eta_min_ratio=0.01, by_epoch=False, begin=150),
]
default_hooks = dict(checkpoint=dict(by_epoch=False, interval=500))
log_processor = dict(by_epoch=False)
