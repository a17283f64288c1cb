# The paper's whole tracker. Training it adds the embedder to phase two's detector.
_base_ = [
    "../_base_/yolox_x.py",
    "../_base_/night_tracking.py",
    "../_base_/embedder_schedule.py",
]

load_from = "work_dirs/semi-yolox-x_4xb4-30e_crowdhuman-llmot/best.pth"
size = (1440, 800)

model = dict(
    _delete_=True,
    type="CRTrack",
    detector=_base_.model,
    reid=dict(type="StripeEmbedder", widths=(32, 64, 128), features=128),
    tracker=dict(type="SplitCosineOCSORTTracker"),
)
identities = dict(
    type="MOTIdentityDataset", data_root="{{$STEADYTRACK_DATA:data}}/night/MOT17", scale=size
)
train_dataloader = dict(dataset=dict(sources=[identities]))
train_cfg = dict(max_iters=5000)
test_dataloader = dict(
    dataset=dict(pipeline=[dict(type="LoadResizedImage", scale=size), dict(type="PackVideoFrame")])
)
