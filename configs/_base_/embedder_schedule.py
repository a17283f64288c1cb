# Trains CRTrack's embedder; the config that inherits this names the identities.
_base_ = "./runtime.py"

default_hooks = dict(checkpoint=dict(by_epoch=False, interval=400))
log_processor = dict(by_epoch=False)

train_dataloader = dict(
    batch_size=24,
    num_workers=0,
    sampler=dict(type="MixedSourceSampler", batch_size=24),
    dataset=dict(type="MixedSources"),
)
train_cfg = dict(type="ResumableIterLoop", max_iters=800)
optim_wrapper = dict(type="OptimWrapper", optimizer=dict(type="AdamW", lr=3e-3, weight_decay=0.05))
param_scheduler = [
    dict(type="LinearLR", start_factor=0.05, by_epoch=False, end=30),
    dict(type="CosineAnnealingLR", eta_min_ratio=0.02, by_epoch=False),
]
