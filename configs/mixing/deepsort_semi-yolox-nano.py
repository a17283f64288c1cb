# MMDetection's DeepSORT over our detector and embedder.
_base_ = "./bytetrack_semi-yolox-nano.py"

model = dict(
    type="DeepSORT",
    reid=dict(type="StripeEmbedder"),
    tracker=dict(
        _delete_=True,
        type="SORTTracker",
        motion=dict(type="KalmanFilter", center_only=False),
        obj_score_thr=0.5,
        reid=dict(num_samples=10, img_scale=(96, 32), img_norm_cfg=None, match_score_thr=0.9),
        match_iou_thr=0.5,
        num_tentatives=2,
        num_frames_retain=100,
    ),
)
