# The paper's tracking phase on MOT17: one mosaic layout for a pair, a small warp for each frame.
_base_ = "./consistencydet_yolox-x_1xb3-60e_mix-mot17half.py"

load_from = "work_dirs/consistencydet_yolox-x_1xb3-60e_mix-mot17half/epoch_60.pth"

model = dict(
    data_preprocessor=dict(type="TrackDataPreprocessor"), head=dict(simulated_tracks=dict())
)

# The paper warps each frame at will. Both frames' boxes start from one track, so ours is small.
shake = dict(
    _base_.affine,
    scaling_ratio_range=(0.98, 1.02),
    max_rotate_degree=0.5,
    max_shear_degree=0.0,
    max_translate_ratio=0.005,
)
pairs = dict(
    type="MOTPairDataset",
    data_root=f"{_base_.data_root}/MOT17",
    split="train-half",
    frame_gaps=[5],
    min_visibility=0.1,
    pipeline=_base_.loading,
    mosaic=_base_.mosaic,
    frame_pipeline=[shake, _base_.drop_specks],
)
train_dataloader = dict(dataset=dict(sources=[pairs]))
test_dataloader = dict(
    sampler=dict(_delete_=True, type="WholeVideoSampler"),
    dataset=dict(
        type="MOTVideoDataset",
        pipeline=[dict(type="LoadResizedImage", scale=_base_.scale), dict(type="PackVideoFrame")],
    ),
)
test_evaluator = dict(type="TrackingMetric")
val_dataloader = test_dataloader
val_evaluator = test_evaluator
