"""The scores as MMEngine metrics."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from mmdet.registry import METRICS
from mmengine.dist import broadcast_object_list, gather_object, is_main_process
from mmengine.evaluator import BaseMetric
from mmengine.logging import print_log

from steadytrack.evaluation.detection import detection_scores
from steadytrack.evaluation.summary import score_sequences
from steadytrack.formats.mot_files import write_table
from steadytrack.mm.datasets.public_sets import submission_names
from steadytrack.mm.models.samples import as_arrays, frame_tracks
from steadytrack.pipeline.history import online_table, refined_table
from steadytrack.structures.box_table import BoxTable
from steadytrack.structures.tracks import FrameTracks


class _FrameResult(NamedTuple):
    video: str
    labels: BoxTable | None
    found: FrameTracks


class _GatheringMetric(BaseMetric):
    """Gathers results of any length from the ranks, with no folder that nodes must share."""

    def evaluate(self, size: int) -> dict[str, float]:
        parts = gather_object(self.results)
        scores: list[dict[str, float]] = [{}]
        if is_main_process():
            computed = self.compute_metrics([result for part in parts for result in part])
            # MMEngine's JSON log writes an int as null.
            scores[0] = {f"{self.prefix}/{name}": float(value) for name, value in computed.items()}
        broadcast_object_list(scores)
        self.results.clear()
        return scores[0]


@METRICS.register_module()
class DetectionMetric(_GatheringMetric):
    """COCO's mAP and AR, overall and by size, in per cent. Samples must carry `instances`.

    If a sample carries `labelled_classes`, detections of other classes do not count in it.

    Args:
        classwise: add `CLASS/AP50` and `CLASS/mAP` for each class that has labels.
        source: score only the samples that carry this `source`.
    """

    default_prefix = "det"

    def __init__(self, classwise: bool = False, source: int | None = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.classwise, self.source = classwise, source

    def process(self, data_batch: Any, data_samples: Sequence[dict]) -> None:
        for frame in _frames(data_samples):
            if "instances" not in frame or "pred_instances" not in frame:
                continue
            if self.source is not None and frame["source"] != self.source:
                continue
            image = frame["img_id"]
            targets = [one for one in frame["instances"] if one["bbox_label"] >= 0]
            labels = BoxTable.of(
                frames=image,
                boxes=[one["bbox"] for one in targets],
                scores=[not one["ignore_flag"] for one in targets],
                classes=[one["bbox_label"] + 1 for one in targets],
            )
            boxes, scores, found = as_arrays(frame["pred_instances"], "bboxes", "scores", "labels")
            detections = BoxTable.of(image, -1, boxes, scores, found + 1)
            if "labelled_classes" in frame:
                detections = detections[np.isin(found, frame["labelled_classes"])]
            self.results.append((image, labels, detections))

    def compute_metrics(self, results: list[tuple[int, BoxTable, BoxTable]]) -> dict[str, float]:
        # DefaultSampler repeats images to even out the ranks.
        by_image = {image: (labels, found) for image, labels, found in results}
        if not by_image:
            return {}
        labels, found = map(BoxTable.concatenate, zip(*by_image.values(), strict=True))
        scores = detection_scores(labels, found)
        for number in np.unique(labels.classes[labels.scores != 0]) if self.classwise else ():
            name = (self.dataset_meta or {})["classes"][number - 1]
            own = detection_scores(labels[labels.classes == number], found[found.classes == number])
            scores |= {f"{name}/{measure}": own[measure] for measure in ("AP50", "mAP")}
        return scores


@METRICS.register_module()
class TrackingMetric(_GatheringMetric):
    """HOTA, DetA, AssA, MOTA, IDF1 and ID switches, online, over the videos that have labels.

    It takes `MOTVideoDataset` or MMDetection's `MOTChallengeDataset`.

    Args:
        out_dir: where to write a MOTChallenge file for each video, with frames numbered from 1
            within the split. `SteadyRunner` sets it to `tracks` in the work folder when testing.
        offline: also score, under `offline/`, and write the tracks as refined with later frames.
    """

    default_prefix = "track"

    def __init__(self, out_dir: str | None = None, offline: bool = False, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.out_dir, self.offline = out_dir, offline

    def process(self, data_batch: Any, data_samples: Sequence[dict]) -> None:
        for frame in _frames(data_samples):
            number = frame["frame_id"] + 1
            name = frame.get("video_name") or Path(frame["img_path"]).parents[1].name
            labels = _track_labels(frame["instances"], number) if "instances" in frame else None
            self.results.append(_FrameResult(name, labels, frame_tracks(frame)))

    def compute_metrics(self, results: list[_FrameResult]) -> dict[str, float]:
        videos = defaultdict(list)
        for result in sorted(results, key=lambda result: result.video):
            videos[result.video].append(result)
        histories = {name: [f.found for f in frames] for name, frames in videos.items()}
        labels = {
            name: BoxTable.concatenate(f.labels for f in frames if f.labels is not None)
            for name, frames in videos.items()
        }
        labels = {name: table for name, table in labels.items() if len(table)}
        scores = self._report(labels, {n: online_table(h) for n, h in histories.items()}, "")
        if self.offline:
            refined = {name: refined_table(history) for name, history in histories.items()}
            scores |= self._report(labels, refined, "offline/")
        return scores

    def _report(
        self, labels: dict[str, BoxTable], tracks: dict[str, BoxTable], group: str
    ) -> dict[str, float]:
        if self.out_dir is not None:
            for name, table in tracks.items():
                for copy in [name] if name in labels else submission_names(name):
                    write_table(Path(self.out_dir, group, f"{copy}.txt"), table)
            print_log(f"Tracks are in {Path(self.out_dir, group)}", "current")
        if not labels:
            return {}
        class_names = (self.dataset_meta or {}).get("classes", ("person",))
        if "person_on_vehicle" in class_names:  # MMDetection lists MOTChallenge's distractors too.
            class_names = ("person",)
        summary = score_sequences(labels, tracks, dict(enumerate(class_names, start=1)))
        print_log(f"{'Offline' if group else 'Online'} scores\n{summary.as_text()}", "current")
        return {f"{group}{name}": value for name, value in summary.combined.items()}


def _frames(data_samples: Sequence[dict]) -> Iterator[dict]:
    for sample in data_samples:
        if "video_data_samples" in sample:
            yield from (frame.to_dict() for frame in sample["video_data_samples"])
        else:
            yield sample


def _track_labels(instances: list[dict], frame: int) -> BoxTable:
    return BoxTable.of(
        frames=frame,
        ids=[one["instance_id"] for one in instances],
        boxes=[one["bbox"] for one in instances],
        scores=[one.get("mot_conf", 1) for one in instances],
        classes=[one["category_id"] for one in instances],
    )
