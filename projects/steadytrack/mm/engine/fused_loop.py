"""A test loop that runs the network as `steadytrack track` does."""

import copy
import tempfile
from pathlib import Path
from typing import Any

import torch
from mmdet.registry import LOOPS
from mmengine.device import get_device
from mmengine.runner import TestLoop

from steadytrack.mm.engine.model_card import info_of_config
from steadytrack.mm.engine.runner import unwrapped
from steadytrack.mm.inference.onnx_export import export_onnx, is_exportable
from steadytrack.mm.models.fusing import fuse
from steadytrack.runtimes.exports import ExportedDetector


@LOOPS.register_module()
class FusedTestLoop(TestLoop):
    """Tests a copy of the model whose BatchNorms are folded into its convolutions.

    Args:
        export_from: on a CPU, a YOLOX under our tracker runs in ONNX Runtime if the set has this
            many frames. For fewer, exporting takes longer than it saves.
    """

    def __init__(self, *args: Any, export_from: int = 100, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.export_from = export_from

    def run(self) -> dict:
        model = self.runner.model
        fused = fuse(copy.deepcopy(unwrapped(model)))
        with tempfile.TemporaryDirectory() as folder:
            if self._is_worth_exporting(fused):
                export_onnx(fused, info_of_config(self.runner.cfg), Path(folder))
                fused.networks = ExportedDetector(Path(folder), "cpu", torch.get_num_threads())
            self.runner.model = fused.to(memory_format=torch.channels_last)
            try:
                return super().run()
            finally:
                self.runner.model = model

    def _is_worth_exporting(self, model: Any) -> bool:
        is_long = len(self.dataloader.dataset) >= self.export_from
        return get_device() == "cpu" and is_long and is_exportable(model)
