import copy
import json

import numpy as np
import pytest
import torch
from mmdet.evaluation import CocoMetric
from mmdet.registry import DATASETS, MODELS
from mmengine.dataset import pseudo_collate
from mmengine.optim import OptimWrapper
from torch import nn
from torch.nn import functional
from torchvision.ops import box_iou

from consistencytrack import ConsistencyHead
from consistencytrack.sampler import ConsistencySampler
from consistencytrack.structures import Frame, FrameTruth
from steadytrack.association import Tracks
from steadytrack.errors import InputError
from steadytrack.mm.engine.configs import read_config
from steadytrack.mm.models.samples import frame_tracks

LOADING = [dict(type="LoadAnnotations"), dict(type="LoadResizedImage", scale=(128, 96))]
DEVICES = [
    "cpu",
    pytest.param(
        "cuda",
        marks=[pytest.mark.gpu, pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")],
    ),
]


def dataset(kind, clip, pipeline, **kwargs):
    return DATASETS.build(dict(type=kind, data_root=str(clip), pipeline=pipeline, **kwargs))


def pair_batch(clip, pipeline=LOADING):
    pairs = dataset("MOTPairDataset", clip, pipeline, frame_gaps=[1])
    return pseudo_collate([pairs[1], pairs[4]])


def losses(model, batch):
    return model(**model.train().data_preprocessor(batch, True), mode="loss")


@torch.no_grad()
def track(model, clip, scale=(128, 96)):
    pipeline = [dict(type="LoadResizedImage", scale=scale), dict(type="PackVideoFrame")]
    video = dataset("MOTVideoDataset", clip, pipeline)
    return [model.eval().test_step(pseudo_collate([video[index]]))[0][0] for index in range(6)]


@pytest.mark.parametrize("labels", ["whole", "empty", "one frame empty", "no shared identity"])
def test_every_batch_trains_every_parameter_with_finite_values(model, clip, labels):
    batch, keys = pair_batch(clip), losses(model, pair_batch(clip)).keys()
    for first, second in batch["data_samples"]:
        if labels == "no shared identity":
            first.gt_instances.instances_ids += 1000
        for sample in {"empty": [first, second], "one frame empty": [second]}.get(labels, []):
            sample.gt_instances = sample.gt_instances[:0]
    terms = losses(model, batch)
    sum(terms.values()).backward()
    assert terms.keys() == keys
    assert all(term.isfinite() for term in terms.values())
    for name, parameter in model.named_parameters():
        assert parameter.requires_grad == name.startswith("head.")
        assert not parameter.requires_grad or parameter.grad.isfinite().all()


def test_a_frame_without_dense_boxes_trains_and_tracks(nano_configs, clip):
    model = MODELS.build(nano_configs["seeded"].model)
    model.detector.bbox_head.test_cfg = model.detector.bbox_head.test_cfg.copy() | {"score_thr": 2}
    sum(losses(model, pair_batch(clip)).values()).backward()
    assert all(parameter.grad.isfinite().all() for parameter in model.head.parameters())
    assert not any(len(sample.pred_track_instances) for sample in track(model, clip))


@pytest.mark.parametrize("device", DEVICES)
def test_mixed_precision_trains_and_tracks(model, clip, device):
    model.to(device)
    with torch.autocast(device):
        total = sum(losses(model, pair_batch(clip)).values())
        tracks = track(model, clip)[0].pred_track_instances
    total.backward()
    assert total.dtype == tracks.bboxes.dtype == torch.float32
    assert len(tracks)
    assert all(parameter.grad.isfinite().all() for parameter in model.head.parameters())


def test_a_video_always_gives_the_same_tracks_in_one_backbone_pass_a_frame(model, clip):
    passes = []
    model.detector.backbone.register_forward_hook(lambda _, images, __: passes.append(len(*images)))
    first, second = track(model, clip), track(model, clip)
    assert passes == [1] * 12
    assert len(first[0].pred_track_instances)
    for one, other in zip(first, second, strict=True):
        assert torch.equal(one.pred_instances.bboxes, other.pred_instances.bboxes)
        assert torch.equal(*(sample.pred_track_instances.instances_id for sample in (one, other)))


def test_offline_refinement_is_told_which_boxes_were_only_predicted(model, clip, monkeypatch):
    boxes, numbers = np.array([[0.0, 0, 9, 9]] * 2), np.array([1, 2])
    tracks = Tracks(numbers, boxes, np.ones(2), 0 * numbers, detection_index=np.array([3, -1]))
    monkeypatch.setattr(model.tracker, "update", lambda *_: tracks)
    assert frame_tracks(track(model, clip)[0].to_dict()).tracks.detection_index.tolist() == [3, -1]


def test_cached_features_give_the_same_loss_and_follow_the_weights(config, model, clip):
    view = dict(type="ChooseCachedView", views=[dict(scale=(96, 72), flip=True)])
    direct = [LOADING[0], dict(LOADING[1], scale=(96, 72)), dict(type="RandomFlip", prob=1.0)]
    passes, totals = [], []
    model.detector.backbone.register_forward_hook(lambda _, images, __: passes.append(len(*images)))
    for pipeline in (direct, [LOADING[0], view], [LOADING[0], view]):
        torch.manual_seed(0)
        totals.append(sum(losses(model, pair_batch(clip, pipeline)).values()).item())
    assert passes == [4, 1, 1, 1, 1]
    assert totals == pytest.approx([totals[0]] * 3, rel=0.02)

    other = MODELS.build(config.model)
    other.detector.backbone.register_forward_hook(lambda *_: passes.append("again"))
    losses(other, pair_batch(clip, [LOADING[0], view]))
    assert passes.count("again") == 4
    other.freeze_detector = False
    with pytest.raises(InputError, match="freeze_detector"):
        losses(other, pair_batch(clip, [LOADING[0], view]))


def test_cached_features_train_in_bfloat16(model, clip):
    view = dict(type="ChooseCachedView", views=[dict(scale=(96, 72), flip=False)])
    with torch.autocast("cpu", torch.bfloat16):
        terms = losses(model, pair_batch(clip, [LOADING[0], view]))
    assert all(term.isfinite() for term in terms.values())


def test_cached_features_follow_the_detectors_threshold(nano_configs, clip):
    counts, settings = [], copy.deepcopy(nano_configs["seeded"].model)
    for threshold in (0.0, 2.0):
        torch.manual_seed(0)
        settings.detector.test_cfg.score_thr = threshold
        frame = MODELS.build(settings).cached_frame(str(clip / "img1" / "000001.png"), (128, 96))
        counts.append(len(frame.dense))
    assert counts[0] > 0 == counts[1]


def test_the_head_trains_a_step_with_resnet_and_fpn(clip):
    config = read_config("consistency_head_resnet_fpn.py")
    config.model.head.num_train_boxes = 8
    model = MODELS.build(config.model)
    learners = [parameter for parameter in model.parameters() if parameter.requires_grad]
    before = model.detector.backbone.conv1.weight.clone()
    sum(losses(model, pair_batch(clip)).values()).backward()
    assert all(parameter.grad is not None for parameter in learners)
    model.train_step(pair_batch(clip), OptimWrapper(torch.optim.SGD(learners, 0.01)))
    assert not torch.equal(before, model.detector.backbone.conv1.weight)


@MODELS.register_module(force=True)
class AveragingBackbone(nn.Module):
    """Colours, and the sense of place that a deep network gets from its padding."""

    def forward(self, images):
        colours = functional.avg_pool2d(images / 255, 4)
        ramps = torch.meshgrid(
            *(torch.linspace(-1, 1, n) for n in colours.shape[2:]), indexing="ij"
        )
        return (torch.cat([colours, torch.stack(ramps).expand(len(images), -1, -1, -1)], 1),)


@pytest.fixture(scope="module")
def overfitted(clip):
    """ConsistencyTrack after learning the clip by heart."""
    torch.manual_seed(0)
    # Training differs from CPU to CPU, so these lie well under what true pairs score.
    thresholds = dict(association_threshold=0.1, renewal_threshold=0.2, min_probability=0.3)
    head = dict(
        type="ConsistencyHead",
        in_channels=[5],
        strides=[4],
        channels=32,
        roi_grid=(3, 3),
        num_train_boxes=48,
        denoiser=dict(dynamic_channels=8, feedforward_channels=64, num_heads=2, num_stages=2),
        sampler=dict(num_boxes=64, num_steps=2, nms_threshold=0.3, **thresholds),
    )
    dense_head = dict(type="RetinaHead", num_classes=1, in_channels=3, stacked_convs=1)
    detector = dict(
        type="RetinaNet", backbone=dict(type="AveragingBackbone"), neck=None, bbox_head=dense_head
    )
    model = MODELS.build(
        dict(
            type="ConsistencyTrack",
            _scope_="mmdet",
            data_preprocessor=dict(type="TrackDataPreprocessor"),
            detector=detector,
            head=head,
            tracker=dict(type="PairedBoxTracker", first_frame_score=0.5, birth_iou=0.3),
        )
    )
    pairs = dataset("MOTPairDataset", clip, LOADING, frame_gaps=[1], _scope_="mmdet")
    examples = []
    for index in range(1, 6):
        batch = model.data_preprocessor(pseudo_collate([pairs[index]]), True)
        labels = [sample.gt_instances for sample in batch["data_samples"][0]]
        nothing = torch.zeros(0, 4)
        truth = [FrameTruth(one.bboxes.tensor, one.instances_ids, nothing) for one in labels]
        examples.append((model.extract(batch["inputs"][0], with_dense=False), truth))
    optimizer, steps, draws = torch.optim.AdamW(model.head.parameters(), foreach=True), 360, 4
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 2e-3, total_steps=steps)
    for step in range(steps):
        frames, truth = examples[step % 5]
        optimizer.zero_grad()
        terms = model.head.loss([model.head.encode(frames)] * draws, [truth] * draws)
        sum(terms.values()).backward()
        nn.utils.clip_grad_norm_(model.head.parameters(), 1.0, foreach=True)
        optimizer.step()
        schedule.step()
    return model.eval()


def test_the_head_learns_one_pair_from_pure_noise():
    torch.manual_seed(0)
    narrow = dict(dynamic_channels=8, feedforward_channels=32, num_heads=2, num_stages=3)
    only_noise = dict(sigma_min=30.0)
    head = ConsistencyHead([4], [4], 32, (2, 2), 24, True, denoiser=narrow, schedule=only_noise)
    extent = torch.tensor([128.0, 96] * 2)
    boxes = torch.tensor([[20, 20, 70, 80], [50, 16, 100, 76]])
    # Like a detector's features, each cell says where the object's edges are from there.
    rows, columns = torch.meshgrid(torch.arange(2, 96, 4), torch.arange(2, 128, 4), indexing="ij")
    maps = (boxes[:, :, None, None] - torch.stack([columns, rows] * 2)) / 32
    pair = head.encode([Frame((one,), None, None, extent) for one in maps])
    truth = [FrameTruth(box[None].float(), torch.tensor([1]), torch.zeros(0, 4)) for box in boxes]
    optimizer = torch.optim.AdamW(head.parameters(), foreach=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 4e-3, total_steps=400)
    for _ in range(400):
        optimizer.zero_grad()
        sum(head.loss([pair] * 2, [truth] * 2).values()).backward()
        nn.utils.clip_grad_norm_(head.parameters(), 1.0, foreach=True)
        optimizer.step()
        schedule.step()
    head.sampler = ConsistencySampler(32, association_threshold=0, min_probability=0)
    with torch.no_grad():
        found = head.eval().observe(*pair, None, torch.Generator().manual_seed(0))
    best = found.pairs[:, found.pair_scores.amin(0).argmax()]
    assert box_iou(best, boxes).diagonal().min() > 0.5


def test_the_papers_variant_learns_boxes_and_identities_from_pure_noise(overfitted, clip):
    followed = set()
    for sample in track(overfitted, clip):
        truth, tracks = [one["bbox"] for one in sample.instances], sample.pred_track_instances
        overlaps, nearest = box_iou(torch.tensor(truth), tracks.bboxes).max(1)
        assert len(tracks) <= 3  # so short a training may leave one stray track
        assert overlaps.min() > 0.6
        followed.add(tuple(tracks.instances_id[nearest].tolist()))
    assert len(followed) == 1


def test_one_image_as_both_frames_is_a_detector_for_the_coco_metric(overfitted, clip, tmp_path):
    images = dataset("MOTFrameDataset", clip, [*LOADING, dict(type="PackDetInputs")])
    preprocess = MODELS.build(dict(type="DetDataPreprocessor"))
    batch = preprocess(pseudo_collate([images[index] for index in range(6)]))
    annotations = [
        dict(image_id=index, category_id=1, bbox=[x1, y1, x2 - x1, y2 - y1], area=900, iscrowd=0)
        for index, sample in enumerate(batch["data_samples"])
        for x1, y1, x2, y2 in sample.gt_instances.bboxes.tolist()
    ]
    coco = dict(
        info={},
        images=[dict(id=index) for index in range(6)],
        categories=[dict(id=1, name="person")],
        annotations=[dict(one, id=number) for number, one in enumerate(annotations, start=1)],
    )
    (tmp_path / "coco.json").write_text(json.dumps(coco))
    metric = CocoMetric(str(tmp_path / "coco.json"))
    metric.dataset_meta = images.metainfo
    with torch.no_grad():
        assert all(term.isfinite() for term in overfitted(**batch, mode="loss").values())
        metric.process({}, [sample.to_dict() for sample in overfitted(**batch, mode="predict")])
    assert metric.evaluate(6)["coco/bbox_mAP_50"] > 0.9
