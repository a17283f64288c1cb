_base_ = "./crtrack_yolox-x_llmot.py"

load_from = "work_dirs/semi-yolox-s_4xb4-30e_crowdhuman-llmot/best.pth"
model = dict(
    detector=dict(
        backbone=dict(deepen_factor=0.33, widen_factor=0.5),
        neck=dict(in_channels=[128, 256, 512], out_channels=128, num_csp_blocks=1),
        bbox_head=dict(in_channels=128, feat_channels=128),
    )
)
