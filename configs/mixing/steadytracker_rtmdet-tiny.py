# Our tracker over MMDetection's RTMDet. COCO weights keep their person row.
_base_ = ["../_base_/runtime.py", "../_base_/night_tracking.py"]

from mmengine.hub import get_config

detector = get_config("mmdet::rtmdet/rtmdet_tiny_8xb32-300e_coco.py").model
detector.bbox_head.num_classes = 1
model = dict(type="DetectAndTrack", detector=detector, tracker=dict(type="SteadyTracker"))
del detector
