# Table 3, row 2, which is table 4 at weight 0: with these values the assigner is SimOTA.
_base_ = "./semi-yolox-x_asa.py"

model = dict(detector=dict(train_cfg=dict(assigner=dict(centre_weight=0.0, negative_cost=0.0))))
