# Table 4 at weight 1.
_base_ = "./semi-yolox-x_asa.py"

model = dict(detector=dict(train_cfg=dict(assigner=dict(centre_weight=1.0))))
