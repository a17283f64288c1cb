"""Comparing and remembering embeddings.

The gallery is (tracks, stripes, D) float32 with unit stripes. A frame's embeddings stay as the
caller gave them; `scales` (N, stripes) holds their inverse lengths, 0 for an unusable embedding.
"""

from typing import Any

import numpy as np

from .compilation import kernel


@kernel
def _dot(first: np.ndarray, second: np.ndarray) -> float:
    total = np.float32(0.0)
    for index in range(len(first)):
        total += first[index] * second[index]
    return float(total)


@kernel
def inverse_lengths(embeddings: np.ndarray, detections: np.ndarray, min_score: float) -> np.ndarray:
    scales = np.empty((embeddings.shape[0], embeddings.shape[1]), np.float64)
    for column in range(len(detections) if len(embeddings) else 0):
        index = detections[column].index
        is_usable = detections[column].score > min_score
        for stripe in range(embeddings.shape[1]):
            if is_usable:
                squared = _dot(embeddings[index, stripe], embeddings[index, stripe])
                is_usable = 0.0 < squared < np.inf
                scales[index, stripe] = 1.0 / np.sqrt(squared)
        if not is_usable:
            scales[index, 0] = 0.0
    return scales


@kernel
def similarity(
    remembered: np.ndarray, embedding: np.ndarray, scales: np.ndarray, settings: Any
) -> float:
    """Of a track's and a detection's (stripes, D) embeddings: the split cosine or the plain one."""
    stripes = len(remembered)
    if not settings.split_cosine:
        total = 0.0
        for stripe in range(stripes):
            total += _dot(remembered[stripe], embedding[stripe]) * scales[stripe]
        return total / stripes
    best = -1.0
    for stripe in range(stripes):
        closest = -1.0
        for other in range(stripes):
            closest = max(closest, _dot(remembered[stripe], embedding[other]) * scales[other])
        if closest <= settings.split_threshold:
            return 0.0
        best = max(best, closest)
    return best


@kernel
def remember(
    track: Any, remembered: np.ndarray, embedding: np.ndarray, scales: np.ndarray, settings: Any
) -> None:
    """Dynamic appearance: blend an embedding in, the more slowly the lower its score."""
    trust = min((track.score - settings.high_score) / max(1.0 - settings.high_score, 1e-6), 1.0)
    share = (1.0 - settings.appearance_momentum) * max(trust, 0.0) if track.has_appearance else 1.0
    for stripe in range(len(remembered)):
        old, new = remembered[stripe], embedding[stripe]
        old_weight, new_weight = np.float32(1.0 - share), np.float32(share * scales[stripe])
        squared = np.float32(1e-12)
        for index in range(len(old)):
            old[index] = old_weight * old[index] + new_weight * new[index]
            squared += old[index] * old[index]
        scale = np.float32(1.0 / np.sqrt(squared))
        for index in range(len(old)):
            old[index] *= scale
    track.has_appearance = True


@kernel
def _rank(top_two: np.ndarray, value: float) -> None:
    top_two[1] = max(top_two[1], min(top_two[0], value))
    top_two[0] = max(top_two[0], value)


@kernel
def distinctness(
    tracks: np.ndarray, detections: np.ndarray, looks: Any, settings: Any
) -> np.ndarray:
    """For each track and then each detection, the gap between its two largest similarities."""
    gallery, embeddings, scales = looks
    top_two = np.empty((len(tracks) + len(detections), 2), np.float64)
    for row in range(len(top_two)):
        top_two[row, 0] = top_two[row, 1] = -np.inf
    for column in range(len(detections)):
        index = detections[column].index
        if scales[index, 0] == 0.0:
            continue
        for row in range(len(tracks)):
            if tracks[row].has_appearance and tracks[row].label == detections[column].label:
                value = similarity(gallery[row], embeddings[index], scales[index], settings)
                _rank(top_two[row], value)
                _rank(top_two[len(tracks) + column], value)
    gaps = np.zeros(len(top_two), np.float64)
    for row in range(len(top_two)):
        if top_two[row, 1] > -np.inf:
            gaps[row] = top_two[row, 0] - top_two[row, 1]
    return gaps
