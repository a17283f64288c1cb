"""An archive from CVAT, with the footage beside it, as a labelled sequence."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from steadytrack.errors import InputError
from steadytrack.formats.cvat_archive import is_zip, opened, read_archive
from steadytrack.formats.sequences import MOTSequence
from steadytrack.media.folders import IMAGE_SUFFIXES, natural_order, visible_files
from steadytrack.media.frames import FrameFolder
from steadytrack.media.sources import VIDEO_SUFFIXES
from steadytrack.media.unpacked import unpacked_frames
from steadytrack.media.video import Video
from steadytrack.structures.box_table import BoxTable
from steadytrack.system.files import cache_entry, file_identity, replacing


@dataclass(frozen=True)
class CVATSequence(MOTSequence):
    """Frames are numbered as `track` numbers them: from 1 at the start of the footage.

    An archive does not say which frames were looked at, and nobody labels all of a long video. So
    the sequence is the stretch from its first label to its last.
    """

    class_names: tuple[str, ...]
    with_ids: bool = True

    is_excerpt = True

    @property
    def name(self) -> str:
        return self.root.stem if is_zip(self.root) else super().name

    @property
    def has_labels(self) -> bool:
        return True

    @cached_property
    def labels(self) -> BoxTable:
        labels = read_archive(self.root, self.class_names, self.with_ids)
        if not len(labels):
            raise InputError(f"{self.labels_path}: there are no labels in this file")
        # CVAT numbers a frame by its file's name if that is a number, and else by its position.
        stems = [Path(name).stem for name in self._image_names]
        numbers = [int(stem) for stem in stems] if all(map(str.isdecimal, stems)) else []
        if np.isin(labels.frames, numbers).all():
            return replace(labels, frames=np.searchsorted(numbers, labels.frames) + 1)
        labels = replace(labels, frames=labels.frames + (labels.frames[0] == 0))
        if stems and labels.frames[-1] > len(stems):
            raise self._too_few_frames(labels, len(stems))
        return labels

    @cached_property
    def frame_numbers(self) -> range:
        return range(int(self.labels.frames[0]), int(self.labels.frames[-1]) + 1)

    @property
    def first_number(self) -> int:
        return 1

    @property
    def stated_length(self) -> int:
        return len(self.frame_numbers)

    @property
    def frame_rate(self) -> float:
        return self._beside.frame_rate if self._beside else super().frame_rate

    @property
    def footage(self) -> Path | None:
        if self._beside:
            return Path(self._beside.location)
        return self._unpacked_images() if self._image_names else None

    @cached_property
    def images(self) -> list[Path]:
        """The frames of the labelled stretch. A video's are unpacked once into the cache."""
        stretch = range(self.frame_numbers.start - 1, self.frame_numbers.stop - 1)
        if isinstance(self._beside, Video):
            if len(paths := unpacked_frames(self._beside, stretch)) < len(stretch):
                raise self._too_few_frames(self.labels, self._beside.count_frames())
            return paths
        if (folder := self.footage) is None:
            raise InputError(
                f"{self.root} has no frames; put it beside its footage, a video or folder named "
                f"{self.name} (not the video that `track` drew)"
            )
        return FrameFolder(folder).images[stretch.start : stretch.stop]

    @cached_property
    def _beside(self) -> Video | FrameFolder | None:
        """The frame folder or video of the same name. An unpacked archive is such a folder."""
        parent = self.root.absolute().parent
        folder = parent / self.name
        if folder.is_dir() and (
            MOTSequence(folder).images or visible_files(folder, IMAGE_SUFFIXES)
        ):
            return FrameFolder(folder)
        if (parent / f"{self.name}.jsonl").exists():
            return None  # This is where `track` wrote: its video is resized, and has boxes on it.
        videos = [path for path in visible_files(parent, VIDEO_SUFFIXES) if path.stem == self.name]
        return Video(videos[0]) if videos else None

    @cached_property
    def _image_names(self) -> list[str]:
        if self._beside:
            return [path.name for path in getattr(self._beside, "images", [])]
        with opened(self.root) as root:
            inside = (root / "img1").iterdir() if (root / "img1").exists() else iter(())
            paths = natural_order(Path(member.name) for member in inside)
        return [path.name for path in paths if path.suffix.lower() in IMAGE_SUFFIXES]

    def _unpacked_images(self) -> Path:
        folder = cache_entry("archives", file_identity(self.root))
        with opened(self.root) as root:
            for name in self._image_names:
                if not (folder / name).exists():
                    with replacing(folder / name) as scratch:
                        scratch.write_bytes((root / "img1" / name).read_bytes())
        return folder

    def _too_few_frames(self, labels: BoxTable, count: int) -> InputError:
        return InputError(
            f"{self.labels_path} goes on to frame {labels.frames[-1]}, but its footage has {count}"
        )
