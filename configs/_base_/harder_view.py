# What a student sees of a night frame: harder than what its teacher saw, but no darker.
grain = dict(
    type="LowLightAugment",
    contrast=0.9,
    brightness=(0.7, 1.3),
    blur=(0.5, 2.5),
    gamma=1.0,
    noise=(0.005, 0.03),
)
harder_view = [
    dict(type="RandomWindow", size=(512, 352), zoom=(0.6, 1.4)),
    dict(type="YOLOXHSVRandomAug", hue_delta=15, value_delta=5),
    dict(grain, prob=0.5, image_scale=0.5),
]
