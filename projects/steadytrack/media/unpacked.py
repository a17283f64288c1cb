"""A video's frames as files in the cache folder, since training reads them in random order."""

import math
from pathlib import Path

from steadytrack.media.images import TRAINING_JPEG_QUALITY, write_image
from steadytrack.media.video import Video
from steadytrack.system.files import cache_entry, file_identity

_WORTH_A_SEEK = 100  # frames between those that are wanted


def unpacked_frames(video: Video, positions: range) -> list[Path]:
    """The frames at these positions, from 0; fewer if the video ends first. Each is made once."""
    folder = cache_entry("frames", file_identity(Path(video.location)))
    paths = {position: folder / f"{position}.jpg" for position in positions}
    missing = {position for position, path in paths.items() if not path.exists()}
    frames = video.frames()
    while missing and (frame := next(frames, None)):
        if frame.index in missing:
            write_image(paths[frame.index], frame.image, TRAINING_JPEG_QUALITY)
            missing.remove(frame.index)
    return [path for position, path in paths.items() if position not in missing]


def sampled_frames(video: Video, most: int) -> list[Path]:
    """Up to `most` frames, evenly spaced. A long recording is not decoded from end to end."""
    length = max(video.length or video.count_frames(), 1)
    positions = range(0, length, math.ceil(length / most))
    if positions.step < _WORTH_A_SEEK or not video.can_seek:
        return unpacked_frames(video, positions)
    # These are found by time, which does not give exact positions if the frame rate varies.
    folder = cache_entry("sampled-frames", file_identity(Path(video.location)))
    paths = {position: folder / f"{position}.jpg" for position in positions}
    for position, path in paths.items():
        frames = video.frames(start=position / video.frame_rate)
        if not path.exists() and (frame := next(frames, None)):
            write_image(path, frame.image, TRAINING_JPEG_QUALITY)
    return [path for path in paths.values() if path.exists()]
