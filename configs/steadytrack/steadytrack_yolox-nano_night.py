# What `steadytrack track` makes of a detector's checkpoint: the front end and the default tracker.
_base_ = ["../_base_/runtime.py", "../_base_/yolox_nano.py", "../_base_/night_tracking.py"]

load_from = "work_dirs/yolox-nano_1xb8-1500_any-night/iter_1500.pth"
_base_.model.test_cfg.nms.iou_threshold = 0.4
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
