"""Fitting the input stages, which turn raw rows into the small integers that a student sees."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array

from hdedge import limits
from hdedge.data.dataset import Dataset
from hdedge.errors import InputError
from hdedge.metrics import batches
from hdedge.model.inputs import MAX_SHIFT, MAX_ZERO, MIN_SHIFT, Role, Sparse, Table, Text
from hdedge.model.schema import Schema
from hdedge.model.stage import VECTOR_LIMIT, Array, Stage
from hdedge.model.tokenizer import split_words
from hdedge.model.window import Windows
from hdedge.training.embeddings import word_vectors
from hdedge.training.options import Options
from hdedge.training.window import fit_window, keep_inputs

STEPS_A_DEVIATION = 16
"""So the quantizer reaches about four standard deviations either side of the mean."""

_PREFIXES, _MOST_MERGED = (7, 10, 14, 20, 32, 255), 0.1
"""Words are cut to the first of these lengths that merges few. Codes and most scripts need a longer one."""

_MOST_WORDS = 2**20


@dataclass(frozen=True, eq=False)
class Inputs:
    """Quantized rows, int8 or int32 CSR, and the way to the stages that made them."""

    rows: Array | csr_array
    stages: Callable[[Array], tuple[Stage, ...]]
    """The stages that give just these columns of `rows`, which rise. Only a table's may repeat."""
    vectors: Array | None = None
    """A word vector for each column, or zeros."""


def fit_inputs(dataset: Dataset, options: Options) -> Inputs:
    features = dataset.features
    if isinstance(features, list):
        return fit_text(features, options)
    if options.embeddings is not None:
        raise InputError("word vectors need text, and this data has none")
    if isinstance(features, Windows):
        window = fit_window(dataset, options.max_inputs)
        return Inputs(window.apply(features), lambda kept: (keep_inputs(window, kept),))
    if isinstance(features, np.ndarray):
        return fit_table(features, dataset.schema)
    rows, width = features.shape
    # Bundling sees only proportions, which suits documents. Measurements in a sparse file are a table.
    is_full = width <= 64 or features.nnz > 0.25 * rows * width
    has_categories = any(len(column.categories) > 2 for column in dataset.schema.columns)
    if (is_full or has_categories) and width <= limits.TABLE_FEATURES.most:
        return fit_table(features.toarray(), dataset.schema)
    return fit_sparse(features)


def fit_table(features: Array, schema: Schema) -> Inputs:
    limits.TABLE_FEATURES.check(features.shape[1])
    entries = []
    for source, values in enumerate(features.T):
        missing = np.isnan(values)
        if schema.columns and schema.columns[source].categories:
            codes, counts = np.unique(values[~missing], return_counts=True)
            # Of two categories, the rarer says it all.
            codes = codes[[counts.argmin()]] if codes.size == 2 else codes
            entries += [(source, Role.CATEGORY, 0, int(code)) for code in codes]
        else:
            entries.append((source, Role.NUMBER, *_quantizer(values[np.isfinite(values)])))
        if missing.any():
            entries.append((source, Role.MISSING, 0, 0))
    table = np.array(entries, np.int32).T

    def stages(kept: Array) -> tuple[Stage, ...]:
        return (Table(features.shape[1], *np.ascontiguousarray(table[:, kept])),)

    (whole,) = stages(np.arange(len(entries)))
    rows = np.concatenate([whole.apply(features[part]) for part in batches(len(features), len(entries))])
    informative = _informative_columns(rows)
    return Inputs(rows[:, informative], lambda kept: stages(informative[kept]))


def _quantizer(values: Array) -> tuple[int, int]:
    """The shift and zero that spread the bulk of finite values over the range, whatever the outliers."""
    ordered = np.sort(values).astype(np.float64)
    if ordered.size == 0 or ordered[0] == ordered[-1]:
        return 0, 0
    for share in (0.1, 0.01, 0):  # the narrowest bulk that varies at all
        outer = min(int(np.ceil(share * ordered.size)), (ordered.size - 2) // 2)
        low, high = ordered[outer], ordered[-1 - outer]
        if low < high:
            break
    bulk = np.clip(ordered, low - 2 * (high - low), high + 2 * (high - low))
    centre = bulk.mean()
    # A rare flag has a tiny deviation, and would only be clipped.
    steps = min(STEPS_A_DEVIATION / bulk.std(), VECTOR_LIMIT / (high - low) * 1.4)
    finest = np.floor(np.log2(MAX_ZERO / abs(centre))) if centre else MAX_SHIFT
    shift = int(np.clip(min(np.rint(np.log2(steps)), finest), MIN_SHIFT, MAX_SHIFT))
    return shift, int(np.rint(np.ldexp(centre, shift)))


def _informative_columns(rows: Array) -> Array:
    """The columns that vary and repeat no earlier one, or else just the first."""
    firsts: dict[bytes, int] = {}
    for index in np.flatnonzero(rows.min(axis=0) < rows.max(axis=0)).tolist():
        firsts.setdefault(rows[:, index].tobytes(), index)
    return np.array(list(firsts.values()) or [0])


def fit_sparse(features: csr_array) -> Inputs:
    """The stage's weights are all 1, for the student to replace."""
    width = features.shape[1]
    usable = np.isfinite(features.data) & (features.data != 0)
    ids, sizes = features.indices[usable], np.abs(features.data[usable])
    occurrences = np.bincount(ids, minlength=width)
    typical = np.bincount(ids, np.log2(sizes), width) / np.maximum(occurrences, 1)
    shift = np.zeros(width, np.int32)
    if (sizes == 1).all():
        levels = np.array([0, 1])
    elif (sizes == np.rint(sizes)).all() and np.quantile(typical[ids], 0.99) <= 4:  # counts: sublinear tf
        levels = np.append(0, np.rint(3 * (1 + np.log(np.arange(1, 33)))))
    else:
        levels = np.arange(18)
        shift = np.clip(np.rint(2 - typical), MIN_SHIFT, MAX_SHIFT).astype(np.int32)
    present = (np.flatnonzero(occurrences) if ids.size else np.zeros(1)).astype(np.int32)

    def stages(kept: Array) -> tuple[Stage, ...]:
        chosen = present[kept]
        return (Sparse(width, chosen, shift[chosen], np.ones_like(chosen), levels.astype(np.int32)),)

    rows = stages(np.arange(present.size))[0].apply(features).astype(np.int32)
    rows.eliminate_zeros()
    return Inputs(rows, stages)


def fit_text(texts: list[bytes], options: Options) -> Inputs:
    spelled = Counter(word for text in texts for word in set(split_words(text)))
    if not spelled:
        raise InputError("no text holds a word")
    prefix = next((size for size in _PREFIXES if _merged_share(spelled, size) <= _MOST_MERGED), _PREFIXES[-1])
    occurrences = Counter[bytes]()
    for word, count in spelled.items():
        occurrences[word[:prefix]] += count
    commonest = (word for word, _ in occurrences.most_common(_MOST_WORDS))
    whole = Text.from_words(commonest, prefix, limits.ROW_SLOTS.most)
    counted, words = fit_sparse(whole.apply(texts)), whole.words

    def stages(kept: Array) -> tuple[Stage, ...]:
        (sparse,) = counted.stages(kept)
        assert isinstance(sparse, Sparse)
        # The cap sizes a device's workspace, so it follows the texts seen, with room to spare.
        usual = np.quantile((counted.rows[:, kept] != 0).sum(axis=1), 0.99)
        room = int(min(max(256, 1.5 * usual), 4096, kept.size))
        in_order = replace(sparse, n_features=kept.size, ids=np.arange(kept.size, dtype=np.int32))
        return Text.from_words((words[index] for index in sparse.ids), prefix, room), in_order

    if options.embeddings is None:
        return Inputs(counted.rows, stages)
    return Inputs(counted.rows, stages, word_vectors(options.embeddings, texts, words, prefix, options.seed))


def _merged_share(words: Counter[bytes], prefix: int) -> float:
    """The share of all occurrences that this prefix would take for a commoner word."""
    commonest = {word[:prefix]: count for word, count in reversed(words.most_common())}
    return 1 - sum(commonest.values()) / words.total()
