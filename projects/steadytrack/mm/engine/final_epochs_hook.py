"""YOLOX's last epochs: no mosaic, and an L1 loss."""

from collections.abc import Sequence

from mmdet.models import YOLOXHead
from mmdet.registry import HOOKS
from mmengine.hooks import Hook
from mmengine.runner import Runner


@HOOKS.register_module()
class YOLOXFinalEpochsHook(Hook):
    """MMDetection's `YOLOXModeSwitchHook` for any model with YOLOX heads, teachers included."""

    def __init__(
        self,
        num_last_epochs: int = 10,
        skip_type_keys: Sequence[str] = ("Mosaic", "RandomAffine", "MixUp"),
    ) -> None:
        self.num_last_epochs, self.skip_type_keys = num_last_epochs, skip_type_keys
        self._switched = False

    def before_train_epoch(self, runner: Runner) -> None:
        if self._switched or runner.epoch < runner.max_epochs - self.num_last_epochs:
            return
        self._switched = True
        runner.logger.info("Final epochs: mosaic and mixup are off, and the L1 loss is on")
        runner.train_dataloader.dataset.update_skip_type_keys(self.skip_type_keys)
        # Persistent workers hold their own copy of the dataset; this makes the loader start anew.
        runner.train_dataloader._iterator = None
        for part in runner.model.modules():
            if isinstance(part, YOLOXHead):
                part.use_l1 = True
