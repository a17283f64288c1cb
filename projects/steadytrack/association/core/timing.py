"""Ages. Times are in frames of 1/30 s."""

from typing import Any

from .compilation import kernel

ROUNDING = 1e-3  # of a frame: timestamps are rarely exact
_SLOW_STEP = 15.0
_SLOWEST_FIRST_STEP = 450.0


@kernel
def advance(scene: Any, step: float) -> None:
    # One long step is a pause; two running are the video's rate.
    is_first_step = scene.frame == 1 and step < _SLOWEST_FIRST_STEP
    usual_step = step if is_first_step else min(step, scene.step)
    # However slow the video, a track outlives one miss.
    scene.least_age = 2.0 * usual_step if usual_step > _SLOW_STEP else 0.0
    scene.step = step
    scene.frame += 1
    scene.time += step


@kernel
def is_expired(track: Any, scene: Any, max_age: float) -> bool:
    """Whether a track has been unseen for too long to be matched in this frame."""
    return scene.time - track.last_seen - 1.0 > max(max_age, scene.least_age) + ROUNDING
