"""What `SteadyRunner` does to each checkpoint that it writes or resumes from."""

import numpy as np
from mmengine.hooks import Hook
from mmengine.runner import EpochBasedTrainLoop, Runner
from mmengine.utils import apply_to

from steadytrack.errors import InputError
from steadytrack.mm.engine.model_card import as_meta, info_of_config

# MMEngine's records of the config's text, and of where it saved the last and the best checkpoints.
_LOCAL_RECORDS = "cfg", "last_ckpt", "best_ckpt"


class PlainCheckpointHook(Hook):
    """Adds the model's description, and leaves only plain data that names no local path."""

    priority = "LOWEST"

    def before_save_checkpoint(self, runner: Runner, checkpoint: dict) -> None:
        hub = checkpoint["message_hub"]
        hub["log_scalars"] = {}
        hub["runtime_info"] = _without_local_records(hub["runtime_info"])
        checkpoint["meta"] = _without_local_records(checkpoint["meta"])
        checkpoint["meta"].update(as_meta(info_of_config(runner.cfg)))
        for key in checkpoint.keys() & {"meta", "message_hub", "optimizer", "param_schedulers"}:
            checkpoint[key] = apply_to(
                checkpoint[key], lambda value: isinstance(value, np.generic), np.generic.item
            )


def _without_local_records(records: dict) -> dict:
    return {key: value for key, value in records.items() if not key.startswith(_LOCAL_RECORDS)}


def require_resumable(runner: Runner, checkpoint: dict, name: str) -> None:
    """Refuse a checkpoint whose count of steps would mean another place in this run's schedule."""
    if "message_hub" not in checkpoint:
        raise InputError(f"{name} holds only weights, so training cannot resume from it")
    earlier = checkpoint["message_hub"].get("runtime_info", {})
    if not isinstance(runner.train_loop, EpochBasedTrainLoop) or not earlier.get("max_epochs"):
        return
    before, now = earlier["max_iters"] // earlier["max_epochs"], len(runner.train_dataloader)
    if before != now:
        raise InputError(
            f"{name} was trained with {before} steps an epoch, and this run has {now}. Resume with "
            "the same data and the same batch size times ranks, or start anew from its weights "
            "with --cfg-options load_from=CHECKPOINT"
        )
