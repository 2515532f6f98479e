"""What a caller can ask of training. Importing this does not import torch."""

from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Integral
from pathlib import Path

from hdedge import limits
from hdedge.errors import InputError
from hdedge.metrics import METRICS

CHOICES = {
    "method": ("auto", "ova", "powerset", "tinyxml", "factorhd"),
    "recipe": ("learned", "paper"),
    "optimize": METRICS,
    "label_vectors": ("auto", "stored", "seeded"),
    "device": ("auto", "cpu", "cuda"),
}

_RANGES = {
    "dim": (1, limits.DIMENSIONS.most),
    "bits": (1, 7),
    "max_inputs": (1, limits.SPARSE_FEATURES.most),
    "blocks": (0, limits.BLOCKS.most),
    "channels": (2, limits.CHANNELS.most),
    "taps": (1, limits.TAPS.most),
    "dilation": (1, 255),
    "superpose": (1, 8),
    "image_size": (32, 1024),
    "max_flash": (1, 2**40),
    "max_ram": (1, 2**40),
    "max_instructions": (1, 2**40),
    "epochs": (1, 10**6),
    "seed": (0, 2**31 - 1),
}


@dataclass(frozen=True)
class Options:
    """The flags of `hdedge train`. Training chooses whatever is None."""

    method: str = "auto"
    recipe: str = "learned"
    optimize: str = "micro_f1"
    dim: int | None = None
    bits: int | None = None
    max_inputs: int | None = None
    label_vectors: str = "auto"
    blocks: int | None = None
    channels: int | None = None
    taps: int | None = None
    taxonomy: Path | str | Mapping | None = None
    """For factorhd: a JSON file, or its content."""
    superpose: int | None = None
    image_size: int | None = None
    dilation: int | None = None
    embeddings: Path | str | None = None
    """A file of word vectors, or "train"."""
    max_flash: int | None = None
    max_ram: int | None = None
    max_instructions: int | None = None
    target: str | None = None
    """The core or board that the three limits are for. A board also brings limits of its own."""
    epochs: int | None = None
    device: str = "auto"
    seed: int = 0
    checkpoint: Path | None = None
    progress: bool = False

    def __post_init__(self) -> None:
        for name, choices in CHOICES.items():
            if getattr(self, name) not in choices:
                raise InputError(f"{name} is {getattr(self, name)!r}: choose from {', '.join(choices)}")
        for name, (low, high) in _RANGES.items():
            value = getattr(self, name)
            if value is None:
                continue
            if not (isinstance(value, Integral) and low <= int(value) <= high):
                raise InputError(f"{name} is {value!r}: give a whole number from {low} to {high:,}")
            object.__setattr__(self, name, int(value))  # a grid search passes NumPy's integers
        if (self.method == "factorhd") != (self.taxonomy is not None):
            raise InputError("the method factorhd and a taxonomy go together")
        if self.method == "factorhd" and (
            self.recipe == "paper" or self.embeddings or self.label_vectors != "auto"
        ):
            raise InputError("factorhd has one recipe, and no choice of embeddings or label vectors")
        if (self.superpose or self.image_size) and self.method != "factorhd":
            raise InputError("superpose and image_size are for the method factorhd")
        if self.blocks and self.method not in ("auto", "tinyxml"):
            raise InputError(f"{self.method} has no ConvHD blocks: use the method tinyxml")
        if self.recipe == "paper" and (self.bits not in (None, 1) or self.label_vectors != "auto"):
            raise InputError("the paper recipe fixes the query's bits and the label vectors")
        has_budget = self.max_flash or self.max_ram or self.max_instructions or self.target
        if has_budget and (self.recipe == "paper" or self.method == "factorhd"):
            raise InputError("neither the paper recipe nor factorhd can be fitted to a budget")
