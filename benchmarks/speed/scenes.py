"""Videos to time on, made once from MOT17 and kept in the data folder."""

import itertools
import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import av
import cv2
import numpy as np

from steadytrack.lowlight.night import NightModel
from steadytrack.media.frames import FrameFolder
from steadytrack.media.images import as_bytes
from steadytrack.media.video_writer import VideoWriter
from steadytrack.system.files import replacing

DATA = Path(os.environ.get("STEADYTRACK_DATA", "data")).absolute()
FRAMES = 150
RECORDER_RATE = 15  # frames a second


def busy(light: str) -> Path:
    """1080p at 30 frames a second: a crowd, from a moving camera, by `day` or at `night`."""
    return _kept(f"busy-{light}", 30, lambda: _lit(_scene("MOT17-11-FRCNN", (1920, 1080)), light))


def fixed_camera() -> Path:
    """720p at 15 frames a second: a pavement at night, with people in every frame."""
    scene = _scene("MOT17-09-FRCNN", (1280, 720))
    return _kept("fixed", 15, lambda: _lit(itertools.islice(scene, 0, None, 2), "night"))


def empty_night() -> Path:
    """1080p at 30 frames a second: one picture, with new noise in each frame."""
    return _kept("empty", 30, _noisy_wall)


def recorded_empty_night() -> Path:
    """The same as a recorder keeps it, at 4 Mbit/s, which is several times as quick to decode."""
    path = DATA / "clips" / "speed" / "recorded-empty.mp4"
    if not path.exists():
        with replacing(path) as scratch, av.open(str(scratch), "w") as container:
            options = dict(preset="veryfast", b="4M", maxrate="4M", bufsize="8M", g="30", bf="0")
            stream = container.add_stream("libx264", RECORDER_RATE, options)
            stream.width, stream.height = 1920, 1080
            for picture in itertools.islice(_noisy_wall(), FRAMES):
                container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "bgr24")))
            container.mux(stream.encode())
    return path


def _noisy_wall() -> Iterator[np.ndarray]:
    steady = NightModel(brightness=(0.5, 0.5), blur=(1.0, 1.0), noise=(0.025, 0.025))
    rng = np.random.default_rng(0)
    wall = next(_scene("MOT17-09-FRCNN", (1920, 1080)))[:400, :711]
    return (steady(picture, rng) for picture in itertools.repeat(_enlarged(wall)))


def looped(clip: Path, laps: int, path: Path) -> Path:
    """The clip's packets over and over."""
    with av.open(str(clip)) as source, av.open(str(path), "w") as target:
        stream = target.add_stream_from_template(source.streams.video[0])
        for packet in packets(source, laps):
            packet.stream = stream
            target.mux(packet)
    return path


def packets(source: av.container.InputContainer, laps: int) -> Iterator[av.Packet]:
    stream = source.streams.video[0]
    originals = [packet for packet in source.demux(stream) if packet.size]
    ticks = round(len(originals) / stream.average_rate / stream.time_base)
    for lap, original in itertools.product(range(laps), originals):
        packet = av.Packet(bytes(original))
        packet.pts, packet.dts = original.pts + lap * ticks, original.dts + lap * ticks
        packet.time_base, packet.is_keyframe = stream.time_base, original.is_keyframe
        yield packet


def _scene(name: str, size: tuple[int, int]) -> Iterator[np.ndarray]:
    frames = FrameFolder(DATA / "MOT17" / "train" / name).frames(size)
    return (as_bytes(frame.image) for frame in frames)


def _enlarged(picture: np.ndarray) -> np.ndarray:
    return cv2.resize(picture, (1920, 1080))


def _lit(pictures: Iterable[np.ndarray], light: str) -> Iterable[np.ndarray]:
    rng = np.random.default_rng(0)
    return pictures if light == "day" else (NightModel()(picture, rng) for picture in pictures)


def _kept(name: str, rate: int, pictures: Callable[[], Iterable[np.ndarray]]) -> Path:
    path = DATA / "clips" / "speed" / f"{name}.mp4"
    if not path.exists():
        with replacing(path) as scratch, VideoWriter(scratch, rate, "superfast") as writer:
            for index, picture in enumerate(itertools.islice(pictures(), FRAMES)):
                writer.write(picture, index / rate)
    return path
