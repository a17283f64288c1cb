"""An optimiser's groups for a YOLOX that has to learn new classes."""

from mmdet.registry import OPTIM_WRAPPER_CONSTRUCTORS, OPTIM_WRAPPERS, OPTIMIZERS
from mmengine.optim import DefaultOptimWrapperConstructor, OptimWrapper
from torch import nn


@OPTIM_WRAPPER_CONSTRUCTORS.register_module()
class NewClassesConstructor(DefaultOptimWrapperConstructor):
    """The last layers of the class branch learn `paramwise_cfg["class_lr_mult"]` times as fast.

    A new class's row has far to go, while the rest of the network should stay near its start.
    MMEngine's `custom_keys` would make a group of each parameter, which slows every step.
    """

    def __call__(self, model: nn.Module) -> OptimWrapper:
        named = list(model.named_parameters())
        rows = [parameter for name, parameter in named if "conv_cls" in name]
        rest = [parameter for name, parameter in named if "conv_cls" not in name]
        rate = self.base_lr * self.paramwise_cfg["class_lr_mult"]
        groups = [dict(params=rest), dict(params=rows, lr=rate)]
        optimizer = OPTIMIZERS.build(self.optimizer_cfg, default_args=dict(params=groups))
        return OPTIM_WRAPPERS.build(self.optim_wrapper_cfg, default_args=dict(optimizer=optimizer))
