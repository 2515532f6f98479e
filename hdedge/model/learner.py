"""A model that learns after training: setting it up, giving it spare labels, teaching it, and its state."""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from hdedge import limits
from hdedge.errors import InputError
from hdedge.model.bits import BitMatrix
from hdedge.model.centroids import Centroids
from hdedge.model.chain import IntegerModel
from hdedge.model.decisions import Decision, LabelSets, Thresholds
from hdedge.model.file import identity
from hdedge.model.learning import MOST_MARGINS, Learning
from hdedge.model.schema import Schema
from hdedge.model.stage import VECTOR_LIMIT, Array

HEADER_BYTES = 12
"""A state starts with a checksum of the rest, in 4 bytes, and its model's tag, in 8."""

_MARGIN_SHARE = 0.4
"""Of the lead by which training rows typically win, what an example must win by."""

_OFFSET_A_MARGIN = 8
_SPARE = "spare "
_CELLS_AT_ONCE, _CALIBRATION_PRODUCTS = 2**22, 2**30


def calibrate(model: IntegerModel, rows: Any) -> IntegerModel:
    """Make a trained model able to learn, from an even sample of its training rows. No score changes."""
    *_, centroids, decision = model.stages
    wanted = int(np.clip(_CALIBRATION_PRODUCTS // model.products, 64, 2048))
    queries = _queries(model, model.stages[0].takes.adapt(rows[:: 1 + _count(rows) // wanted]))
    scale = VECTOR_LIMIT // max(1, int(np.abs(queries).max()))
    centre = np.rint(scale * queries.mean(axis=0)).astype(np.int32)
    scores = centroids.apply(queries).astype(np.float64)
    if isinstance(decision, Thresholds):
        scores -= decision.threshold
        leads = np.abs(scores).min(axis=1) / 2
    else:
        leads = np.ptp(np.sort(scores)[:, -2:], axis=1)
    margin = int(np.clip(_MARGIN_SHARE * np.median(leads), 1, 2**22))
    # The dot product of a typical query with an offset that is worth one margin.
    squares = np.square(scale * queries.astype(np.float64) - centre).sum(axis=1).mean()
    dot = np.clip(_OFFSET_A_MARGIN * np.sqrt(squares * model.dim), 1, 2**20 / MOST_MARGINS)
    shift = int(np.clip(np.log2(16 * dot / margin), 0, 24))
    gain = max(1, round(margin * 2**shift / dot))
    resting = int(np.clip(scores.mean(), 1 - 2**30, 2**30 - 1))
    return replace(model, learning=Learning(scale, centre, gain, shift, margin, resting))


def add_spares(model: IntegerModel, names: Sequence[str]) -> IntegerModel:
    """With more labels, which are never answered until they are taught."""
    learning, count = learning_of(model), len(names)
    limits.LABELS.check(model.n_scores + count)
    *encoder, centroids, decision = model.stages
    assert isinstance(centroids, Centroids)
    matrix, rows_each = centroids.matrix, 1 + centroids.paired
    stored = None if matrix.stored is None else np.pad(matrix.stored, ((0, rows_each * count), (0, 0)))
    lowest = centroids.bias - rows_each * VECTOR_LIMIT * model.dim * centroids.gain.astype(np.int64)
    centroids = Centroids(
        BitMatrix(matrix.rows + rows_each * count, matrix.columns, matrix.seed, stored),
        np.pad(centroids.gain, (0, count)),
        np.pad(centroids.bias, (0, count), constant_values=lowest.min(initial=-1)),
        centroids.paired,
    )
    if isinstance(decision, LabelSets):
        new = np.arange(count, dtype=np.int32)
        starts = np.append(decision.starts, decision.members.size + 1 + new)
        decision = LabelSets(
            decision.n_labels + count, starts, np.append(decision.members, decision.n_labels + new)
        )
    elif isinstance(decision, Thresholds):
        decision = Thresholds(np.pad(decision.threshold, (0, count)))
    memory = None if learning.memory is None else np.pad(learning.memory, ((0, count), (0, 0)))
    return replace(
        model,
        schema=replace(model.schema, labels=(*model.schema.labels, *names)),
        stages=(*encoder, centroids, decision),
        learning=replace(learning, spare=learning.spare + count, memory=memory),
    )


def for_export(model: IntegerModel, learn: bool = False, spare: int = 0) -> IntegerModel:
    """The model that a bundle holds, with at least `spare` free slots for labels. Those imply learning."""
    if learn or spare:
        limits.SPARE_LABELS.check(spare)
        taken = set(model.schema.labels)
        names = [name for n in range(spare + len(taken)) if (name := f"{_SPARE}{n}") not in taken]
        model = add_spares(model, names[: max(0, spare - len(_free_slots(model)))])
        return replace(model, learning=replace(learning_of(model), exported=True))
    if has_learned(model):
        raise InputError(
            "this model has learned since its training, and only the C's _learned entries can answer as it "
            "does: export it with --learn, or learn=True"
        )
    return replace(model, learning=replace(model.learning, exported=False)) if model.learning else model


def with_labels(model: IntegerModel, names: Sequence[str]) -> IntegerModel:
    """With these new labels too. They take the free slots first."""
    labels, slots = list(model.schema.labels), _free_slots(model)
    for slot, name in zip(slots, names, strict=False):
        labels[slot] = name
    return add_spares(replace(model, schema=replace(model.schema, labels=tuple(labels))), names[len(slots) :])


def teach(model: IntegerModel, rows: Any, flags: Array) -> tuple[IntegerModel, Array]:
    """The model after these examples, in order, and which of them it could take."""
    learning, memory, decision = learning_of(model), memory_of(model).copy(), model.stages[-1]
    assert isinstance(decision, Decision)
    examples = (example for batch in _batches(model, rows) for example in zip(*batch, strict=True))
    taken = [learning.learn(memory, decision, *one, own) for one, own in zip(examples, flags, strict=True)]
    return replace(model, learning=replace(learning, memory=memory)), np.array(taken, bool)


@dataclass(frozen=True)
class Learned:
    """Answers as the C's `_learned` entries do, with the methods of the host's binding."""

    model: IntegerModel

    def scores(self, rows: Any) -> Array:
        learning, memory = learning_of(self.model), memory_of(self.model)
        return np.concatenate([learning.adapt(memory, *batch) for batch in _batches(self.model, rows)])

    def predict(self, rows: Any) -> Array:
        return self.model.stages[-1].apply(self.scores(rows))

    def top_k(self, rows: Any, k: int) -> tuple[Array, Array]:
        decision = self.model.stages[-1]
        assert isinstance(decision, Decision)
        if k < 1:
            raise InputError(f"k must be at least 1, not {k}")
        return decision.top_k(self.scores(rows), k)


def tag(model: IntegerModel) -> bytes:
    """Ties a state to the integers that give it meaning. Names, and what was learned, play no part."""
    schema = model.schema
    nameless = Schema(("",) * len(schema.labels), schema.n_features, window=schema.window, hop=schema.hop)
    learning = replace(learning_of(model), exported=False, memory=None)
    return bytes.fromhex(identity(IntegerModel("", "", nameless, model.stages, learning=learning)))


def state_of(model: IntegerModel) -> bytes:
    """The bytes of the C's `NAME_learner_t`."""
    content = tag(model) + memory_of(model).tobytes()
    return zlib.adler32(content).to_bytes(4, "little") + content


def with_state(model: IntegerModel, state: bytes | None) -> IntegerModel:
    """With a device's state, or with nothing learned."""
    if state is None:
        return replace(model, learning=replace(learning_of(model), memory=None))
    shape = memory_of(model).shape
    if state[4:HEADER_BYTES] != tag(model):
        raise InputError("the state belongs to another model: load the .hdm file of the device's own bundle")
    if (
        len(state) != HEADER_BYTES + np.prod(shape)
        or zlib.adler32(state[4:]).to_bytes(4, "little") != state[:4]
    ):
        raise InputError("the state is truncated or damaged")
    memory = np.frombuffer(state, np.int8, offset=HEADER_BYTES).reshape(shape)
    return replace(model, learning=replace(learning_of(model), memory=memory))


def has_learned(model: IntegerModel) -> bool:
    return model.learning is not None and model.learning.memory is not None


def learning_of(model: IntegerModel) -> Learning:
    if model.learning is None:
        raise InputError(f"this {model.method} model cannot learn: only a classifier from `hdedge train` can")
    return model.learning


def memory_of(model: IntegerModel) -> Array:
    memory = learning_of(model).memory
    return np.zeros((model.n_scores, 1 + model.dim), np.int8) if memory is None else memory


def _free_slots(model: IntegerModel) -> list[int]:
    """The spare labels that are neither taught nor named, counting from the end."""
    spares, taught = range(-learning_of(model).spare, 0), memory_of(model)[:, 0]
    return [slot for slot in spares if not taught[slot] and model.schema.labels[slot].startswith(_SPARE)]


def _queries(model: IntegerModel, rows: Any) -> Array:
    for stage in model.stages[:-2]:
        rows = stage.apply(rows)
    return rows


def _count(rows: Any) -> int:
    return len(rows) if isinstance(rows, list) else rows.shape[0]


def _batches(model: IntegerModel, rows: Any) -> Iterator[tuple[Array, Array]]:
    """The trained centroids' scores, and the centred queries."""
    size = max(1, _CELLS_AT_ONCE // max(model.n_scores, model.dim))
    for start in range(0, max(_count(rows), 1), size):
        queries = _queries(model, rows[start : start + size])
        yield model.stages[-2].apply(queries), learning_of(model).centred(queries)
