# MMDetection's own SoftTeacher recipe for COCO, with our teacher hook in place of its own.
_base_ = "mmdet::soft_teacher/soft-teacher_faster-rcnn_r50-caffe_fpn_180k_semi-0.1-coco.py"

custom_imports = dict(imports=["crtrack"])

custom_hooks = [dict(type="AdaptiveTeacherHook", momentum=0.001, metric="coco/bbox_mAP")]
