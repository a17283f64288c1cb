# The first half of the paper's 80 DanceTrack epochs: the detection phase.
_base_ = "./consistencydet_yolox-x_1xb3-60e_mix-mot17half.py"

load_from = "work_dirs/yolox-x_4xb4-8e_dancetrack/epoch_8.pth"

dancetrack = f"{_base_.data_root}/DanceTrack"
frames = dict(type="MOTFrameDataset", data_root=f"{dancetrack}/train*", pipeline=_base_.loading)
train_dataloader = dict(
    dataset=dict(
        sources=[dict(type="MultiImageMixDataset", dataset=frames, pipeline=_base_.augmentation)]
    )
)
val_dataloader = dict(dataset=dict(data_root=f"{dancetrack}/val", split="all", frame_step=10))
test_dataloader = dict(dataset=dict(data_root=f"{dancetrack}/val", split="all"))
train_cfg = dict(max_epochs=40)
