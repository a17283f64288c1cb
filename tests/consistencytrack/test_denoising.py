import math

import pytest
import torch
from torch.nn import functional

from consistencytrack.denoiser import Denoiser
from consistencytrack.head import ConsistencyHead
from consistencytrack.proposals import UprightPadding
from consistencytrack.sampler import STRETCHES, ConsistencySampler, stretch_scores
from consistencytrack.schedule import NoiseSchedule, boxes_to_signal, signal_to_boxes
from consistencytrack.stage import SpatialTemporalFusion
from consistencytrack.structures import Priors, StageOutput
from steadytrack.errors import InputError

EXTENT = torch.tensor([200.0, 100.0, 200.0, 100.0])
SCHEDULE = NoiseSchedule()


def seeded():
    return torch.Generator().manual_seed(0)


def test_fusion_follows_equations_5_to_7():
    fusion = SpatialTemporalFusion(channels=6, dynamic_channels=3, num_tokens=4)
    queries, tokens = torch.randn(1, 2, 5, 6), torch.randn(1, 2, 5, 4, 6)
    fused = fusion(queries, tokens)
    for own, other in ((0, 1), (1, 0)):
        filters = fusion.filters(queries[0, own, 2])
        both = torch.cat([tokens[0, own, 2], tokens[0, other, 2]])
        inner = functional.layer_norm(both @ filters[:18].view(6, 3), (3,)).relu()
        outer = functional.layer_norm(inner @ filters[18:].view(3, 6), (6,)).relu()
        torch.testing.assert_close(fused[0, own, 2], fusion.output(outer.flatten()))


@pytest.mark.parametrize("fuse_frames", [True, False])
def test_only_fusion_lets_a_box_see_the_other_frame(fuse_frames):
    denoiser = Denoiser(8, 2, 1, 4, 8, 2, fuse_frames=fuse_frames)
    boxes, tokens = torch.rand(1, 2, 3, 4), torch.randn(1, 2, 3, 2, 8)
    other = torch.stack([torch.randn_like(tokens[:, 0]), tokens[:, 1]], dim=1)
    before, after = (
        denoiser(lambda _, given=given: given, boxes, torch.zeros(1, 2))[0].class_logits[:, 1]
        for given in (tokens, other)
    )
    assert torch.allclose(before, after) != fuse_frames


@pytest.fixture
def denoise():
    torch.manual_seed(0)
    denoiser = Denoiser(16, 2, dynamic_channels=4, feedforward_channels=8, num_heads=2).eval()
    mixing = torch.randn(4, 32)

    def run(boxes, chunk_size=100, step=0.0):
        denoiser.chunk_size = chunk_size
        steps = torch.full(boxes.shape[:2], step)
        return denoiser(lambda some: (some @ mixing).unflatten(-1, (2, 16)), boxes, steps)[-1]

    return run


def test_attention_runs_across_proposals_and_not_across_the_batch(denoise):
    boxes = torch.rand(2, 2, 5, 4)
    changed = boxes.clone()
    changed[0, :, 0] += 1
    before, after = denoise(boxes).class_logits, denoise(changed).class_logits
    assert not torch.allclose(before[0, :, 1:], after[0, :, 1:])
    torch.testing.assert_close(before[1], after[1])


def test_chunks_change_nothing_and_the_step_does(denoise):
    boxes = torch.rand(2, 2, 7, 4)
    torch.testing.assert_close(denoise(boxes, chunk_size=3), denoise(boxes), atol=1e-4, rtol=1e-4)
    assert not torch.allclose(denoise(boxes, step=30.0).class_logits, denoise(boxes).class_logits)


def test_an_untrained_head_neither_moves_nor_clips_boxes(denoise):
    boxes = torch.tensor([-20.0, -5.0, 300.0, 40.0]).expand(1, 2, 3, 4)
    torch.testing.assert_close(denoise(boxes).boxes, boxes)


def test_training_boxes_stand_at_adjacent_steps_with_one_noise():
    head = ConsistencyHead([4], [8], channels=8, num_train_boxes=6)
    head.schedule = NoiseSchedule(sigma_max=0.02)  # little noise, so that nothing is clamped
    objects = torch.tensor([[80.0, 30.0, 120.0, 70.0]]).expand(2, 1, 4)
    boxes, steps = head.noisy_proposals(objects, EXTENT)
    assert boxes.shape == (2, 2, 6, 4)
    assert torch.equal(steps[1], steps[0] + 1) and steps[0, 0] == steps[0, 1]
    sigma = head.schedule.sigma(steps)[..., None]
    signal = boxes_to_signal(boxes[:, :, 0], EXTENT) * 2 * (sigma**2 + 0.25).sqrt()
    noise = (signal - boxes_to_signal(objects[:, 0], EXTENT)) / sigma
    torch.testing.assert_close(noise[0], noise[1], atol=1e-3, rtol=0)


def test_priors_are_repeated_in_both_pairs():
    sampler = ConsistencySampler(num_boxes=40, prior_repeats=8, detection_repeats=4)
    track = torch.tensor([[10.0, 10.0, 30.0, 60.0]])
    signal, step = sampler.start(SCHEDULE, Priors(track, motion=0.0), EXTENT, seeded())
    on_track = ((signal_to_boxes(signal, EXTENT) - track).abs() < 2).all(-1).sum(-1)
    assert (step, on_track.tolist()) == (38, [[8, 8], [4, 4]])


def test_without_tracks_sampling_starts_from_pure_noise():
    signal, step = ConsistencySampler().start(
        SCHEDULE, Priors(torch.zeros(0, 4), 0), EXTENT, seeded()
    )
    assert step == 0
    assert signal.std().item() == pytest.approx(40, rel=0.05)


def test_without_motion_sampling_starts_from_the_first_step_and_the_padding():
    sampler, padding = ConsistencySampler(first_step=38), UprightPadding(heights=(0.3, 0.3))
    signal, step = sampler.start(SCHEDULE, None, EXTENT, seeded(), padding)
    boxes = signal_to_boxes(signal, EXTENT)
    assert step == 38
    assert (boxes[..., 3] - boxes[..., 1] - 30).abs().max() < 1


def test_confident_pairs_follow_the_euler_step_and_others_are_renewed():
    seen = []

    def to_the_centre(boxes, steps):
        seen.append((boxes_to_signal(boxes, EXTENT), steps[0, 0].item()))
        clean = signal_to_boxes(torch.full_like(boxes, 0.2), EXTENT)
        return StageOutput(clean, torch.zeros(1, 2, 2), torch.tensor([[0.61, 0.59]]).logit())

    signal = torch.full((1, 2, 2, 4), 20.0)
    ConsistencySampler(num_steps=2).sample(to_the_centre, SCHEDULE, signal, 0, EXTENT, seeded())
    assert [step for _, step in seen] == [0, 20]
    expected = (0.2 + (20 - 0.2) * 1.283 / 40) * 0.3631
    kept, renewed = seen[1][0][0].unbind(1)
    torch.testing.assert_close(kept, torch.full((2, 4), expected), atol=1e-3, rtol=0)
    assert renewed.std() > 0.1


@pytest.mark.parametrize("stretch", STRETCHES)
def test_stretches_follow_table_7(stretch):
    function = {"linear": float}.get(stretch) or getattr(math, stretch)
    low, middle, high = (function(1 / (1 + math.exp(-z / 10))) for z in (-9, 0, 4))
    expected = [0.1, 0.1 + 0.9 * (middle - low) / (high - low), 1]
    scores = stretch_scores(torch.tensor([-9.0, 0.0, 4.0]), stretch)
    assert scores.tolist() == pytest.approx(expected, abs=1e-5)
    assert stretch_scores(torch.ones(3), stretch).tolist() == pytest.approx([0.1] * 3)


def test_an_empty_scene_gives_nothing_though_scores_are_stretched():
    boxes = torch.tensor([[0.0, 0, 10, 10], [50, 0, 60, 10]]).expand(2, 2, 2, 4)
    logits, association = torch.tensor([-9.0, -12.0]).expand(2, 2, 2), torch.full((2, 2), 3.0)
    nothing = ConsistencySampler().observations(StageOutput(boxes, logits, association))
    assert (nothing.pairs.shape[1], len(nothing.boxes)) == (0, 0)
    both = ConsistencySampler().observations(StageOutput(boxes, logits + 12, association))
    assert (both.pairs.shape[1], len(both.boxes)) == (2, 2)


@pytest.mark.parametrize("bad", [{"stretch": "cube"}, {"num_boxes": 10**6}, {"num_steps": 0}])
def test_bad_sampler_settings_are_refused(bad):
    with pytest.raises(InputError, match=next(iter(bad))):
        ConsistencySampler(**bad)
