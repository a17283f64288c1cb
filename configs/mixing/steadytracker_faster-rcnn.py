# Our tracker over MMDetection's Faster R-CNN. COCO weights keep their person rows.
_base_ = [
    "mmdet::_base_/models/faster-rcnn_r50_fpn.py",
    "../_base_/runtime.py",
    "../_base_/night_tracking.py",
]

_base_.model.roi_head.bbox_head.num_classes = 1
model = dict(
    _delete_=True, type="DetectAndTrack", detector=_base_.model, tracker=dict(type="SteadyTracker")
)
