# The night benchmark: the second halves of the darkened MOT17 scenes, seen at 960×544.
test_dataloader = dict(
    batch_size=1,
    num_workers=1,
    sampler=dict(type="WholeVideoSampler"),
    dataset=dict(
        type="MOTVideoDataset",
        data_root="{{$STEADYTRACK_DATA:data}}/night/MOT17",
        split="val-half",
        pipeline=[dict(type="LoadResizedImage", scale=(960, 544)), dict(type="PackVideoFrame")],
    ),
)
test_evaluator = [dict(type="TrackingMetric"), dict(type="DetectionMetric")]
test_cfg = dict(type="FusedTestLoop")
