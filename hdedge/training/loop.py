"""The one training loop."""

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import torch
from rich.console import Console
from rich.progress import track
from torch import nn
from torch.nn.parallel import DistributedDataParallel

from hdedge.training import checkpoints
from hdedge.training.hardware import is_distributed, rank_and_size
from hdedge.training.lessons import Lessons

CHECKPOINT_SECONDS = 60.0
_WARM_UP = 0.1
_SLOW = 0.3


@dataclass(frozen=True)
class Run:
    steps: int
    rate: float
    title: str | None = None
    """Shown beside a progress bar on standard error."""
    checkpoint: Path | None = None
    """A file that belongs to this run alone."""
    slow: tuple[nn.Parameter, ...] = ()
    """These learn at a fraction of the rate."""
    steady_from: float = 1.0
    """From this share of the run on, the student is in evaluation mode."""


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Initial weights come from the CPU's global generator. The caller's state of it is put back."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        yield


def teach(student: nn.Module, lessons: Lessons, run: Run) -> None:
    """Adam, with a rate that rises briefly and then falls to zero, so that the signs settle."""
    slow = set(run.slow)
    groups = [
        {"params": [one for one in student.parameters() if one not in slow], "peak": run.rate},
        {"params": run.slow, "peak": _SLOW * run.rate},
    ]
    optimizer = torch.optim.Adam(groups, betas=(0.9, 0.99), eps=1e-10, fused=True)
    first = checkpoints.resume(run.checkpoint, student, optimizer) if run.checkpoint else 0
    network = DistributedDataParallel(student, broadcast_buffers=False) if is_distributed() else student
    leads, saved = rank_and_size()[0] == 0, time.monotonic()
    steps: Iterable[int] = range(first, run.steps)
    if run.title and leads and (console := Console(stderr=True)).is_terminal:
        steps = track(steps, run.title, console=console, transient=True)
    for step in steps:
        done = (step + 0.5) / run.steps
        for group in optimizer.param_groups:
            group["lr"] = group["peak"] * min(done / _WARM_UP, (1 - done) / (1 - _WARM_UP))
        if done > run.steady_from:
            student.eval()
        lesson = lessons[step]
        optimizer.zero_grad()
        lessons.task.objective.loss(network(lesson), lesson.targets.float(), lesson.weights).backward()
        optimizer.step()
        is_due = step + 1 == run.steps or time.monotonic() - saved > CHECKPOINT_SECONDS
        if run.checkpoint and leads and is_due:
            checkpoints.save(run.checkpoint, student, optimizer, step + 1)
            saved = time.monotonic()
    optimizer.zero_grad()
