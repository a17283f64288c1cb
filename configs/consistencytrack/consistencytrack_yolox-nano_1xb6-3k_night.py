# The default variant on the night detector of CRTrack's first phase.
_base_ = "./consistencytrack_yolox-nano_1xb6-3k_mot17half.py"

night_root = "{{$STEADYTRACK_DATA:data}}/night"
load_from = "work_dirs/yolox-nano_1xb8-8e_night/epoch_8.pth"

sources = [
    dict(_base_.full_rate, data_root=f"{night_root}/MOT17"),
    dict(_base_.fifth_rate, data_root=f"{night_root}/MOT17-stride5"),
]
train_dataloader = dict(dataset=dict(sources=sources))
test_dataloader = dict(dataset=dict(data_root=f"{night_root}/MOT17"))
