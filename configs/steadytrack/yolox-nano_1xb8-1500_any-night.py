# The default recipe on public daylight labels of people: MOT17 and, if it is there, PASCAL VOC.
_base_ = "../_base_/recipe.py"

data_root = "{{$STEADYTRACK_DATA:data}}"
load_from = "yolox-nano"
# An import statement would make MMEngine read this file as its other kind of config.
is_folder = __import__("os").path.isdir

mot17 = dict(
    type="MOTFrameDataset",
    data_root=[f"{data_root}/MOT17"],
    split="fit",
    min_visibility=0.1,
    pipeline=_base_.train_pipeline,
)
# The benchmarks' copy of MOT17 has some of its scenes in a folder of their own.
if is_folder(f"{data_root}/MOT17-stride5"):
    mot17["data_root"].append(f"{data_root}/MOT17-stride5")

# Everyday photographs keep the model from fitting itself to a few cameras.
people = dict(metainfo=dict(classes=("person",)), pipeline=_base_.train_pipeline)
sources = [mot17]
if is_folder(f"{data_root}/voc-people"):
    sources.append(
        dict(people, type="LabelledDataset", data_root=f"{data_root}/voc-people/train.json")
    )
elif is_folder(f"{data_root}/VOCdevkit"):
    sources.append(
        dict(
            people,
            type="VOCDataset",
            data_root=f"{data_root}/VOCdevkit",
            ann_file="VOC2007/ImageSets/Main/trainval.txt",
            data_prefix=dict(sub_data_root="VOC2007/"),
            filter_cfg=dict(filter_empty_gt=True),
        )
    )
train_dataloader = dict(
    sampler=dict(source_ratio=[1] * len(sources)), dataset=dict(sources=sources)
)
train_cfg = dict(max_iters=1500)

val_dataloader = dict(
    batch_size=1,
    num_workers=0,
    sampler=dict(type="DefaultSampler", shuffle=False),
    dataset=dict(
        type="MOTFrameDataset",
        data_root=mot17["data_root"],
        split="dev",
        frame_step=4,
        test_mode=True,
        pipeline=_base_.val_pipeline,
    ),
)
test_dataloader = dict(
    val_dataloader,
    dataset=dict(
        val_dataloader["dataset"],
        data_root=f"{data_root}/night/MOT17",
        split="val-half",
        frame_step=1,
    ),
)
val_evaluator = dict(type="DetectionMetric")
test_evaluator = dict(type="DetectionMetric")
val_cfg = dict(type="ValLoop")
test_cfg = dict(type="TestLoop")
