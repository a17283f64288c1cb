# MMDetection's own YOLOX-nano recipe for COCO, with our assigner and our night transform.
_base_ = "mmdet::yolox/yolox_nano_8xb8-300e_coco.py"

custom_imports = dict(imports=["crtrack"])

model = dict(train_cfg=dict(assigner=dict(type="ConsistentSamplingAssigner")))
_base_.train_dataloader.dataset.pipeline.insert(-1, dict(type="LowLightAugment", prob=0.5))
