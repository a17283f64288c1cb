# Table 3, row 3, and table 4 at weight 2: the assigner, under a plain moving-average teacher.
_base_ = "../semi-yolox-x_4xb4-30e_crowdhuman-llmot.py"

_base_.custom_hooks[0].adaptive = False
