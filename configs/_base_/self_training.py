# What `steadytrack finetune --unlabelled` adds to the default recipe.
_base_ = ["./recipe.py", "./harder_view.py"]

# The student sees what the teacher was sure of, recoloured and noisier. Half of the time it is
# shrunk to the size of what the teacher misses.
student_view = [
    dict(
        type="ObjectWindow",
        size=(288, 384),
        zoom=(0.5, 1.5),
        anywhere=0.0,
        far=0.5,
        far_length=(20, 56),
    ),
    dict(type="YOLOXHSVRandomAug"),
    dict(_base_.grain, prob=0.5, image_scale=0.5),
    dict(type="PackDetInputs", meta_keys=("img_shape",)),
]
self_training = dict(
    model=dict(
        type="WindowedSemiSupervisedYOLOX",
        student_view=student_view,
        pseudo_score=0.4,
        ignore_score=0.01,
    ),
    pipeline=[
        dict(type="LoadResizedImage", scale=(960, 544)),
        _base_.front_end,
        dict(type="PackDetInputs", meta_keys=(*_base_.image_keys, "img")),
    ],
    hooks=[
        dict(type="AdaptiveTeacherHook", momentum=0.01, adaptive=False),
        dict(type="SelfTrainingHook"),
    ],
)
del student_view
