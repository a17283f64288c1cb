"""Fitting the tracker's settings to labelled sequences."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import optuna

from steadytrack.association import Settings
from steadytrack.errors import InputError
from steadytrack.evaluation.summary import PEOPLE, score_sequences
from steadytrack.formats.finding import find_sequences
from steadytrack.formats.mot_files import read_camera_motion, read_detections
from steadytrack.formats.sequences import DEFAULT_CLASSES, MOTSequence
from steadytrack.pipeline.stored import track_detections
from steadytrack.structures.box_table import BoxTable

# A trial multiplies each of these by a factor between 1 / spread and spread. Settings that are
# off stay off. The space is small on purpose: a few sequences cannot support more.
_SPREADS = {"birth_score": 1.5, "max_age": 2.5, "position_noise": 3.0, "velocity_noise": 3.0}
_JOINT_SPREADS = {
    "score_weight": 2.0,
    "score_change_weight": 2.0,
    "depth_weight": 2.0,
    "search_margin": 2.0,
    "search_age": 2.5,
    "min_evidence": 3.0,
    "occluded_spread": 2.0,
}
_ROUND_SPREADS = {"high_score": 2.0, "min_score": 2.0, "min_iou": 2.0}


@dataclass(frozen=True)
class Clip:
    """Labels and detections that number their frames alike."""

    name: str
    labels: BoxTable
    detections: BoxTable
    camera_motion: Mapping[int, np.ndarray]
    frame_rate: float

    def between(self, first: int, stop: int) -> "Clip":
        labels, detections = (
            table[(table.frames >= first) & (table.frames < stop)]
            for table in (self.labels, self.detections)
        )
        return replace(self, labels=labels, detections=detections)


def load_clips(
    labels_root: Path,
    detections_folder: Path | None = None,
    class_names: Sequence[str] = DEFAULT_CLASSES,
) -> list[Clip]:
    """The sequences under `labels_root`, with their own detections or those in a folder.

    The folder holds `<name>.det.txt` (or `<name>.txt`), and perhaps `<name>.camera_motion.txt`.
    Detections of classes beyond `class_names` are left out.
    """
    sequences = find_sequences(labels_root, class_names=class_names)
    return [_load_clip(sequence, detections_folder, len(class_names)) for sequence in sequences]


def _load_clip(sequence: MOTSequence, folder: Path | None, class_count: int) -> Clip:
    paths, motion_paths = [sequence.detections_path], [sequence.camera_motion_path]
    if folder:
        paths = [folder / f"{sequence.name}{suffix}" for suffix in (".det.txt", ".txt")]
        motion_paths.insert(0, folder / f"{sequence.name}.camera_motion.txt")
    path = next(filter(Path.is_file, paths), None)
    if path is None:
        raise InputError(f"{paths[0]}: no such file; `track --save-detections` writes one")
    if not len(sequence.labels):
        raise InputError(f"{sequence.labels_path}: no labels")
    detections, numbers = read_detections(path), sequence.frame_numbers
    detections = detections[detections.classes <= class_count]
    if not len(detections):
        raise InputError(f"{path}: no detections of a class from 1 to {class_count}")
    motion_path = next(filter(Path.is_file, motion_paths), None)
    motion = read_camera_motion(motion_path) if motion_path else {}

    # `track` counts frames from 1, whatever the labels do.
    shift = sequence.first_number - 1 if path.name.endswith(".det.txt") else 0
    detections = replace(detections, frames=detections.frames + shift)
    motion = {frame + shift: value for frame, value in motion.items()}
    clip = Clip(sequence.name, sequence.labels, detections, motion, sequence.frame_rate)
    labelled = clip.between(numbers.start, numbers.stop)
    if len(labelled.detections) < (1 if sequence.is_excerpt else 0.9 * len(detections)):
        raise InputError(
            f"{path}: frames {detections.frames[0]} to {detections.frames[-1]}, but the labels"
            f" number the sequence from {numbers[0]} to {numbers[-1]}"
        )
    return labelled


def hold_out(clips: Sequence[Clip]) -> tuple[list[Clip], list[Clip]]:
    """Clips to fit on and to judge on: every third sequence, or of fewer, each one's last third."""
    if len(clips) >= 3:
        return [clip for index, clip in enumerate(clips) if index % 3 != 2], list(clips[2::3])
    fitted, held = [], []
    for clip in clips:
        first, stop = int(clip.labels.frames[0]), int(clip.labels.frames[-1]) + 1
        cut = stop - (stop - first) // 3
        if cut == stop:
            raise InputError(f"{clip.name}: too few labelled frames to hold any out")
        fitted.append(clip.between(first, cut))
        held.append(replace(clip.between(cut, stop), name=f"{clip.name} from frame {cut}"))
    return fitted, held


def score_clips(
    clips: Sequence[Clip], settings: Settings, offline: bool = False
) -> dict[str, float]:
    """HOTA and the other scores, pooled over the clips and over the classes that were detected."""
    results = {
        clip.name: track_detections(
            clip.detections,
            settings,
            camera_motion=clip.camera_motion,
            frame_rate=clip.frame_rate,
            offline=offline,
        )
        for clip in clips
    }
    classes = {int(number) for clip in clips for number in np.unique(clip.detections.classes)}
    names = {number: str(number) for number in sorted(classes)} or PEOPLE
    return score_sequences({clip.name: clip.labels for clip in clips}, results, names).combined


def fit_settings(
    clips: Sequence[Clip],
    start: Settings,
    trials: int = 200,
    seed: int = 0,
    on_trial: Callable[[], object] = lambda: None,
) -> Settings:
    """The settings of the best HOTA in `trials` trials. The first trial is `start` itself."""
    spreads = _SPREADS | (_JOINT_SPREADS if start.joint_matching else _ROUND_SPREADS)

    def settings_of(factors: Mapping[str, float]) -> Settings:
        values = {}
        for name in spreads:
            limit = 1.0 if name.endswith(("_score", "_iou")) else 1e9
            values[name] = np.minimum(np.multiply(getattr(start, name), factors[name]), limit)
        return replace(start, **values)

    def objective(trial: optuna.Trial) -> float:
        factors = {n: trial.suggest_float(n, 1 / s, s, log=True) for n, s in spreads.items()}
        on_trial()
        return score_clips(clips, settings_of(factors))["HOTA"]

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=seed))
    study.enqueue_trial(dict.fromkeys(spreads, 1.0))
    study.optimize(objective, n_trials=trials)
    return settings_of(study.best_params)
