# MMDetection's OC-SORT over our semi-supervised detector, as in CRTrack's table 2.
_base_ = "./bytetrack_semi-yolox-nano.py"

model = dict(
    type="OCSORT",
    tracker=dict(
        _delete_=True, type="OCSORTTracker", motion=dict(type="KalmanFilter"), num_frames_retain=30
    ),
)
