# Our default tracker inside MMDetection's own ByteTrack model.
_base_ = ["../_base_/runtime.py", "../_base_/yolox_nano.py", "../_base_/night_tracking.py"]

model = dict(
    _delete_=True,
    type="ByteTrack",
    data_preprocessor=dict(type="TrackDataPreprocessor", pad_size_divisor=32, pad_value=114),
    detector=_base_.model,
    tracker=dict(type="SteadyTracker"),
)
