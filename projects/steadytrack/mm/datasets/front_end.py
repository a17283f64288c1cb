"""The front end as a pipeline step."""

from typing import Any

from mmcv.transforms import BaseTransform
from mmdet.registry import TRANSFORMS

from steadytrack.errors import InputError
from steadytrack.lowlight.front_end import FrontEnd, Overrides
from steadytrack.mm.datasets.transforms import resized_fields
from steadytrack.structures.frames import Frame


@TRANSFORMS.register_module()
class LowLightFrontEnd(BaseTransform):
    """What `steadytrack track` does to each frame, before any MMDetection detector or tracker.

    Args:
        stills: take each image alone and keep its size, as training and its teacher need.
            Otherwise frames must come in order, with `frame_id` 0 starting a video.
        **overrides: any of `gain`, `white_balance`, `temporal`, `smoothing` and `scale`.
    """

    def __init__(self, stills: bool = False, **overrides: Any) -> None:
        if "hindsight" in overrides:
            raise InputError("a pipeline sees one frame at a time, so it cannot have hindsight")
        self.stills = stills
        fixed = dict(temporal=False, scale=1.0) if stills else {}
        self._front_end = FrontEnd(Overrides.of(overrides | fixed))
        self._next_frame = 0

    def transform(self, results: dict) -> dict:
        position = 0 if self.stills else results.get("frame_id", -1)
        if position == 0:
            self._front_end.reset()
        elif position != self._next_frame:
            raise InputError(
                "LowLightFrontEnd needs each video's frames in order: use WholeVideoSampler and "
                "at most one worker, or stills=True"
            )
        self._next_frame = position + 1
        height, width = results.get("ori_shape", results["img"].shape)[:2]
        frame = Frame(results["img"], position, results.get("timestamp", 0.0), (width, height))
        image = self._front_end.enhance(frame).frame.image
        return results | ({"img": image} if self.stills else resized_fields(image, (width, height)))
