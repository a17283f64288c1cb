from types import SimpleNamespace

import pytest
import torch

from crtrack import SelfTrainingHook


def train(counts, window=2):
    """A weight that grows by 1 a step. Gives it, the steps that were taught, and the warnings."""
    model = torch.nn.Module()
    model.student, model.teacher = torch.nn.Linear(1, 1), torch.nn.Linear(1, 1)
    model.student.weight.data.zero_()
    taught, warnings = [], []
    logger = SimpleNamespace(warning=warnings.append)
    runner = SimpleNamespace(model=model, max_iters=len(counts), logger=logger)
    hook = SelfTrainingHook(burn_in=0.25, window=window)
    for step, count in enumerate(counts):
        runner.iter = step
        hook.before_train_iter(runner, step)
        taught += [step] * model.is_teaching
        model.student.weight.data += 1
        hook.after_train_iter(runner, step, outputs={"pseudo_boxes": count})
    return model.teacher.weight.item(), taught, warnings


@pytest.mark.parametrize(
    "counts", [[2, 2, 1, 1, 4, 4], [0] * 6, [0.2, 0.2, 0, 0, 0, 0], [0, 0, 0, 1, 1, 1]]
)
def test_steady_or_scarce_boxes_are_taught_to_the_end(counts):
    assert train([0, 0, *counts]) == (8, [2, 3, 4, 5, 6, 7], [])


@pytest.mark.parametrize("counts", [[2, 2, 0, 0, 2, 2], [1, 1, 3, 9, 1, 1]])
def test_a_collapse_undoes_what_was_taught(counts):
    weight, taught, (warning,) = train([0, 0, *counts])
    assert taught == [2, 3, 4, 5] and weight == 8 - len(taught) and "collapsed" in warning


def test_the_teacher_seldom_looks_at_empty_footage_until_someone_shows():
    counts = [0] * 75 + [3] + [0] * 4 + [3] + [0] * 19
    looks = [*range(25, 45), 50, 60, 70, *range(80, 100)]
    assert train(counts, window=100) == (100, looks, [])


def test_boxes_that_die_out_slowly_are_caught_before_the_teacher_rests():
    _, taught, (warning,) = train([1] * 200 + [0] * 200, window=100)
    assert taught == list(range(100, 281)) and "collapsed" in warning
