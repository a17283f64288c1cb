"""Comparing and remembering embeddings.

The gallery is (tracks, stripes, D) float32 with unit stripes. A frame's embeddings stay as the
caller gave them; `inverse_norms` (N, stripes) is 0 for an unusable embedding.
"""

from typing import Any

import numpy as np

from .compilation import allocating_kernel, kernel
from .timing import is_expired

_SAME, _DIFFERENT = range(2)
_SAMPLES = 6  # detections a frame
_SAMPLE_MEMORY = 0.999  # per sample
_MOST_RATE = 0.4  # of an embedding that comes after a long while
_DECISIVE = 4.0  # the log-likelihood ratio that earns the whole appearance weight


@kernel
def _dot(first: np.ndarray, second: np.ndarray) -> float:
    total = np.float32(0.0)
    for index in range(len(first)):
        total += first[index] * second[index]
    return float(total)


@kernel
def fill_inverse_norms(
    embeddings: np.ndarray, detections: np.ndarray, inverse_norms: np.ndarray, min_score: float
) -> None:
    for column in range(len(detections) if len(embeddings) else 0):
        index = detections[column].index
        is_usable = detections[column].score > min_score
        for stripe in range(embeddings.shape[1]):
            if is_usable:
                squared = _dot(embeddings[index, stripe], embeddings[index, stripe])
                is_usable = 0.0 < squared < np.inf
                inverse_norms[index, stripe] = 1.0 / np.sqrt(squared)
        if not is_usable:
            inverse_norms[index, 0] = 0.0


@kernel
def similarity(
    remembered: np.ndarray, embedding: np.ndarray, inverse_norms: np.ndarray, settings: Any
) -> float:
    """Of a track's and a detection's (stripes, D) embeddings: the split cosine or the plain one."""
    stripes = len(remembered)
    if not settings.split_cosine:
        total = 0.0
        for stripe in range(stripes):
            total += _dot(remembered[stripe], embedding[stripe]) * inverse_norms[stripe]
        return total / stripes
    best = -1.0
    for stripe in range(stripes):
        closest = -1.0
        for other in range(stripes):
            closest = max(
                closest, _dot(remembered[stripe], embedding[other]) * inverse_norms[other]
            )
        if closest <= settings.split_threshold:
            return 0.0
        best = max(best, closest)
    return best


@kernel
def track_similarity(first: np.ndarray, second: np.ndarray) -> float:
    """The mean cosine of two tracks' (stripes, D) embeddings."""
    total = 0.0
    for stripe in range(len(first)):
        total += _dot(first[stripe], second[stripe])
    return total / len(first)


@kernel
def update_embedding(
    track: Any, remembered: np.ndarray, seen: Any, scene: Any, settings: Any
) -> None:
    """Dynamic appearance: blend an embedding in, the more slowly the lower its score."""
    embedding, inverse_norms = seen
    trust = min((track.score - settings.high_score) / max(1.0 - settings.high_score, 1e-6), 1.0)
    rate = 1.0 - settings.appearance_momentum
    if settings.embeddings_per_frame > 0.0:  # They may be seldom, so go by the time since the last.
        rate = min(rate * (scene.time - track.last_embedded), max(rate, _MOST_RATE))
    share = rate * max(trust, 0.0) if track.has_appearance else 1.0
    track.last_embedded = scene.time
    for stripe in range(len(remembered)):
        old, new = remembered[stripe], embedding[stripe]
        old_weight, new_weight = np.float32(1.0 - share), np.float32(share * inverse_norms[stripe])
        squared = np.float32(1e-12)
        for index in range(len(old)):
            old[index] = old_weight * old[index] + new_weight * new[index]
            squared += old[index] * old[index]
        scale = np.float32(1.0 / np.sqrt(squared))
        for index in range(len(old)):
            old[index] *= scale
    track.has_appearance = True


@kernel
def _count_usable(detections: np.ndarray, inverse_norms: np.ndarray) -> int:
    count = 0
    for column in range(len(detections)):
        count += inverse_norms[detections[column].index, 0] > 0.0
    return count


@kernel
def _another_in_view(tracks: np.ndarray, detections: np.ndarray, column: int, turn: int) -> int:
    """The row of another detection's track that has an embedding, or -1. They take turns."""
    for offset in range(len(detections)):
        other = (turn + offset) % len(detections)
        row = detections[other].track
        if other != column and row >= 0 and tracks[row].has_appearance:
            return row
    return -1


@kernel
def sample_similarities(
    tracks: np.ndarray, detections: np.ndarray, appearance: Any, scene: Any, settings: Any
) -> None:
    """Sample how alike one object and two objects look, since every embedder has its own scale."""
    gallery, embeddings, inverse_norms = appearance
    is_sparse = (
        settings.embeddings_per_frame > 0.0 and _count_usable(detections, inverse_norms) <= _SAMPLES
    )
    stride = 1 if is_sparse else len(detections) // _SAMPLES + 1
    other_row = -1
    for column in range(scene.frame % stride, len(detections), stride):
        row, index = detections[column].track, detections[column].index
        if row < 0 or not tracks[row].has_appearance or inverse_norms[index, 0] == 0.0:
            continue
        if is_sparse:
            other_row = _another_in_view(tracks, detections, column, scene.frame)
        for kind in range(2 if other_row >= 0 else 1):
            remembered = gallery[other_row if kind == _DIFFERENT else row]
            cosine = similarity(remembered, embeddings[index], inverse_norms[index], settings)
            sums = scene.similarity_sums[kind]
            sums[0] = _SAMPLE_MEMORY * sums[0] + 1.0
            sums[1] = _SAMPLE_MEMORY * sums[1] + cosine
            sums[2] = _SAMPLE_MEMORY * sums[2] + cosine * cosine
        other_row = row


@kernel
def _similarity_moments(scene: Any, kind: int) -> tuple[float, float]:
    """Mean and variance of the similarities of one kind. A first guess fades as samples come."""
    sums = scene.similarity_sums[kind]
    guess = 0.3 if kind == _DIFFERENT else 0.9
    weight = 1.0 / (1.0 + sums[0]) ** 2
    mean = (sums[1] + weight * guess) / (sums[0] + weight)
    mean_square = (sums[2] + weight * (guess * guess + 0.01)) / (sums[0] + weight)
    return mean, max(mean_square - mean * mean, 0.0)


@kernel
def appearance_evidence(cosine: float, scene: Any) -> float:
    """From -1 to 1: a clipped log-likelihood ratio. Near 0 if the embedder tells nobody apart."""
    same, same_variance = _similarity_moments(scene, _SAME)
    different, different_variance = _similarity_moments(scene, _DIFFERENT)
    gap = max(same - different, 0.0)
    # The floor keeps the evidence graded when the two kinds lie far apart.
    variance = max(0.5 * (same_variance + different_variance), gap * gap / (2.0 * _DECISIVE), 1e-9)
    ratio = gap * (cosine - 0.5 * (same + different)) / variance
    return min(max(ratio / _DECISIVE, -1.0), 1.0)


@kernel
def reidentify(
    tracks: np.ndarray, detection: Any, appearance: Any, scene: Any, settings: Any
) -> int:
    """The row of the unmatched track that a detection clearly resembles, or -1."""
    gallery, embeddings, inverse_norms = appearance
    embedding, scale = embeddings[detection.index], inverse_norms[detection.index]
    same, same_variance = _similarity_moments(scene, _SAME)
    different, different_variance = _similarity_moments(scene, _DIFFERENT)
    margin = 0.3 * abs(same - different)
    usual_floor = same - min(2.0 * np.sqrt(same_variance) + 0.01, margin)
    best_row, best = -1, max(usual_floor, different + 3.0 * np.sqrt(different_variance))
    # First find a candidate among the unmatched; then see whether any other track comes close.
    for is_check in range(2):
        for row in range(len(tracks)):
            track = tracks[row]
            is_lost = track.detection < 0 and track.id > 0
            if not track.has_appearance or track.label != detection.label or row == best_row:
                continue
            if is_check or (is_lost and not is_expired(track, scene, settings.recovery_age)):
                cosine = similarity(gallery[row], embedding, scale, settings)
                if is_check and cosine > best - margin:
                    return -1
                if cosine > best:
                    best_row, best = row, cosine
        if best_row < 0:
            break
    return best_row


@kernel
def _rank(top_two: np.ndarray, value: float) -> None:
    top_two[1] = max(top_two[1], min(top_two[0], value))
    top_two[0] = max(top_two[0], value)


@allocating_kernel
def similarity_gaps(
    tracks: np.ndarray, detections: np.ndarray, appearance: Any, settings: Any
) -> np.ndarray:
    """For each track and then each detection, the gap between its two largest similarities."""
    gallery, embeddings, inverse_norms = appearance
    top_two = np.empty((len(tracks) + len(detections), 2), np.float64)
    for row in range(len(top_two)):
        top_two[row, 0] = top_two[row, 1] = -np.inf
    for column in range(len(detections)):
        index = detections[column].index
        if inverse_norms[index, 0] == 0.0:
            continue
        for row in range(len(tracks)):
            if tracks[row].has_appearance and tracks[row].label == detections[column].label:
                value = similarity(gallery[row], embeddings[index], inverse_norms[index], settings)
                _rank(top_two[row], value)
                _rank(top_two[len(tracks) + column], value)
    gaps = np.zeros(len(top_two), np.float64)
    for row in range(len(top_two)):
        if top_two[row, 1] > -np.inf:
            gaps[row] = top_two[row, 0] - top_two[row, 1]
    return gaps
