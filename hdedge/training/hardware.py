"""Where training runs: the device, its fast number format, and the other processes under torchrun."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import torch
from torch import Tensor, distributed

from hdedge.errors import InputError

_WORTH_CASTING = 2**24


@contextmanager
def training_device(name: str) -> Iterator[torch.device]:
    """This process's device. Under torchrun, the process is in the group for as long as it holds it."""
    if name == "cuda" and not torch.cuda.is_available():
        raise InputError("the device is cuda, but torch finds no CUDA device here")
    device = torch.device("cpu")
    if name != "cpu" and torch.cuda.is_available():
        device = torch.device("cuda", int(os.environ.get("LOCAL_RANK", torch.cuda.current_device())))
        torch.cuda.set_device(device)
    joins = distributed.is_available() and distributed.is_torchelastic_launched() and not is_distributed()
    if joins:
        distributed.init_process_group("nccl" if device.type == "cuda" else "gloo")
    try:
        yield device
    finally:
        if joins:
            distributed.destroy_process_group()


def is_distributed() -> bool:
    return distributed.is_available() and distributed.is_initialized()


def rank_and_size() -> tuple[int, int]:
    return (distributed.get_rank(), distributed.get_world_size()) if is_distributed() else (0, 1)


def averaged(values: Tensor) -> Tensor:
    """Over the processes, in place."""
    if is_distributed():
        distributed.all_reduce(values.div_(distributed.get_world_size()))
    return values


def from_first_process(value: bytes | None) -> bytes | None:
    values = [value]
    if is_distributed():
        distributed.broadcast_object_list(values)
    return values[0]


@cache
def _has_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    capabilities: dict = getattr(torch.cpu, "get_capabilities", dict)()  # older releases cannot tell
    return bool(capabilities.get("avx512_bf16") or capabilities.get("amx_bf16"))


def product_format(device: torch.device, multiplications: int) -> torch.dtype:
    """bfloat16 has the 8 bits that these operands need, and its products are summed in float32."""
    fast = multiplications >= _WORTH_CASTING and _has_bfloat16(device)
    return torch.bfloat16 if fast else torch.float32


def product(left: Tensor, right: Tensor) -> Tensor:
    """`left @ right` in float32, by way of the fast format."""
    dtype = product_format(left.device, left.numel() * right.shape[1])
    return (left.to(dtype) @ right.to(dtype)).float()
