# ConsistencyTrack on the night detector of CRTrack's first phase.
_base_ = "./consistencytrack-paper_yolox-nano_1xb1-3k_mot17half.py"

night_frames = "{{$STEADYTRACK_DATA:data}}/night/MOT17"
load_from = "work_dirs/yolox-nano_1xb8-8e_night/epoch_8.pth"

train_dataloader = dict(dataset=dict(sources=[dict(_base_.pairs, data_root=night_frames)]))
test_dataloader = dict(dataset=dict(data_root=night_frames))
