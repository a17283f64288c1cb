"""The files that `track` writes, frame by frame, so that an interrupted run keeps its work."""

import csv
import json
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np

from steadytrack.formats.cvat_archive import write_archive
from steadytrack.formats.mot_files import format_rows
from steadytrack.media.crops import StripeCrops
from steadytrack.media.drawing import Annotator, brightened
from steadytrack.media.images import write_image
from steadytrack.media.video_writer import VideoWriter
from steadytrack.outputs.review import doubtful_frames, write_review_list
from steadytrack.pipeline.video_tracker import TrackedFrame
from steadytrack.structures.box_table import BoxTable
from steadytrack.system.files import replacing

JSON_LINES_VERSION = 1

_THUMBNAIL = StripeCrops(stripes=1, size=(48, 112))


class Output(Protocol):
    def write(self, result: TrackedFrame) -> None: ...
    def close(self) -> None: ...


class _TextOutput:
    def __init__(self, path: Path) -> None:
        self._file = path.open("wb", buffering=0)

    def _append(self, text: str) -> None:
        """Write all of a frame's text or, on a full disk, none: half a row would be misread."""
        whole, left = self._file.tell(), text.encode()
        try:
            while left:
                left = left[self._file.write(left) :]
        except OSError:
            if self._file.tell() > whole:
                self._file.truncate(whole)
            raise

    def close(self) -> None:
        self._file.close()


class MOTText(_TextOutput):
    def write(self, result: TrackedFrame) -> None:
        self._append(format_rows(result.without_picture().as_table()))


class DetectionsText(_TextOutput):
    def write(self, result: TrackedFrame) -> None:
        boxes, scores, labels = result.detections
        table = BoxTable.of(result.frame.index + 1, -1, boxes, scores, labels + 1)
        self._append(format_rows(table))


class CameraMotionText(_TextOutput):
    def write(self, result: TrackedFrame) -> None:
        if result.camera_motion is not None:
            numbers = ",".join(f"{value:.8g}" for value in result.camera_motion.ravel())
            self._append(f"{result.frame.index + 1},{numbers}\n")


class JsonLines(_TextOutput):
    """One line a frame, empty frames included."""

    def __init__(self, path: Path, class_names: tuple[str, ...]) -> None:
        super().__init__(path)
        self._names = class_names

    def write(self, result: TrackedFrame) -> None:
        tracks = result.tracks
        columns = tracks.ids, tracks.labels, tracks.scores.round(4), tracks.boxes.round(2)
        record = {
            "version": JSON_LINES_VERSION,
            "frame": result.frame.index + 1,
            "time": round(result.frame.timestamp, 6),
            "tracks": [
                {"id": identity, "class": self._names[label], "score": score, "box": box}
                for identity, label, score, box in zip(*(c.tolist() for c in columns), strict=True)
            ],
        }
        self._append(json.dumps(record) + "\n")


@dataclass
class _Person:
    label: int
    first_seen: float
    last_seen: float = 0.0
    frames: int = 0
    thumbnail_quality: float = -1.0


class PeopleTable:
    """A CSV row and a thumbnail for each id."""

    def __init__(self, path: Path, thumbnails: Path, class_names: tuple[str, ...]) -> None:
        self._path, self._thumbnails, self._names = path, thumbnails, class_names
        self._people: dict[int, _Person] = {}

    def write(self, result: TrackedFrame) -> None:
        tracks, frame = result.tracks, result.frame
        quality = tracks.scores * (tracks.boxes[:, 3] - tracks.boxes[:, 1])
        for row, identity in enumerate(tracks.ids.tolist()):
            person = self._people.setdefault(identity, _Person(tracks.labels[row], frame.timestamp))
            person.last_seen, person.frames = frame.timestamp, person.frames + 1
            # Only a clearly better view is worth writing again.
            is_seen = tracks.detection_index[row] >= 0 or person.frames == 1
            if is_seen and quality[row] > 1.3 * person.thumbnail_quality:
                person.thumbnail_quality = quality[row]
                box = tracks.boxes[row : row + 1] * np.tile(frame.scale, 2)
                crop = brightened(_THUMBNAIL.cut(result.picture().image, box)[0])
                write_image(self._thumbnails / f"{identity}.jpg", crop)

    def close(self) -> None:
        with replacing(self._path) as path, path.open("w", newline="", encoding="utf-8") as file:
            table = csv.writer(file)
            table.writerow(["id", "class", "first_seen_s", "last_seen_s", "frames", "thumbnail"])
            for identity, person in sorted(self._people.items()):
                times = f"{person.first_seen:.3f}", f"{person.last_seen:.3f}"
                name = _as_text(self._names[person.label])
                thumbnail = f"./{self._thumbnails.name}/{identity}.jpg"
                table.writerow([identity, name, *times, person.frames, thumbnail])


def _as_text(cell: str) -> str:
    """Keeps a spreadsheet from running the cell as a formula."""
    return f"'{cell}" if cell.startswith(("=", "+", "-", "@", "\t", "\r")) else cell


class LabellingFiles:
    """The archive for CVAT and the list of frames to check, once all tracks are known."""

    def __init__(self, stem: Path, frame_rate: float, class_names: tuple[str, ...]) -> None:
        self._stem, self._frame_rate, self._names = stem, frame_rate, class_names
        self._tables: list[BoxTable] = []

    def write(self, result: TrackedFrame) -> None:
        self.add(result.without_picture().as_table())

    def add(self, tracks: BoxTable) -> None:
        self._tables.append(tracks)

    def close(self) -> None:
        tracks = BoxTable.concatenate(self._tables)
        write_archive(Path(f"{self._stem}.cvat.zip"), tracks, self._names)
        doubtful = doubtful_frames(tracks, self._frame_rate)
        write_review_list(Path(f"{self._stem}.review.csv"), doubtful)


class AnnotatedVideo:
    """Draws and encodes on a thread of its own."""

    def __init__(self, path: Path, frame_rate: float, class_names: tuple[str, ...]) -> None:
        self._writer = VideoWriter(path, frame_rate, preset="ultrafast")
        self._annotator = Annotator(class_names)
        self._thread = ThreadPoolExecutor(1)
        self._pending: deque[Future[None]] = deque()
        self._origin: float | None = None

    def write(self, result: TrackedFrame) -> None:
        self._pending.append(self._thread.submit(self._encode, result))
        if len(self._pending) > 4:
            self._pending.popleft().result()

    def _encode(self, result: TrackedFrame) -> None:
        frame = result.picture()
        self._origin = frame.timestamp if self._origin is None else self._origin
        picture = self._annotator.draw(frame, result.tracks)
        self._writer.write(picture, frame.timestamp - self._origin)

    def close(self) -> None:
        self._thread.shutdown()
        with self._writer:
            for job in self._pending:
                job.result()
