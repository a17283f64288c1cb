"""A generated night street with walking figures, and its labels."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from steadytrack.formats.mot_files import write_table
from steadytrack.lowlight.night import NightModel
from steadytrack.media.images import write_image
from steadytrack.media.video_writer import VideoWriter
from steadytrack.structures.box_table import BoxTable

WIDTH, HEIGHT = SIZE = (640, 384)

_KERB = 170  # The row at which the houses meet the pavement.
_NIGHT = NightModel(brightness=(0.56, 0.6), blur=(0.9, 1.1), noise=(0.02, 0.025))


@dataclass(frozen=True)
class _Walker:
    """Crosses the street at `speed` pixels a second, with its feet on row `ground`."""

    start: float
    ground: float
    speed: float
    height: float
    shirt: list[int]
    trousers: list[int]

    def position(self, time: float) -> tuple[float, int]:
        """Its column, and how many times it has left; it comes back as somebody new."""
        laps, column = divmod(self.start + self.speed * time, WIDTH + 120)
        return column - 60, abs(int(laps))

    def box(self, column: float) -> list[float]:
        reach = 0.19 * self.height
        return [column - reach, self.ground - self.height, column + reach, self.ground]

    def draw(self, picture: np.ndarray, column: float, time: float) -> None:
        swing = np.sin(5 * self.speed / self.height * time + self.start)

        def at(across: float, up: float) -> tuple[int, int]:
            return round(column + across * self.height), round(self.ground - up * self.height)

        limb = max(round(0.075 * self.height), 2)
        for side in (-1, 1):
            foot, hand = at(0.15 * side * swing, 0.04), at(side * (0.12 + 0.03 * swing), 0.47)
            cv2.line(picture, at(0.03 * side, 0.5), foot, self.trousers, limb + 1, cv2.LINE_AA)
            cv2.line(picture, at(0.08 * side, 0.78), hand, self.shirt, limb - 1, cv2.LINE_AA)
        cv2.line(picture, at(0, 0.73), at(0, 0.55), self.shirt, 3 * limb - 2, cv2.LINE_AA)
        cv2.circle(picture, at(0, 0.92), limb, (150, 175, 225), -1, cv2.LINE_AA)


class Street:
    """One scene; the seed decides its houses, lamps and people."""

    def __init__(self, seed: int, people: int = 7) -> None:
        self._rng = rng = np.random.default_rng(seed)
        self._backdrop, self._light = self._build_scenery()
        self._walkers = [
            _Walker(
                start=rng.uniform(0, WIDTH + 120),
                ground=ground,
                speed=rng.choice([-1, 1]) * rng.uniform(35, 75),
                height=0.36 * ground * rng.uniform(0.9, 1.1),
                shirt=rng.integers(50, 256, 3).tolist(),
                trousers=rng.integers(20, 200, 3).tolist(),
            )
            for ground in np.sort(rng.uniform(_KERB + 30, HEIGHT - 6, people))
        ]

    def frames(self, count: int, frame_rate: float) -> Iterator[tuple[np.ndarray, BoxTable]]:
        """Each (H, W, 3) BGR night frame with its labels, numbered from 1."""
        for index in range(count):
            time, picture, ids, boxes = index / frame_rate, self._backdrop.copy(), [], []
            for number, walker in enumerate(self._walkers, start=1):
                column, lap = walker.position(time)
                walker.draw(picture, column, time)
                if 0 <= column < WIDTH:
                    ids.append(number + lap * len(self._walkers))
                    boxes.append(walker.box(column))
            dark = _NIGHT(picture * self._light, self._rng, scale=0.7)
            yield dark, BoxTable.of(index + 1, ids, boxes)

    def write_sequence(self, folder: Path, count: int, frame_rate: float) -> None:
        """Frames and labels as a MOTChallenge sequence."""
        tables = []
        for number, (image, labels) in enumerate(self.frames(count, frame_rate), start=1):
            write_image(folder / "img1" / f"{number:06d}.jpg", image)
            tables.append(labels)
        write_table(folder / "gt" / "gt.txt", BoxTable.concatenate(tables))
        info = f"[Sequence]\nframeRate={frame_rate:g}\nseqLength={count}\n"
        (folder / "seqinfo.ini").write_text(info)

    def write_video(self, path: Path, count: int, frame_rate: float) -> BoxTable:
        """Write the frames alone, and return their labels."""
        path.parent.mkdir(parents=True, exist_ok=True)
        tables = []
        with VideoWriter(path, frame_rate) as writer:
            for index, (image, labels) in enumerate(self.frames(count, frame_rate)):
                writer.write(image, index / frame_rate)
                tables.append(labels)
        return BoxTable.concatenate(tables)

    def _build_scenery(self) -> tuple[np.ndarray, np.ndarray]:
        """The empty street, and the (H, W, 3) factor by which its lamps light each pixel."""
        rng = self._rng
        picture = np.full((HEIGHT, WIDTH, 3), (70, 45, 35), np.uint8)
        picture[_KERB:] = rng.integers(95, 125)
        left = -int(rng.integers(40))
        while left < WIDTH:
            right, top = left + int(rng.integers(70, 130)), int(rng.integers(10, 80))
            cv2.rectangle(
                picture, (left, top), (right, _KERB), rng.integers(70, 150, 3).tolist(), -1
            )
            for y in range(top + 10, _KERB - 24, 30):
                for x in range(left + 10, right - 18, 24):
                    glass = (170, 235, 255) if rng.uniform() < 0.3 else (50, 45, 40)
                    cv2.rectangle(picture, (x, y), (x + 11, y + 16), glass, -1)
            left = right + 3
        for x in range(int(rng.integers(60)), WIDTH, 90):
            cv2.line(picture, (x, 310), (x + 40, 310), (190, 190, 190), 3)
        rows, columns = np.mgrid[:HEIGHT, :WIDTH]
        light = np.full((HEIGHT, WIDTH, 3), 0.75)
        for x in rng.integers(30, WIDTH - 30, 2).tolist():
            cv2.line(picture, (x, _KERB + 14), (x, 70), (45, 45, 45), 4)
            cv2.circle(picture, (x, 66), 8, (210, 250, 255), -1, cv2.LINE_AA)
            pool = np.exp(-(((columns - x) / 130) ** 2) - ((rows - 200) / 170) ** 2)
            light += pool[..., None] * (0.25, 0.45, 0.6)
        return picture, light.astype(np.float32)
