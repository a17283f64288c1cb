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
    tracker=dict(type="SplitCosineOCSORTTracker"),
)
identities = dict(
    type="MOTIdentityDataset",
    data_root=[f"{data_root}/night/MOT17", f"{data_root}/night/MOT17-stride5"],
    split="fit",
)
train_dataloader = dict(dataset=dict(sources=[identities]))
