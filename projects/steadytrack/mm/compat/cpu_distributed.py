"""MMEngine's launchers select a CUDA device whatever the back end; this starts gloo without one."""

import atexit
import os
import subprocess
import time
from datetime import timedelta

import torch.distributed

from steadytrack.errors import InputError


def init_on_cpus(launcher: str, dist_cfg: dict) -> None:
    if launcher == "slurm":
        _export_slurm_layout(dist_cfg.get("port"))
    elif launcher != "pytorch":
        raise InputError(f"without a GPU the launcher must be pytorch or slurm, not {launcher}")
    timeout = timedelta(seconds=dist_cfg.get("timeout", 1800))
    torch.distributed.init_process_group("gloo", timeout=timeout)
    atexit.register(_leave_group)


def _leave_group() -> None:
    # A gloo thread needs the GIL to free the last tensors that it sent. If it asks for it once the
    # interpreter is ending, a finished job aborts. There is no way to join it, so it gets a moment.
    time.sleep(0.5)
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
