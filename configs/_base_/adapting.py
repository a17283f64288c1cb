# What `steadytrack adapt` trains. It adds the detector and the sources.
_base_ = "./self_training.py"

# A camera's objects stay near the sizes that it shows, and its footage is dark enough.
view = [
    *_base_.harder_view,
    dict(type="PackDetInputs", meta_keys=("img_path", "img_shape", "labelled_classes")),
]
# The footage has been through the front end already.
footage_pipeline = [dict(type="LoadAnnotations"), dict(type="LoadImageFromFile"), *view]
train_pipeline = [
    dict(type="LoadAnnotations"),
    dict(type="LoadResizedImage", scale=(960, 544), cache_gb=1, keep_fractions=True),
    _base_.front_end,
    *view,
]
# Tracks give most of the labels. The teacher's own boxes keep the classes that are not tracked.
self_training = dict(
    model=dict(student_view=view, windows=1),
    hooks=[_base_.self_training.hooks[0], dict(type="SelfTrainingHook", burn_in=0.0)],
)
del view
custom_hooks = [dict(type="FrozenNormHook")]
# Labelling leaves decoders and their threads behind, which a forked worker could wait for.
train_dataloader = dict(num_workers=0, batch_size=4, sampler=dict(batch_size=4))
