# The second half of the paper's 80 DanceTrack epochs: the tracking phase.
_base_ = "./consistencytrack-paper_yolox-x_1xb3-60e_mot17half.py"

load_from = "work_dirs/consistencydet_yolox-x_1xb3-40e_dancetrack/epoch_40.pth"

dancetrack = f"{_base_.data_root}/DanceTrack"
train_dataloader = dict(
    dataset=dict(sources=[dict(_base_.pairs, data_root=f"{dancetrack}/train*", split="all")])
)
val_dataloader = dict(dataset=dict(data_root=f"{dancetrack}/val", split="all"))
test_dataloader = dict(dataset=dict(data_root=f"{dancetrack}/val", split="all"))
train_cfg = dict(max_epochs=40, val_interval=20)
