import numpy as np
import pytest


@pytest.fixture(scope="session")
def street():
    """Makes seeded frames of (boxes, scores, labels, embeddings): jitter, misses and clutter."""

    def make(seed=0, people=12, frames=80, width=500, stripes=3, look_noise=0.5):
        rng = np.random.default_rng(seed)
        corners = rng.uniform(0, width, (people, 2)) * [1, 0.3]
        velocities = rng.normal(0, 2, (people, 2)) * [1, 0.3]
        sizes = rng.uniform(30, 50, (people, 1)) * [1, 2.5]
        looks = rng.normal(size=(people, stripes, 16)) + rng.normal(size=(people, 1, 16))
        labels, usual_scores = rng.integers(0, 2, people), rng.uniform(0.6, 0.95, people)
        video = []
        for frame in range(frames):
            velocities += rng.normal(0, 0.3, (people, 2))
            corners += velocities
            boxes = np.hstack([corners, corners + sizes]) + rng.normal(0, 2, (people, 4))
            scores = (usual_scores + rng.normal(0, 0.12, people)).clip(0.01, 1)
            is_hidden = (frame + 7 * np.arange(people)) % 60 < np.arange(people) % 4 * 5
            seen = np.flatnonzero((rng.random(people) > 0.1) & ~is_hidden)
            rows = np.append(seen, rng.integers(people, size=2))  # two stray copies
            boxes, scores = boxes[rows], scores[rows]
            boxes[-2:] += np.tile(rng.normal(0, 12, (2, 2)), 2)
            scores[-2:] *= rng.uniform(0.2, 1, 2)
            embeddings = looks[rows] + rng.normal(0, look_noise, (len(rows), stripes, 16))
            video.append((boxes, scores, labels[rows], embeddings))
        return video

    return make


@pytest.fixture(scope="session")
def as_lists():
    """Turns `Tracks` into something that `==` compares."""

    def convert(tracks):
        columns = tracks.ids, tracks.boxes, tracks.scores, tracks.labels
        return [column.tolist() for column in columns]

    return convert
