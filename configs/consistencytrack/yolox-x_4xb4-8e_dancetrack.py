# The detector that ConsistencyTrack freezes for DanceTrack: COCO's YOLOX-X, taught dancers.
_base_ = "../crtrack/yolox-x_4xb4-80e_crowdhuman-llmot.py"

dancetrack = f"{_base_.data_root}/DanceTrack"
# The download's training set comes as train1/ and train2/.
frames = dict(type="MOTFrameDataset", data_root=f"{dancetrack}/train*", pipeline=_base_.loading)
train_dataloader = dict(dataset=dict(sources=[dict(_base_.labelled, dataset=frames)]))
val_dataloader = dict(dataset=dict(data_root=f"{dancetrack}/val", split="all", frame_step=10))
test_dataloader = dict(dataset=dict(data_root=f"{dancetrack}/val", split="all"))

train_cfg = dict(max_epochs=8, val_interval=2)
param_scheduler = [_base_.param_scheduler[0], dict(_base_.param_scheduler[1], end=7)]
_base_.custom_hooks[0].num_last_epochs = 1
