# The paper's tracking phase on MOT17: one mosaic layout for a pair, an affine warp for each frame.
_base_ = "./consistencydet_yolox-x_1xb3-60e_mix-mot17half.py"

load_from = "work_dirs/consistencydet_yolox-x_1xb3-60e_mix-mot17half/epoch_60.pth"

model = dict(data_preprocessor=dict(type="TrackDataPreprocessor"))

pairs = dict(
    type="MOTPairDataset",
    data_root=f"{_base_.data_root}/MOT17",
    split="train-half",
    frame_gaps=[5],
    pipeline=_base_.loading,
    mosaic=_base_.mosaic,
    frame_pipeline=[_base_.affine, _base_.drop_specks],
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
