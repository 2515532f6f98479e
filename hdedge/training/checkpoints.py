"""Saving a run's progress, and taking it up again."""

import hashlib
from dataclasses import replace
from pathlib import Path

import numpy as np
import safetensors.torch
import torch
from torch import nn

from hdedge.data.dataset import Dataset
from hdedge.errors import InputError
from hdedge.storage import write_atomically
from hdedge.training.hardware import from_first_process, rank_and_size
from hdedge.training.inputs import Inputs
from hdedge.training.options import Options


def checkpoint_path(inputs: Inputs, dataset: Dataset, options: Options, run: object) -> Path | None:
    """Named after all that a run depends on, so that no other run can resume from it."""
    if options.checkpoint is None:
        return None
    settings = replace(options, device="auto", checkpoint=None, progress=False)
    digest = hashlib.sha256(repr((settings, run)).encode())
    for rows in (inputs.rows, inputs.vectors, dataset.labels, dataset.unknown):
        if rows is not None:
            for array in [rows] if isinstance(rows, np.ndarray) else [rows.indptr, rows.indices, rows.data]:
                digest.update(np.ascontiguousarray(array).data)
    options.checkpoint.mkdir(parents=True, exist_ok=True)
    return options.checkpoint / f"{digest.hexdigest()[:16]}.safetensors"


def save(path: Path, student: nn.Module, optimizer: torch.optim.Optimizer, steps: int) -> None:
    tensors = {f"student/{name}": tensor for name, tensor in student.state_dict().items()}
    for index, state in optimizer.state_dict()["state"].items():
        tensors |= {f"{index}/{name}": tensor for name, tensor in state.items()}
    tensors = {name: tensor.contiguous() for name, tensor in tensors.items()}
    write_atomically(path, safetensors.torch.save({"steps/done": torch.tensor(steps), **tensors}))


def resume(path: Path, student: nn.Module, optimizer: torch.optim.Optimizer) -> int:
    """The steps that are already done. The first process reads for all, so no shared disk is needed."""
    content = from_first_process(path.read_bytes() if rank_and_size()[0] == 0 and path.exists() else None)
    if content is None:
        return 0
    parts: dict[str, dict[str, torch.Tensor]] = {}
    try:
        for key, tensor in safetensors.torch.load(content).items():
            part, name = key.split("/")
            parts.setdefault(part, {})[name] = tensor
        student.load_state_dict(parts.pop("student"))
        steps = int(parts.pop("steps")["done"])
    except (safetensors.SafetensorError, KeyError, RuntimeError, ValueError):
        raise InputError(f"{path}: the checkpoint is damaged; remove it to start this run again") from None
    state = {int(index): moments for index, moments in parts.items()}
    optimizer.load_state_dict({**optimizer.state_dict(), "state": state})
    # Fused Adam walks through memory, so a moment must be laid out as its parameter is.
    for parameter, moments in optimizer.state.items():
        for name in ("exp_avg", "exp_avg_sq"):
            moments[name] = torch.empty_like(parameter).copy_(moments[name])
    return steps
