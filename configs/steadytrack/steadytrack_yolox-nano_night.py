# What `steadytrack track` makes of a detector's checkpoint: the front end and the default tracker.
_base_ = ["../_base_/runtime.py", "../_base_/yolox_nano.py", "../_base_/night_tracking.py"]

load_from = "work_dirs/yolox-nano_1xb8-8e_night/epoch_8.pth"
model = dict(
    _delete_=True, type="DetectAndTrack", detector=_base_.model, tracker=dict(type="SteadyTracker")
)
test_dataloader = dict(
    dataset=dict(
        pipeline=[
            dict(type="LoadResizedImage", scale=(960, 544), keep_fractions=True),
            dict(type="LowLightFrontEnd"),
            dict(type="PackVideoFrame"),
        ]
    )
)
