"""Data sets to integer models. The only package that imports torch."""

from hdedge.training.options import Options
from hdedge.training.pipeline import train
from hdedge.training.search import Training

__all__ = ["Options", "Training", "train"]
