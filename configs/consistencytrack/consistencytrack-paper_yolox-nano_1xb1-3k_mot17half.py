# ConsistencyTrack on two CPU cores: narrower layers, fewer RoI tokens and fewer boxes.
_base_ = "./consistencytrack_yolox-nano_1xb6-3k_mot17half.py"

model = dict(
    head=dict(
        _delete_=True,
        type="ConsistencyHead",
        in_channels=[64, 64, 64],
        channels=64,
        roi_grid=(5, 3),
        num_train_boxes=64,
        denoiser=dict(dynamic_channels=16, feedforward_channels=256, num_heads=4, chunk_size=128),
        # So short a training leaves every association score far below the paper's thresholds.
        sampler=dict(
            num_boxes=100, association_threshold=0.25, renewal_threshold=0.25, min_probability=0.5
        ),
    ),
    tracker=dict(type="PairedBoxTracker"),
)

# A gap of 0 is the detection phase: one image as both frames.
pairs = dict(_base_.pairs, split="fit", frame_gaps=[-5, -1, 0, 0, 1, 5])
train_dataloader = dict(batch_size=1, sampler=dict(batch_size=1), dataset=dict(sources=[pairs]))
optim_wrapper = dict(optimizer=dict(lr=1e-3, weight_decay=1e-4))
