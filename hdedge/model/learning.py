"""The arithmetic of learning on a device.

The trained centroids stay in flash. Each has an *offset* in RAM, a byte a dimension, whose dot product
with the centred query is added to its score. An example that does not win by a margin moves the offsets
towards or away from it, in proportion to the shortfall: a passive-aggressive update. Offsets and
counts saturate, so no number of examples can overflow anything.
"""

from dataclasses import dataclass

import numpy as np

from hdedge.model.centroids import MAX_SCORE
from hdedge.model.decisions import NO_SCORE, Decision, LabelSets, Thresholds
from hdedge.model.stage import VECTOR_LIMIT, Array, Ints, require, require_array, round_shift

ABSENT, PRESENT, UNKNOWN = range(3)
"""What an example says of each label."""

OFFSET_LIMIT = 127
MOST_MARGINS = 2
"""A shortfall counts up to this many margins, which bounds the harm of one mislabelled example."""

_MOST_CHANGE, _MOST_MOVES, _FRACTION = 2**29, 64, 8


@dataclass(frozen=True, eq=False)
class Learning:
    """A query is centred as `clip(query * scale) - centre`. An offset adds `(dot * gain) >> shift`.

    The last `spare` centroids have no score until they are taught, and then start from `resting`.
    """

    scale: int
    centre: Ints
    gain: int
    shift: int
    margin: int
    resting: int
    spare: int = 0
    exported: bool = False
    """Whether the bundle's C can learn."""
    memory: Array | None = None
    """What has been learned, if anything. Int8, a row a centroid: a count of its moves, then its offset."""

    def check(self, n_scores: int, n_labels: int, dim: int) -> None:
        require(1 <= self.scale <= VECTOR_LIMIT, "learning.scale leaves the range 1 to 63")
        require_array("learning.centre", self.centre, (dim,), -VECTOR_LIMIT, VECTOR_LIMIT)
        require(0 < self.gain <= _MOST_CHANGE and 0 <= self.shift <= 24, "learning has no usable gain")
        largest = MOST_MARGINS * self.margin << self.shift
        require(0 < largest <= 2**30 and largest // self.gain < 2**22, "learning can overflow 32 bits")
        require(abs(self.resting) <= MAX_SCORE, "learning.resting is no score")
        require(0 <= self.spare < min(n_scores, n_labels), "all labels are spare")
        if self.memory is not None:
            require_array("learning.memory", self.memory, (n_scores, 1 + dim), -128, 127, np.int8)

    def centred(self, queries: Array) -> Array:
        return np.clip(queries.astype(np.int64) * self.scale, -VECTOR_LIMIT, VECTOR_LIMIT) - self.centre

    def adapt(self, memory: Array, scores: Array, centred: Array) -> Array:
        """The trained centroids' scores, as this memory changes them."""
        dots = (centred.astype(np.float64) @ memory[:, 1:].T.astype(np.float64)).astype(np.int64)
        reach = _MOST_CHANGE // self.gain
        change = np.clip(dots, -reach, reach) * self.gain >> self.shift
        is_spare = np.arange(len(memory)) >= len(memory) - self.spare
        adapted = np.where(is_spare, self.resting, scores) + change
        return np.where(is_spare & (memory[:, 0] == 0), NO_SCORE, adapted).astype(np.int32)

    def learn(self, memory: Array, decision: Decision, scores: Array, centred: Array, flags: Array) -> bool:
        """Change `memory` by one example. False, and no change, if no label set agrees with its flags."""
        first_spare = len(memory) - self.spare
        agreeing = _agreeing(decision, flags) if isinstance(decision, LabelSets) else None
        taught = (memory[:, 0] != 0) | (np.arange(len(memory)) < first_spare)
        opened = flags[flags.size - self.spare :] == PRESENT  # the spare labels are last too
        taught[first_spare:] |= opened
        if agreeing is not None and not (agreeing & taught).any():
            return False
        memory[first_spare:, 0] += opened & (memory[first_spare:, 0] == 0)
        scores = self.adapt(memory, scores, centred).astype(np.int64)
        if isinstance(decision, Thresholds):
            sign = np.where(flags == PRESENT, 1, -1) * (taught & (flags < UNKNOWN))
            rows, lead = np.arange(len(memory)), sign * (scores - decision.threshold)
        elif agreeing is not None and (taught & ~agreeing).any():
            own, rival = (int(np.where(side, scores, NO_SCORE).argmax()) for side in (agreeing, ~agreeing))
            # A new label earns its place alone. Lowering its rivals would harm what they already know.
            rows, sign = np.array([own, rival]), np.array([1, -1 if own < first_spare else 0])
            lead = scores[own] - scores[rival]
        else:
            return True
        self._move(memory, rows, sign, np.clip(self.margin - lead, 0, MOST_MARGINS * self.margin), centred)
        return True

    def _move(self, memory: Array, rows: Array, sign: Array, shortfall: Array, centred: Array) -> None:
        """A trained centroid makes up a quarter of its shortfall at first, and a spare one half.

        That share falls to a sixteenth as it moves, so that many examples settle rather than take turns.
        """
        moves = memory[rows, 0].astype(np.uint8).astype(np.int64)
        halvings = np.minimum(np.where(rows < len(memory) - self.spare, 2 + moves // 4, 1 + moves // 16), 4)
        wanted = (shortfall << self.shift) // self.gain << _FRACTION - halvings
        factor = sign * (wanted // (centred @ centred + 1))
        rows, moves, factor = (part[factor != 0] for part in (rows, moves, factor))
        offsets = memory[rows, 1:] + round_shift(np.outer(factor, centred), _FRACTION)
        memory[rows, 1:] = np.clip(offsets, -OFFSET_LIMIT, OFFSET_LIMIT)
        memory[rows, 0] += moves < _MOST_MOVES


def _agreeing(sets: LabelSets, flags: Array) -> Array:
    """The sets that hold every present label and no absent one."""

    def held(flag: int) -> Array:
        return np.diff(np.append(0, np.cumsum(flags[sets.members] == flag))[sets.starts])

    return (held(PRESENT) == np.count_nonzero(flags == PRESENT)) & (held(ABSENT) == 0)
