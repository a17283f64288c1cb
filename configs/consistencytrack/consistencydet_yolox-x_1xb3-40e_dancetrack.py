# The first half of the paper's 80 DanceTrack epochs: the detection phase.
_base_ = "./consistencydet_yolox-x_1xb3-60e_mix-mot17half.py"

dancetrack = f"{_base_.data_root}/DanceTrack"
frames = dict(type="MOTFrameDataset", data_root=f"{dancetrack}/train", pipeline=_base_.loading)
train_dataloader = dict(
    dataset=dict(
        sources=[dict(type="MultiImageMixDataset", dataset=frames, pipeline=_base_.augmentation)]
    )
)
test_dataloader = dict(dataset=dict(data_root=f"{dancetrack}/val", split="all"))
train_cfg = dict(max_epochs=40)
