# ConsistencyTrack on two CPU cores: narrower layers, fewer RoI tokens and fewer boxes.
_base_ = "./consistencytrack_yolox-nano_1xb6-3k_mot17half.py"

model = dict(
    head=dict(
        _delete_=True,
        type="ConsistencyHead",
        in_channels=[64, 64, 64],
        channels=64,
        roi_grid=(4, 3),
        num_train_boxes=80,
        every_level=True,
        denoiser=dict(dynamic_channels=16, feedforward_channels=256, num_heads=4, chunk_size=256),
        schedule=dict(low_noise_share=0.8),
        criterion=dict(association_weight=1.0, min_iou=0.5),
        upright_padding=dict(),
        simulated_tracks=dict(),
        sampler=dict(
            num_boxes=150,
            prior_repeats=2,
            detection_repeats=2,
            first_step=36,
            paired_nms_threshold=0.5,
            nms_threshold=0.5,
        ),
    ),
    tracker=dict(type="PairedBoxTracker", birth_iou=0.4),
)

# A gap of 0 is the detection phase: one image as both frames.
pairs = dict(_base_.pairs, split="fit", frame_gaps=[-5, -2, -1, 0, 0, 1, 2, 5], min_visibility=0.1)
train_dataloader = dict(batch_size=3, sampler=dict(batch_size=3), dataset=dict(sources=[pairs]))
