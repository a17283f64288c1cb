"""One run of `steadytrack finetune`: set the recipe up, train, and keep the best weights."""

import json
import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from pathlib import Path
from typing import NamedTuple

from mmengine.config import Config

import steadytrack.components  # noqa: F401
from steadytrack.formats.labelled.selection import HELD_OUT, select
from steadytrack.media.frames import Source
from steadytrack.mm.engine.checkpoints import read_checkpoint
from steadytrack.mm.engine.configs import read_config
from steadytrack.mm.engine.model_card import info_of_config
from steadytrack.mm.engine.model_files import write_model
from steadytrack.structures.model_info import ModelInfo
from steadytrack.system.claims import digest
from steadytrack.system.files import content_hash, replacing
from steadytrack.workflows.finetune import figures, training
from steadytrack.workflows.finetune.config import limit_scoring, recipe_config, write_config
from steadytrack.workflows.finetune.data import Data
from steadytrack.workflows.finetune.detectors import StartingDetector, open_detector
from steadytrack.workflows.finetune.pacing import Budget
from steadytrack.workflows.finetune.runs import CONFIG, MODEL, PLOT, SCORES, SHEET, Run
from steadytrack.workflows.finetune.scores import OVERALL, ClassScore, class_scores
from steadytrack.workflows.finetune.unlabelled import with_unlabelled

FORMAT_VERSION = 1

_SCORED_A_MINUTE, _LEAST_SCORED = 40, 50  # pictures: over all sets, and of each
# Points of mAP. The recipe gives up a little on the labelled pictures for darker ones.
_TOLERANCE = 2.0
_TEACHER = "teacher."


class Kept(Enum):
    """Whose weights are in model.pth."""

    TRAINED = auto()
    STARTING = auto()
    EARLIER = auto()


class Outcome(NamedTuple):
    """`trained` is the file with this run's own weights, whichever were `kept`."""

    steps: int
    pictures: int
    scores: list[ClassScore]
    kept: Kept
    trained: Path


@dataclass(frozen=True)
class FineTuning:
    """What to learn from, what to start from, and where to write. The caller has claimed `out`."""

    data: Data
    out: Path
    model: str | None = None
    checkpoint: str | None = None
    unlabelled: Sequence[Source] = ()

    def run(self, budget: Budget) -> Outcome:
        start = open_detector(self.model, self.checkpoint, self.data.classes, self.data.training)
        print(f"Starting from {start.checkpoint}", file=sys.stderr)
        for name, lookalike in start.new_classes.items():
            origin = f"as the model's {lookalike}" if lookalike else "afresh"
            print(f"  {name} is new, and starts {origin}", file=sys.stderr)
        run = self._prepared_run(start, budget)
        config = read_config(run.folder / CONFIG)
        config.load_from = str(run.start.absolute())
        runner = training.quiet_runner(config, run.work_dir)
        data = self.data
        figures.write_sheet(self.out / SHEET, data.training, runner.train_dataloader, data.classes)
        print(f"Check the boxes in {self.out / SHEET}", file=sys.stderr)

        earlier = self.out / MODEL
        rival = open_detector(None, str(earlier), data.classes).module if earlier.exists() else None
        try:
            record = training.train(runner, budget, rival)
        except KeyboardInterrupt:
            print("Stopped. The same command goes on from here.", file=sys.stderr)
            raise
        outcome = self._write_results(
            run, config, record, _choose(record, start, rival is not None)
        )
        if outcome.kept is not Kept.EARLIER:
            run.publish(outcome.trained if outcome.kept is Kept.TRAINED else run.start, self.out)
        run.finish()
        (run.work_dir / training.CHECKPOINT).unlink()
        return outcome

    def configure(self, start: StartingDetector) -> Config:
        """All of the run's config but `load_from` and the number of steps."""
        config = recipe_config(self.data, start.info, bool(start.new_classes))
        return with_unlabelled(config, self.unlabelled) if self.unlabelled else config

    def _prepared_run(self, start: StartingDetector, budget: Budget) -> Run:
        """The stopped run of this job, or a new one with its starting weights and its config."""
        config = self.configure(start)
        made_from = [
            self.data.fingerprint(),
            content_hash(start.checkpoint),
            config.to_dict()["model"],
            *(source.identity for source in self.unlabelled),
        ]
        fingerprint = digest([FORMAT_VERSION, *made_from])
        if run := Run.unfinished(self.out, fingerprint):
            return run
        run = Run.new(self.out)
        write_model(run.start, start.module.state_dict(), _detector_info(config))
        if self.data.validation[0].split == HELD_OUT:
            each = round(_SCORED_A_MINUTE * budget.seconds / 60 / len(self.data.validation))
            limit_scoring(config, max(each, _LEAST_SCORED))
        write_config(config, run.folder / CONFIG)
        run.begin(fingerprint)
        return run

    def _write_results(
        self, run: Run, config: Config, record: training.Record, kept: Kept
    ) -> Outcome:
        weights = read_checkpoint(run.work_dir / training.CHECKPOINT)["state_dict"]
        if self.unlabelled:
            weights = {
                name.removeprefix(_TEACHER): value
                for name, value in weights.items()
                if name.startswith(_TEACHER)
            }
        write_model(run.folder / MODEL, weights, _detector_info(config))
        config.train_cfg.max_iters = steps = len(record.losses)
        write_config(config, run.folder / CONFIG)

        most = config.val_dataloader.dataset.get("max_pictures")
        scored = [
            portion._replace(pictures=select(portion.found, portion.split, most=most))
            for portion in self.data.validation
        ]
        pictures = sum(len(portion.pictures) for portion in scored)
        scores = class_scores(self.data, scored, record.before, record.after)
        figures.write_plot(run.folder / PLOT, record.losses, record.pseudo_boxes, scores)
        report = dict(
            version=FORMAT_VERSION,
            steps=steps,
            pictures=pictures,
            kept=kept.name.lower(),
            classes=[row._asdict() for row in scores],
        )
        with replacing(run.folder / SCORES) as scratch:
            scratch.write_text(json.dumps(report, indent=2))
        return Outcome(steps, pictures, scores, kept, run.folder / MODEL)


def _detector_info(config: Config) -> ModelInfo:
    """Of the bare detector, also where the config has it as a teacher and a student."""
    info = info_of_config(config)
    return replace(info, config=info.config.get("detector", info.config))


def _choose(record: training.Record, start: StartingDetector, has_earlier: bool) -> Kept:
    before, rival, after = (
        m.get(OVERALL, 0.0) for m in (record.before, record.rival, record.after)
    )
    did_harm = after < before - _TOLERANCE and not start.new_classes
    if has_earlier and rival > (before if did_harm else after):
        return Kept.EARLIER
    return Kept.STARTING if did_harm else Kept.TRAINED
