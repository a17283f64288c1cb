"""Between MMDetection's data samples and the tracker's arrays."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from mmengine.structures import InstanceData

from steadytrack.structures.frames import DEFAULT_FRAME_RATE
from steadytrack.structures.tracks import FrameTracks, Tracks


def as_arrays(instances: Any, *names: str) -> list[np.ndarray]:
    """Fields of an `InstanceData`, or of its dict, on the CPU."""
    tensors = (instances.get(name).detach().cpu() for name in names)
    return [(t.double() if t.is_floating_point() else t).numpy() for t in tensors]


def track_instances(tracks: Tracks, device: torch.device) -> InstanceData:
    """The `pred_track_instances` of a frame."""
    return InstanceData(
        bboxes=torch.tensor(tracks.boxes, dtype=torch.float32, device=device),
        scores=torch.tensor(tracks.scores, dtype=torch.float32, device=device),
        labels=torch.tensor(tracks.labels, device=device),
        instances_id=torch.tensor(tracks.ids, device=device),
        detection_index=torch.tensor(tracks.detection_index, device=device),
    )


def frame_tracks(frame: Mapping[str, Any]) -> FrameTracks:
    """The tracks in a frame's data sample, given as a dict, whichever tracker made them."""
    instances = frame["pred_track_instances"]
    ids, boxes, scores, labels = as_arrays(instances, "instances_id", "bboxes", "scores", "labels")
    sources = np.zeros(len(ids), np.int64)
    if "detection_index" in instances:
        (sources,) = as_arrays(instances, "detection_index")
    return FrameTracks(
        frame["frame_id"],
        frame.get("timestamp", frame["frame_id"] / DEFAULT_FRAME_RATE),
        Tracks(ids.astype(np.int64), boxes, scores, labels.astype(np.int64), sources),
        frame.get("camera_motion"),
    )
