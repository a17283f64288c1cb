"""A video's frames as files in the cache folder, since training reads them in random order."""

from pathlib import Path

from steadytrack.media.images import TRAINING_JPEG_QUALITY, write_image
from steadytrack.media.video import Video
from steadytrack.system.files import cache_entry, file_identity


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
