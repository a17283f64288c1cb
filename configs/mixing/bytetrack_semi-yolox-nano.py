# MMDetection's ByteTrack over our semi-supervised detector, as in CRTrack's table 2.
_base_ = "./bytetrack-model_steadytracker.py"

model = dict(
    detector=dict(_delete_=True, type="SemiSupervisedYOLOX", detector=_base_.model.detector),
    tracker=dict(
        type="ByteTracker",
        motion=dict(type="KalmanFilter"),
        obj_score_thrs=dict(high=0.6, low=0.1),
        init_track_thr=0.7,
        num_frames_retain=30,
    ),
)
