# The daylight ConsistencyTrack learns darkened frames. Its detector keeps the COCO weights.
_base_ = "./consistencytrack-paper_yolox-nano_1xb3-3k_mot17half.py"

night_frames = "{{$STEADYTRACK_DATA:data}}/night/MOT17"
load_from = "work_dirs/consistencytrack-paper_yolox-nano_1xb3-3k_mot17half/iter_3000.pth"

# One view, as each fills the feature cache again.
pairs = dict(_base_.pairs, data_root=night_frames)
pairs["pipeline"][1]["views"] = _base_.views[:1]
train_dataloader = dict(dataset=dict(sources=[pairs]))
test_dataloader = dict(dataset=dict(data_root=night_frames))
train_cfg = dict(max_iters=1000)
optim_wrapper = dict(optimizer=dict(lr=1e-3))
