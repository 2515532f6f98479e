"""What a model remembers of its data, so that another file or frame can be matched to it by name."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Column:
    """A feature. A nominal one travels as the position of its value in `categories`."""

    name: str
    categories: tuple[str, ...] = ()


@dataclass(frozen=True)
class Schema:
    labels: tuple[str, ...]
    n_features: int
    """The width of a raw row; 1 for text."""
    columns: tuple[Column, ...] = ()
    """One for each feature, or none where features have only positions."""
    single_label: bool = False
    """Each row has exactly one label."""
