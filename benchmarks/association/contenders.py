"""steadytrack and its peers behind one interface. Each peer runs at its own defaults."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from steadytrack import Tracker


@dataclass(frozen=True)
class Contender:
    """Only `update(*arguments(frame))` is timed, so inputs are in the contender's own format."""

    name: str
    new_update: Callable  # () -> the update method of a new tracker
    arguments: Callable  # Frame -> tuple
    read: Callable  # update's result -> ids, boxes
    is_slow: bool = False  # milliseconds a frame: timed on fewer frames, and not on large crowds


def ours(preset):
    return Contender(
        f"steadytrack {preset}",
        lambda: Tracker.from_preset(preset).update,
        lambda f: (f.boxes, f.scores, None, f.embeddings, f.motion, f.time),
        lambda tracks: (tracks.ids, tracks.boxes),
    )


def _trackforge(name, class_name, extras):
    import trackforge

    def arguments(frame):
        boxes = np.hstack([frame.boxes[:, :2], frame.boxes[:, 2:] - frame.boxes[:, :2]]).tolist()
        rows = [(box, score, 0) for box, score in zip(boxes, frame.scores.tolist(), strict=True)]
        embeddings = [] if frame.embeddings is None else frame.embeddings.tolist()
        return (rows, embeddings, frame.motion.ravel().tolist()) if extras else (rows,)

    def read(rows):
        boxes = np.reshape([row[1] for row in rows], (-1, 4))
        return [row[0] for row in rows], np.hstack([boxes[:, :2], boxes[:, :2] + boxes[:, 2:]])

    tracker_class = getattr(trackforge, class_name)
    return Contender(f"trackforge {name}", lambda: tracker_class().update, arguments, read)


def _trackers(name, class_name):
    import supervision
    import trackers

    def arguments(frame):
        classes = np.zeros(len(frame.scores), int)
        return (supervision.Detections(frame.boxes, confidence=frame.scores, class_id=classes),)

    def read(tracks):
        return tracks.tracker_id[tracks.tracker_id >= 0], tracks.xyxy[tracks.tracker_id >= 0]

    tracker_class = getattr(trackers, class_name)
    return Contender(f"trackers {name}", lambda: tracker_class().update, arguments, read, True)


def _boxmot(name, class_name, **options):
    import boxmot

    def arguments(frame):
        rows = np.column_stack([frame.boxes, frame.scores, 0 * frame.scores]).astype(np.float32)
        # It refuses flat boxes, which KITTI's detections have.
        return (rows[(rows[:, 2:4] > rows[:, :2]).all(axis=1)],)

    return Contender(
        f"boxmot {name}",
        lambda: getattr(boxmot, class_name)(**options).update,
        arguments,
        lambda rows: (rows[:, 4], rows[:, :4]),
        is_slow=True,
    )


def _mmdet(name, class_name):
    import torch
    from mmdet.registry import MODELS
    from mmdet.structures import DetDataSample
    from mmdet.utils import register_all_modules
    from mmengine.structures import InstanceData

    register_all_modules()
    # With this age, the class defaults are the values of MMDetection's MOT17 configs.
    config = {"type": class_name, "motion": {"type": "KalmanFilter"}, "num_frames_retain": 30}

    def arguments(frame):
        sample = DetDataSample(metainfo={"frame_id": frame.index})
        sample.pred_instances = InstanceData(
            bboxes=torch.tensor(frame.boxes).float(),
            scores=torch.tensor(frame.scores).float(),
            labels=torch.zeros(len(frame.scores), dtype=torch.long),
        )
        return (sample,)

    return Contender(
        f"mmdet {name}",
        lambda: MODELS.build(config).track,
        arguments,
        lambda tracks: (tracks.instances_id.numpy(), tracks.bboxes.numpy()),
        is_slow=True,
    )


_PEERS = (
    partial(_trackforge, "ByteTrack", "BYTETRACK", extras=False),
    partial(_trackforge, "OC-SORT", "OCSORT", extras=False),
    partial(_trackforge, "BoT-SORT", "BOTSORT", extras=True),
    partial(_trackforge, "TrackTrack", "TRACKTRACK", extras=True),
    partial(_trackers, "BoT-SORT", "BoTSORTTracker"),
    partial(_trackers, "C-BIoU", "CBIoUTracker"),
    partial(_boxmot, "BoT-SORT", "BotSort", use_cmc=False, use_embeddings=False),
    partial(_mmdet, "ByteTrack", "ByteTracker"),
    partial(_mmdet, "OC-SORT", "OCSORTTracker"),
)
# trackforge's Deep OC-SORT takes them too, but needs over ten times as long as these.
TAKE_EMBEDDINGS = ("trackforge BoT-SORT", "trackforge TrackTrack")


def peers(only_trackforge=False):
    return [make() for make in (_PEERS[:4] if only_trackforge else _PEERS)]
