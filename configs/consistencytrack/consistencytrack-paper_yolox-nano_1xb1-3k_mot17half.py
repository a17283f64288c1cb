# A quick run of ConsistencyTrack, on a third of the pairs.
_base_ = "./consistencytrack-paper_yolox-nano_1xb3-3k_mot17half.py"

train_dataloader = dict(batch_size=1, sampler=dict(batch_size=1))
