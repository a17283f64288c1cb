"""Whether a track is a real object: a sequential test over its detections' own scores.

Until a track is confirmed, `evidence` sums the log odds by which its scores pass `birth_score`.
From then on it is a reserve, which scores under `keep_score` use up.
"""

from typing import Any

import numpy as np

from .classes import score_level
from .compilation import kernel

_INDEPENDENT = 3.0  # frames of 1/30 s; detections closer than this repeat each other's errors
_MISS = 0.7  # what an independent miss costs
_HOPELESS = -0.5
_OPENING = 0.45  # enough in a scene's first frame, where everything is new
_FREE_NESTING = 0.3  # Beyond this, a box may be a part of the one around it, or hold it.
_FULL_NESTING = 0.9
_NESTING_COST, _MOST_NESTING_COST = 5.5, 2.0
_SURE_MARGIN = 0.035  # A score this near the class's better ones needs no second look.
_DEMAND = 2.2
_STEADY_TIME = 36.0  # A track that has lasted this long needs only the least evidence.
_FULL_RESERVE, _LOWEST_RESERVE = 1.0, -0.1
_SCORE_RATE = 0.25


@kernel
def _log_odds(score: float) -> float:
    score = min(max(score, 0.01), 0.99)
    return np.log(np.float32(score / (1.0 - score)))


@kernel
def _is_proven(track: Any, detection: Any, scene: Any, settings: Any) -> bool:
    level = score_level(track.label, scene)
    is_sure = detection.score > max(settings.instant_score, level - _SURE_MARGIN)
    if is_sure and detection.nesting < _FULL_NESTING:
        return True
    if scene.frame == scene.first_frame:
        return track.evidence > _OPENING
    # A detector that is usually sure of the class must offer more, or hold on for longer.
    youth = 1.0 - (scene.time - track.born) / _STEADY_TIME
    demand = _DEMAND * max(_log_odds(level), 0.0) ** 3 * youth
    has_enough = track.evidence >= settings.min_evidence * max(demand, 1.0)
    return has_enough and track.hits + 1 >= settings.min_hits


@kernel
def weigh_detection(track: Any, detection: Any, elapsed: float, scene: Any, settings: Any) -> None:
    """Add the evidence of a detection that comes `elapsed` frames after the track's last."""
    weight = min(elapsed / _INDEPENDENT, 1.0)
    track.mean_score += _SCORE_RATE * weight * (detection.score - track.mean_score)
    if track.confirmed:
        reserve = track.evidence + weight * (detection.score - settings.keep_score)
        track.evidence = min(max(reserve, _LOWEST_RESERVE), _FULL_RESERVE)
        return
    surplus = _log_odds(detection.score) - _log_odds(settings.birth_score)
    nesting_cost = _NESTING_COST * max(detection.nesting - _FREE_NESTING, 0.0)
    # Something that the detector is sure of, again and again, is real wherever it is.
    nesting_cost = min(nesting_cost, _MOST_NESTING_COST)
    track.evidence += weight * (surplus - nesting_cost)
    if _is_proven(track, detection, scene, settings):
        track.confirmed, track.evidence = True, _FULL_RESERVE


@kernel
def weigh_miss(track: Any, scene: Any) -> None:
    # A frame with no boxes at all may be one that the detector skipped.
    if not track.confirmed and scene.has_boxes:
        track.evidence -= _MISS * min(scene.step / _INDEPENDENT, 1.0)


@kernel
def is_hopeless(track: Any) -> bool:
    return track.evidence < _HOPELESS
