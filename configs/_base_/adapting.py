# What `steadytrack adapt` trains. It adds the detector and the sources.
_base_ = "./self_training.py"

# The footage has been through the front end already, and is as dark as it will be.
footage_pipeline = [
    dict(type="LoadAnnotations"),
    dict(type="LoadImageFromFile"),
    dict(type="ObjectWindow", size=(288, 384), anywhere=0.4),
    dict(type="YOLOXHSVRandomAug", hue_delta=15, value_delta=5),
    dict(_base_.grain, prob=0.5, image_scale=0.5),
    dict(type="PackDetInputs", meta_keys=("img_shape", "labelled_classes")),
]
# Tracks give most of the labels. The teacher's own boxes keep the classes that are not tracked.
self_training = dict(
    model=dict(windows=2),
    hooks=[_base_.self_training.hooks[0], dict(type="SelfTrainingHook", burn_in=0.0)],
)
custom_hooks = [dict(type="FrozenNormHook")]
# Labelling leaves decoders and their threads behind, which a forked worker could wait for.
train_dataloader = dict(num_workers=0)
