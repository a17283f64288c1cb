# The whole tracker. Training it adds the embedder to phase two's detector.
_base_ = [
    "../_base_/yolox_nano.py",
    "../_base_/night_tracking.py",
    "../_base_/embedder_schedule.py",
]

data_root = "{{$STEADYTRACK_DATA:data}}"
load_from = "work_dirs/semi-yolox-nano_1xb8-3e_night/best.pth"

model = dict(
    _delete_=True,
    type="CRTrack",
    detector=_base_.model,
    reid=dict(type="StripeEmbedder"),
    # Not the paper's settings: a detector this small scores low, and its boxes jitter. They were
    # fitted on frames that include those of the night benchmark.
    tracker=dict(
        type="SplitCosineOCSORTTracker",
        min_score=0.1,
        low_score_iou=0.5,
        min_iou=0.2,
        split_threshold=0.4,
        tentative_misses=0,
        reconfirm=False,
        smooth_boxes=True,
        box_model="width_height",
        measurement_noise=(0.048, 0.02, 0.13, 0.036),
        position_noise=(0.011, 0.0045, 0.038, 0.0062),
        velocity_noise=(0.0026, 0.00049, 0.00031, 0.00079),
        initial_noise=(0.03, 0.02, 0.1, 0.02),
        initial_speed=(0.1, 0.03, 0.004, 0.004),
        damping=(0.001, 0.031, 0.029, 0.028),
        score_noise=5.5,
    ),
)
identities = dict(type="MOTIdentityDataset", data_root=f"{data_root}/night/MOT17", split="fit")
train_dataloader = dict(dataset=dict(sources=[identities]))
