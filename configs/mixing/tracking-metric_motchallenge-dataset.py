# Our metric and sampler on MMDetection's own dataset, which reads labels converted to COCO JSON.
_base_ = "./bytetrack-model_steadytracker.py"

test_dataloader = dict(
    dataset=dict(
        _delete_=True,
        type="MOTChallengeDataset",
        data_root="{{$STEADYTRACK_DATA:data}}/MOT17",
        ann_file="annotations/half-val_cocoformat.json",
        data_prefix=dict(img_path="train"),
        test_mode=True,
        pipeline=[
            dict(
                type="TransformBroadcaster",
                transforms=[
                    dict(type="LoadImageFromFile"),
                    dict(type="Resize", scale=(960, 544), keep_ratio=True),
                ],
            ),
            dict(type="PackTrackInputs"),
        ],
    )
)
test_evaluator = [dict(type="TrackingMetric")]
