"""Pictures of predictions, for `test --show` and `--show-dir`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from mmdet.engine.hooks import DetVisualizationHook
from mmdet.registry import HOOKS
from mmdet.structures import TrackDataSample
from mmengine.runner import Runner

from steadytrack.media.drawing import Annotator
from steadytrack.media.images import read_resized, write_image
from steadytrack.mm.models.samples import frame_tracks
from steadytrack.structures.frames import Frame


@HOOKS.register_module()
class PredictionVisualizationHook(DetVisualizationHook):
    """MMDetection's hook for detections, which draws tracks too, a folder for each video."""

    _annotator: Annotator

    def after_test_iter(
        self, runner: Runner, batch_idx: int, data_batch: dict, outputs: Sequence[Any]
    ) -> None:
        if not isinstance(outputs[0], TrackDataSample):
            super().after_test_iter(runner, batch_idx, data_batch, outputs)
        elif self.draw:
            for sample in outputs[0].video_data_samples:
                self._draw_tracks(runner, sample)

    def _draw_tracks(self, runner: Runner, sample: Any) -> None:
        found, path = frame_tracks(sample.to_dict()), Path(sample.img_path)
        if found.position == 0:
            self._annotator = Annotator(tuple(runner.test_dataloader.dataset.metainfo["classes"]))
        image, size = read_resized(path, None)
        frame = Frame(image, found.position, found.timestamp, size)
        picture = self._annotator.draw(frame, found.tracks)
        if self.test_out_dir is not None:
            write_image(Path(runner.log_dir, self.test_out_dir, path.parts[-3], path.name), picture)
        if self.show:
            self._visualizer.show(picture[..., ::-1], wait_time=self.wait_time)
