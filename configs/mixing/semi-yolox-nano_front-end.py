# CRTrack's second phase from the any-night detector, with every image seen through the front end.
_base_ = "../crtrack/semi-yolox-nano_1xb8-3e_night.py"

load_from = "work_dirs/yolox-nano_1xb8-1500_any-night/iter_1500.pth"

front_end = dict(type="LowLightFrontEnd", stills=True)
labelled, unlabelled = _base_.train_dataloader.dataset.sources
# After the annotations and the image have been loaded, and before the branches part.
labelled.pipeline.insert(2, front_end)
unlabelled.pipeline.insert(2, front_end)
load, pack = _base_.scoring_pipeline
val_dataloader = dict(dataset=dict(pipeline=[load, front_end, pack]))
test_dataloader = dict(dataset=dict(pipeline=[load, front_end, pack]))
