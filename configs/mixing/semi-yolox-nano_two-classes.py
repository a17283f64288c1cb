# Several classes: column 8 of gt.txt counts them from 1. COCO weights keep the rows of these names.
_base_ = "../crtrack/semi-yolox-nano_1xb8-3e_night.py"

metainfo = dict(classes=("person", "bicycle"))

load_from = "yolox-nano"
model = dict(detector=dict(bbox_head=dict(num_classes=2)))
_base_.train_dataloader.dataset.sources[0].metainfo = metainfo
val_dataloader = dict(dataset=dict(metainfo=metainfo))
test_dataloader = dict(dataset=dict(metainfo=metainfo))
