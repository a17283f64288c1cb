# The semi-supervised wrapper around RTMDet. Pass trained weights as load_from.
_base_ = "../crtrack/semi-yolox-nano_1xb8-3e_night.py"

from mmengine.hub import get_config

detector = get_config("mmdet::rtmdet/rtmdet_tiny_8xb32-300e_coco.py").model
detector.bbox_head.num_classes = 1
detector.backbone.init_cfg = None
detector.data_preprocessor.pad_size_divisor = 32
# RTMDet's scores run lower than YOLOX's, and its head has no ignore regions.
model = dict(_delete_=True, type="SemiSupervisedYOLOX", detector=detector, pseudo_score=0.4)
del detector

load_from = None
# RTMDet's levels share their convolutions.
optim_wrapper = dict(paramwise_cfg=dict(bypass_duplicate=True))
