"""What is learnt about each class as a video goes on, and which class a track is."""

from typing import Any

from .compilation import kernel
from .records import CLASS_SLOTS

_MEMORY = 0.995  # per frame in which the class is detected


@kernel
def class_of(label: int, scene: Any) -> Any:
    return scene.classes[label & (CLASS_SLOTS - 1)]


@kernel
def count_detection(detection: Any, scene: Any) -> None:
    sums, box = class_of(detection.label, scene), detection.box
    if sums.frame != scene.frame:
        sums.frame = scene.frame
        sums.weight *= _MEMORY
        sums.score *= _MEMORY
        sums.upright *= _MEMORY
    score = min(detection.score, 1.0)
    weight = score**4  # so that clutter hardly counts
    sums.weight += weight
    sums.score += weight * score
    sums.upright += weight * (box[3] - box[1] > box[2] - box[0])


@kernel
def score_level(label: int, scene: Any) -> float:
    """What the detector's better boxes of this class score."""
    sums = class_of(label, scene)
    return sums.score / (sums.weight + 1e-30)


@kernel
def is_pedestrian(label: int, scene: Any) -> bool:
    """Labels are bare numbers, so a class counts as people if most of its boxes are upright."""
    sums = class_of(label, scene)
    return sums.upright > 0.5 * sums.weight


@kernel
def has_been_called(track: Any, label: int) -> bool:
    return (label == track.label) | (label == track.rival_label)


@kernel
def vote(track: Any, label: int) -> None:
    """Count the two likeliest labels of a track, and keep the commoner as its own."""
    if label == track.label:
        track.votes += 1
        return
    if label != track.rival_label:
        track.rival_label, track.rival_votes = label, 0
    track.rival_votes += 1
    if track.rival_votes > track.votes:
        track.label, track.rival_label = track.rival_label, track.label
        track.votes, track.rival_votes = track.rival_votes, track.votes
