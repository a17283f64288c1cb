"""Checkpoints for `track`: weights and what they are for, with nothing of the run or machine."""

import io
from collections.abc import Mapping
from pathlib import Path

import torch

from steadytrack.mm.engine.model_card import as_meta
from steadytrack.structures.model_info import ModelInfo
from steadytrack.system.files import replacing


def as_checkpoint(weights: Mapping[str, torch.Tensor], info: ModelInfo) -> dict:
    on_cpu = {name: value.cpu().contiguous() for name, value in weights.items()}
    meta = dict(dataset_meta={"classes": info.classes}) | as_meta(info)
    return dict(state_dict=on_cpu, meta=meta)


def write_checkpoint(path: Path, checkpoint: dict) -> None:
    # In memory first: on a full disk, torch's own writer raises an error that names no cause.
    torch.save(checkpoint, buffer := io.BytesIO())
    with replacing(path) as scratch:
        scratch.write_bytes(buffer.getvalue())


def write_model(path: Path, weights: Mapping[str, torch.Tensor], info: ModelInfo) -> None:
    write_checkpoint(path, as_checkpoint(weights, info))
