"""The float network in front of an image model: ResNet-18, and a head that binds its outputs.

It is no stage. Runtimes differ in its last bits, so exactness begins at the hypervector that it gives.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from hdedge import limits
from hdedge.model.stage import Array, require

SIDES = limits.Limit("pixels a side", 1024)
WIDTHS = (64, 64, 128, 128, 256, 256, 512, 512)
"""The channels of each residual block."""

SIDE = 160
"""The pixels a side that the network sees, by default."""

STRIDE, FINE_STRIDE = 32, 16
"""The pixels from one cell of the last feature map to the next. The fine one skips the last halving."""

MEAN, SPREAD = np.array([[123.675, 116.28, 103.53], [58.395, 57.12, 57.375]], np.float32)
"""Of ImageNet's red, green and blue, from 0 to 255."""


@dataclass(frozen=True, eq=False)
class Layer:
    """A convolution in float16, with its batch normalization folded in."""

    weights: Array
    bias: Array


def layer_shapes() -> Iterator[tuple[int, ...]]:
    """The stem, then for each block its two convolutions and, where it widens, the one on its shortcut."""
    yield WIDTHS[0], 3, 7, 7
    for before, width in zip((WIDTHS[0], *WIDTHS), WIDTHS, strict=False):
        yield from ((width, before, 3, 3), (width, width, 3, 3), *[(width, before, 1, 1)] * (width > before))


def block_strides(stride: int) -> tuple[int, ...]:
    """Of each residual block, in a network whose cells lie `stride` pixels apart."""
    return 1, 1, 2, 1, 2, 1, stride // FINE_STRIDE, 1


def cell_count(side: int, stride: int) -> int:
    return (-(-side // stride)) ** 2


@dataclass(frozen=True, eq=False)
class Backbone:
    """Images of `given` pixels a side are enlarged to `side`.

    An image is bound and bundled as a scene is: each cell of the last feature map gives a product of one
    clause for each class, and these are added up. `cells` has a column for each term of that sum.

    Without `clauses`, the head *regresses*: it gives the clauses themselves, and `cells` is a further factor.

    With them, it *detects*: for each of a cell's slots it gives scores, to which `cells` is added. The first
    is the log-odds of an object. The rest weigh each class's `clauses`, through a softmax.
    """

    given: int
    side: int
    layers: tuple[Layer, ...]
    head: Layer
    cells: Array
    clauses: tuple[Array, ...] = ()

    @property
    def stride(self) -> int:
        return FINE_STRIDE if self.clauses else STRIDE

    def check(self, n_classes: int, dim: int) -> None:
        SIDES.check(self.side)
        require(0 < self.given <= self.side, "the backbone's sizes are wrong")
        arrays = [
            *(one for layer in (*self.layers, self.head) for one in (layer.weights, layer.bias)),
            self.cells,
            *self.clauses,
        ]
        require(all(array.dtype == np.float16 for array in arrays), "the backbone is not in float16")
        require(all(array.ndim and array.size for array in arrays), "the backbone has an empty part")
        require(len(self.clauses) in (0, n_classes), "the backbone lacks a class")
        cells, channels, rows = cell_count(self.side, self.stride), n_classes * dim, dim
        if self.clauses:
            channels, rows = self.head.bias.size, 1 + sum(map(len, self.clauses))
            require(channels % rows == 0, "the backbone's slots are not whole")
            cells *= channels // rows
        shapes = [*layer_shapes(), (channels, WIDTHS[-1], 1, 1)]
        expected = [
            *(one for shape in shapes for one in (shape, shape[:1])),
            (rows, cells),
            *((len(one), dim) for one in self.clauses),
        ]
        require([array.shape for array in arrays] == expected, "the backbone is no ResNet-18")
