"""MMEngine's launchers select a CUDA device whatever the back end; this starts gloo without one."""

import atexit
import gc
import os
import subprocess
from datetime import timedelta

import torch.distributed

from steadytrack.errors import InputError


def init_on_cpus(launcher: str, dist_cfg: dict) -> None:
    if launcher == "slurm":
        _export_slurm_layout(dist_cfg.get("port"))
    elif launcher != "pytorch":
        raise InputError(f"without a GPU the launcher must be pytorch or slurm, not {launcher}")
    torch.distributed.init_process_group("gloo", timeout=timedelta(seconds=dist_cfg["timeout"]))
    atexit.register(_leave_group)


def _leave_group() -> None:
    """Join gloo's threads while the interpreter still runs.

    One of them may be waiting for the GIL, to free the last tensors that it sent, and Python ends
    such a thread in a way that aborts the process. Only the group's destructor joins them, so it
    must lose its last owner here. The model's wrapper is one, and it lies in a reference cycle.
    """
    gc.unfreeze()  # Garbage that `import_for_good` froze can hold the command's own variables.
    gc.collect()
    if torch.distributed.is_initialized():
        torch.distributed.destroy_process_group()


def _export_slurm_layout(port: int | None) -> None:
    environ = os.environ
    environ["RANK"], environ["WORLD_SIZE"] = environ["SLURM_PROCID"], environ["SLURM_NTASKS"]
    environ["LOCAL_RANK"] = environ["SLURM_LOCALID"]
    environ["MASTER_PORT"] = str(port or environ.get("MASTER_PORT", 29500))
    if "MASTER_ADDR" not in environ:
        command = ["scontrol", "show", "hostnames", environ["SLURM_NODELIST"]]
        environ["MASTER_ADDR"] = subprocess.check_output(command, text=True).split()[0]
