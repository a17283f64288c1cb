# ConsistencyTrack on 21,000 pairs instead of 9,000.
_base_ = "./consistencytrack-paper_yolox-nano_1xb3-3k_mot17half.py"

train_cfg = dict(max_iters=7000)
