# The tracking phase on all of MOT17's labels. Testing it writes a submission for the test set.
_base_ = "./consistencytrack-paper_yolox-x_1xb3-60e_mot17half.py"

train_dataloader = dict(dataset=dict(sources=[dict(_base_.pairs, split="all")]))
test_dataloader = dict(dataset=dict(data_root=f"{_base_.data_root}/MOT17/test", split="all"))
# No labelled frame is left to validate on.
val_dataloader = val_evaluator = val_cfg = None
