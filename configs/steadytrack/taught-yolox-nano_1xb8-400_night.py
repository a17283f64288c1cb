# Learns from unlabelled footage through the labels that `steadytrack label` made by tracking it.
_base_ = ["../crtrack/yolox-nano_1xb8-8e_night.py", "../_base_/harder_view.py"]

load_from = "work_dirs/yolox-nano_1xb8-8e_night/epoch_8.pth"
# Nothing in an undecided region is taught as background, so the student doubles its boxes.
model = dict(test_cfg=dict(nms=dict(iou_threshold=0.4)))

*loading, _, pack = _base_.labelled.pipeline
model_labelled = dict(
    type="MOTFrameDataset",
    data_root=f"{_base_.data_root}/night/model-labelled",
    pipeline=[*loading, *_base_.harder_view, pack],
)
train_dataloader = dict(
    sampler=dict(source_ratio=[1, 1]), dataset=dict(sources=[_base_.labelled, model_labelled])
)

train_cfg = dict(_delete_=True, type="ResumableIterLoop", max_iters=400, val_interval=400)
optim_wrapper = dict(optimizer=dict(lr=3e-4))
param_scheduler = [
    _base_.param_scheduler[0],
    dict(type="CosineAnnealingLR", eta_min_ratio=0.05, by_epoch=False),
]
default_hooks = dict(checkpoint=dict(by_epoch=False, interval=200))
log_processor = dict(by_epoch=False)
