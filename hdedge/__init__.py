"""Hyperdimensional classifiers, from a labelled data file to a microcontroller, bit for bit."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from hdedge.api import Model, load
    from hdedge.errors import HdedgeError, InputError, TargetError
    from hdedge.estimators import OneVsAllHD, PowerSetHD, TinyXMLHD
    from hdedge.factorhd import FactorHD

__all__ = [
    "FactorHD",
    "HdedgeError",
    "InputError",
    "Model",
    "OneVsAllHD",
    "PowerSetHD",
    "TargetError",
    "TinyXMLHD",
    "load",
]

# Imported on first use, so that `hdedge --help` is instant and `load` brings in no torch.
_HOMES = {
    "api": ("Model", "load"),
    "errors": ("HdedgeError", "InputError", "TargetError"),
    "estimators": ("OneVsAllHD", "PowerSetHD", "TinyXMLHD"),
    "factorhd": ("FactorHD",),
}


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"hdedge.{module}"), name)
    raise AttributeError(f"module 'hdedge' has no attribute {name!r}")
