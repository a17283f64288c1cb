# MMDetection's YOLOX-s for people, under its weight names. SiLU is its Swish as one fused op.
model = dict(
    type="YOLOX",
    data_preprocessor=dict(type="DetDataPreprocessor", pad_size_divisor=32, pad_value=114),
    backbone=dict(
        type="CSPDarknet",
        deepen_factor=0.33,
        widen_factor=0.5,
        act_cfg=dict(type="SiLU", inplace=True),
    ),
    neck=dict(
        type="YOLOXPAFPN",
        in_channels=[128, 256, 512],
        out_channels=128,
        num_csp_blocks=1,
        act_cfg=dict(type="SiLU", inplace=True),
    ),
    bbox_head=dict(
        type="IgnoringYOLOXHead",
        num_classes=1,
        in_channels=128,
        feat_channels=128,
        act_cfg=dict(type="SiLU", inplace=True),
    ),
    train_cfg=dict(assigner=dict(type="SimOTAAssigner", center_radius=2.5)),
    test_cfg=dict(score_thr=0.01, nms=dict(type="nms", iou_threshold=0.7)),
)
