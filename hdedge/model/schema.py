"""What a model remembers of its data, so that another file or frame can be matched to it by name."""

from dataclasses import dataclass

from hdedge.model.stage import require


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
    label_columns: tuple[str, ...] = ()
    """The columns that held the labels, where the data had named columns."""
    label_form: str = "names"
    """How the data gave labels: by their "names", in "columns" of their own, or as "positions"."""
    data_labels: tuple[str, ...] = ()
    """The labels as the data named them, where `labels` are the paths of a taxonomy."""
    text_columns: tuple[str, ...] = ()
    """The columns that make a row's text, joined by line breaks. Empty unless the model reads text."""
    group_columns: tuple[str, ...] = ()
    window: int = 0
    """If the data has one sample a row: how many make a window, and `hop` how far apart windows start."""
    hop: int = 0
    index_base: int | None = None
    """The index that svmlight files give the first feature, if the model was trained on one."""
    label_counts: tuple[int, ...] = ()
    """How many of the `training_rows` had each label, for propensity-scored precision."""
    training_rows: int = 0

    def __post_init__(self) -> None:
        require(self.index_base in (None, 0, 1), "the index base is neither 0 nor 1")
