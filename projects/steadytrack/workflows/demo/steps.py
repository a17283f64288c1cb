"""Generate, train, track and score."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from mmdet.registry import RUNNERS
from mmengine.hooks import Hook
from mmengine.logging import MMLogger

from steadytrack.evaluation.summary import Summary, score_sequences
from steadytrack.formats.mot_files import read_results, write_table
from steadytrack.media.images import write_image
from steadytrack.media.video import Video
from steadytrack.mm.engine.checkpoints import latest_checkpoint
from steadytrack.mm.engine.configs import read_config
from steadytrack.outputs.writer import default_options
from steadytrack.pipeline.video_tracker import VideoTracker
from steadytrack.system.claims import Claim
from steadytrack.system.progress import progress_bar, with_progress
from steadytrack.workflows.demo.street import Street
from steadytrack.workflows.track.job import TrackingJob, wanted_writers

CLIP = "night_street"

_LABELLED_SEEDS, _UNLABELLED_SEEDS, _CLIP_SEED = range(20), range(20, 26), 100


def run_demo(out: Path) -> Summary:
    """The online scores of a model trained here, on a street that training never saw."""
    suffixes = [
        ".jpg",
        *(s for writer in wanted_writers(default_options()) for s in writer.suffixes),
    ]
    names = ["generated", "training", *(CLIP + suffix for suffix in suffixes)]
    with Claim(out, "demo", names, source="demo") as claim:
        claim.begin()
        generate(out / "generated")
        checkpoint = train(out / "generated", out / "training")
        return track_and_score(out / "generated", checkpoint, out)


def generate(folder: Path) -> None:
    """Labelled sequences, unlabelled videos, and a clip of a street that is in neither."""
    for seed in with_progress((*_LABELLED_SEEDS, *_UNLABELLED_SEEDS), "Generating streets", 26):
        if seed in _LABELLED_SEEDS:
            Street(seed).write_sequence(folder / "labelled" / f"street{seed}", 9, frame_rate=2)
        else:
            Street(seed).write_video(folder / "unlabelled" / f"street{seed}.mp4", 10, frame_rate=2)
    labels = Street(_CLIP_SEED).write_video(folder / f"{CLIP}.mp4", 200, frame_rate=25)
    write_table(folder / f"{CLIP}_labels.txt", labels)


def train(data: Path, work_dir: Path) -> Path:
    """Both phases from random weights, then the embedder. Returns the last checkpoint."""
    labelled = {"train_dataloader.dataset.sources.0.data_root": str(data / "labelled")}
    development = {"val_dataloader.dataset.data_root": str(data / "labelled")}
    unlabelled = {"train_dataloader.dataset.sources.1.data_root": str(data / "unlabelled")}
    supervised = _train("demo_supervised", "Learning labels", work_dir, labelled | development)
    options = labelled | development | unlabelled | {"load_from": str(supervised)}
    semi = _train("demo_semi_supervised", "Learning unlabelled video", work_dir, options)
    options = labelled | {"load_from": str(semi.with_name("best.pth"))}
    return _train("demo_crtrack", "Learning appearance", work_dir, options)


def track_and_score(data: Path, checkpoint: Path, out: Path) -> Summary:
    """Writes the clip's tracks, a video of them and one frame of that video to `out`."""
    job = TrackingJob(out, VideoTracker(checkpoint=checkpoint, runtime="torch"))
    list(job.run(Video(data / f"{CLIP}.mp4")))
    still = next(Video(out / f"{CLIP}.mp4").frames(start=4))
    write_image(out / f"{CLIP}.jpg", still.image, jpeg_quality=85)
    labels, tracks = read_results(data / f"{CLIP}_labels.txt"), read_results(out / f"{CLIP}.txt")
    return score_sequences({CLIP: labels}, {CLIP: tracks})


class _AfterEachStep(Hook):
    def __init__(self, call: Callable[[], None]) -> None:
        self._call = call

    def after_train_iter(self, *args: Any, **kwargs: Any) -> None:
        self._call()


def _train(name: str, label: str, work_dir: Path, options: dict[str, str]) -> Path:
    MMLogger.get_current_instance().setLevel("ERROR")
    config = read_config(name)
    config.visualizer.name = name
    config.merge_from_dict({**options, "work_dir": str(work_dir / name), "log_level": "ERROR"})
    runner = RUNNERS.build(config)
    with progress_bar(label, runner.max_iters) as advance:
        runner.register_hook(_AfterEachStep(advance))
        runner.train()
    checkpoint = latest_checkpoint(config.work_dir)
    assert checkpoint is not None
    return checkpoint
