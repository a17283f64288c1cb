"""Times `steadytrack track` and `test` beside stock MMDetection ByteTrack, with the same weights.

`python benchmarks/speed/video_speed.py CRTRACK_CHECKPOINT` needs the night benchmark's frames under
$STEADYTRACK_DATA and an idle machine, and rewrites its rows in benchmarks/results/video_speed.csv.
"""

import argparse
import csv
import itertools
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import av
import cv2
import numpy as np
import torch
from mmdet.registry import MODELS
from mmengine import Config, init_default_scope
from stock import SIZE, stock_config

from steadytrack.media.frames import FrameFolder
from steadytrack.media.images import as_bytes
from steadytrack.media.video_writer import VideoWriter
from steadytrack.mm.engine.checkpoints import read_checkpoint
from steadytrack.mm.engine.configs import read_config

HERE = Path(__file__).parent
DATA = Path(os.environ.get("STEADYTRACK_DATA", "data"))
DAY, SCENE = (DATA / light / "MOT17/train/MOT17-11-FRCNN" for light in ("", "night"))
STEADYTRACK = Path(sys.executable).with_name("steadytrack")
QUIET, RATE = "--no-video", "frames/s"


def run(*command: object) -> tuple[float, float, str]:
    """The command's seconds, peak megabytes and standard output."""
    with tempfile.TemporaryFile("w+") as printed, tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        process = subprocess.Popen([str(part) for part in command], stdout=printed, stderr=errors)
        # A child's `ru_maxrss` would start at this process's own.
        peak = 0
        while process.poll() is None:
            found = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())
            peak = int(found[1]) if found else peak
            time.sleep(0.02)
        seconds = time.perf_counter() - start
        printed.seek(0), errors.seek(0)
        if process.returncode:
            raise RuntimeError(errors.read())
        return seconds, peak / 1024, printed.read()


class Bench:
    def __init__(self, folder: Path, checkpoint: Path) -> None:
        self.folder, self.checkpoint = folder, checkpoint
        self._exported: set[tuple] = set()
        self.weights = {name: folder / f"{name}.pth" for name in ("yolox-nano", "yolox-s")}
        saved = read_checkpoint(checkpoint)["state_dict"]
        nano = {k.removeprefix("detector."): v for k, v in saved.items() if "reid" not in k}
        # There are no YOLOX-s weights to be had offline. Random ones find nobody, for both sides.
        init_default_scope("mmdet")
        small = MODELS.build(stock_config("yolox-s").detector)
        for layer in small.bbox_head.multi_level_conv_obj:
            torch.nn.init.zeros_(layer.weight)
            torch.nn.init.constant_(layer.bias, -10.0)
        for name, weights in zip(self.weights, (nano, small.state_dict()), strict=True):
            meta = dict(dataset_meta=dict(classes=("person",)))
            torch.save(dict(state_dict=weights, meta=meta), self.weights[name])

    def video(
        self, name: str, frames: int, size: tuple[int, int], tiles: int = 1, scene: Path = SCENE
    ) -> Path:
        pictures = (as_bytes(frame.image) for frame in FrameFolder(scene).frames(size))
        with VideoWriter(path := self.folder / f"{name}.mp4", 30, "superfast") as writer:
            for index, image in enumerate(itertools.islice(pictures, frames)):
                tile = cv2.resize(image, (size[0] // tiles, size[1] // tiles), interpolation=3)
                writer.write(np.tile(tile, (tiles, tiles, 1)), index / 30)
        return path

    def repeated(self, clip: Path, seconds: int, rate: int) -> Path:
        """The clip's packets over and over, at another frame rate."""
        path = self.folder / "long.mp4"
        with av.open(str(clip)) as source, av.open(str(path), "w") as target:
            own = source.streams.video[0]
            stream, factor = target.add_stream_from_template(own), 30 // rate
            packets = [packet for packet in source.demux(own) if packet.size]
            lap = round(len(packets) / 30 / own.time_base)
            for turn in range(seconds * rate // len(packets)):
                for old in packets:
                    new = av.Packet(bytes(old))
                    new.pts, new.dts = (factor * (tick + turn * lap) for tick in (old.pts, old.dts))
                    new.stream, new.time_base = stream, own.time_base
                    new.is_keyframe = old.is_keyframe
                    target.mux(new)
        return path

    def plain(self, model: str) -> tuple[object, ...]:
        return "--model", model, "--checkpoint", self.weights[model]

    def track(self, source: Path, frames: int, *options: object) -> tuple[float, float]:
        """Frames a second, less the time of a run on one frame; and that time."""
        command = STEADYTRACK, "track", source, "--out", self.folder / "out", *options, "--end"
        if options[:4] not in self._exported:
            run(*command, 0.01)
            self._exported.add(options[:4])
        start_up = run(*command, 0.01)[0]
        return (frames - 1) / (run(*command, (frames - 0.5) / 30)[0] - start_up), start_up

    def stock(self, model: str, source: Path, frames: int) -> float:
        command = sys.executable, HERE / "stock.py", model, self.weights[model], source, frames
        return float(run(*command)[2].split()[-1])

    def test_loop(self, ours: bool, frames: int = 100) -> float:
        """Frames a second of the test loop by MMEngine's own timer, data loading included."""
        config = read_config("steadytrack_yolox-nano_night")
        dataset = config.test_dataloader.dataset
        dataset.update(data_root=str(SCENE), indices=frames)
        config.default_hooks.logger.interval, config.log_processor.window_size = frames, frames - 10
        checkpoint = self.checkpoint
        if not ours:
            config.model, config.test_cfg = stock_config("yolox-nano"), dict(type="TestLoop")
            config.pop("runner_type")
            resize = dict(type="Resize", scale=SIZE, keep_ratio=True)
            dataset.pipeline[:2] = dict(type="LoadImageFromFile"), resize
        work = self.folder / f"test-{ours}"
        Config(config.to_dict()).dump(path := self.folder / f"test-{ours}.py")
        package = "steadytrack" if ours else "mmdet"
        mim = STEADYTRACK.with_name("mim"), "test", package, path
        run(*mim, "--checkpoint", checkpoint, "--work-dir", work)
        return 1 / json.loads(max(work.glob("2*/2*.json")).read_text())["time"]


# What was measured, our figure, MMDetection's, and the unit.
Rows = Iterator[tuple[str, float, float | None, str]]


def nano(bench: Bench) -> Rows:
    model = bench.plain("yolox-nano")
    ours = bench.track(SCENE, 240, *model, QUIET)[0]
    yield "YOLOX-nano, 1080p frames", ours, bench.stock("yolox-nano", SCENE, 50), RATE
    for light, scene in (("night", SCENE), ("day", DAY)):
        clip = bench.video(light, 240, (1920, 1080), scene=scene)
        ours, stock = bench.track(clip, 240, *model, QUIET)[0], bench.stock("yolox-nano", clip, 50)
        yield f"YOLOX-nano, 1080p mp4 by {light}", ours, stock, RATE
        yield f"Writing 960x540 video by {light}", bench.track(clip, 240, *model)[0], None, RATE
        if light == "night":
            ours = bench.track(clip, 240, "--checkpoint", bench.checkpoint, QUIET)[0]
            yield "With appearance by night", ours, None, RATE


def small(bench: Bench) -> Rows:
    clip = bench.video("small", 40, (1920, 1080))
    ours = bench.track(clip, 40, *bench.plain("yolox-s"), QUIET)[0]
    yield "YOLOX-s, 1080p mp4", ours, bench.stock("yolox-s", clip, 18), RATE


def test(bench: Bench) -> Rows:
    yield "mim test", bench.test_loop(ours=True), bench.test_loop(ours=False), RATE


def sizes(bench: Bench) -> Rows:
    for name, size, tiles in (("480p", (854, 480), 1), ("4K", (3840, 2160), 1), ("crowd", SIZE, 3)):
        clip = bench.video(name, 90, size, tiles)
        ours = bench.track(clip, 90, *bench.plain("yolox-nano"), QUIET)[0]
        yield f"YOLOX-nano, {name} mp4", ours, bench.stock("yolox-nano", clip, 25), RATE


def length(bench: Bench) -> Rows:
    clip, options = bench.video("480p", 90, (854, 480)), (*bench.plain("yolox-nano"), QUIET)
    start_up = bench.track(clip, 30, *options)[1]
    yield "--help", min(run(STEADYTRACK, "--help")[0] for _ in range(3)), None, "s"
    yield "A repeated track of one frame", start_up, None, "s"
    long = bench.repeated(clip, 30 * 60, rate=10)
    command = STEADYTRACK, "track", long, "--out", bench.folder / "out", *options
    for minutes in (2, 30):
        seconds, memory, _ = run(*command, "--size", "256x160", "--end", 60 * minutes)
        yield f"{minutes} minutes of 480p", 600 * minutes / (seconds - start_up), None, RATE
        yield f"{minutes} minutes of 480p, peak memory", memory, None, "MB"


def main() -> None:
    groups = {group.__name__: group for group in (nano, small, test, sizes, length)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkpoint", type=Path, help="from crtrack_yolox-nano_night")
    parser.add_argument("--only", nargs="+", choices=groups, default=groups)
    args, path = parser.parse_args(), HERE.parent / "results" / "video_speed.csv"
    rows = {row[0]: row for row in csv.reader(path.read_text().splitlines())}
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder), args.checkpoint)
        for name, ours, stock, unit in (row for key in args.only for row in groups[key](bench)):
            peer, ratio = (f"{stock:.2f}", f"{ours / stock:.2f}") if stock else ("", "")
            rows[name] = [name, f"{ours:.2f}", peer, unit, ratio]
            print(*rows[name], sep="\t", flush=True)
            with path.open("w", newline="") as file:
                csv.writer(file, lineterminator="\n").writerows(rows.values())


if __name__ == "__main__":
    main()
