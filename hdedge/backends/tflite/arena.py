"""The arena that TFLite Micro needs.

The file carries its own plan of where each tensor lies, so their total is known here exactly. The
interpreter's records are bounded from their sizes in a 64-bit build, which a 32-bit one stays below.
"""

from dataclasses import dataclass

from hdedge.backends.tflite.graph import Graph, Tensor

_ALIGNMENT = 16
_INTERPRETER_BYTES = 1024  # the allocator, the planner, and the descriptions of the inputs and outputs
_TENSOR_BYTES = 24
_OPERATOR_BYTES = 128  # its node, its options and its kernel's data
_CHANNEL_BYTES = 8  # a multiplier and a shift

# While the model loads, the space of the tensors holds these instead.
_LOADING_BYTES = 512
_LOADING_TENSOR_BYTES = 72
_LOADING_CHANNEL_BYTES = 12  # copies of the zero points of one convolution


@dataclass(frozen=True)
class Arena:
    offsets: dict[Tensor, int]
    size: int


def plan_arena(graph: Graph) -> Arena:
    offsets = _place(_lifetimes(graph))
    channels = [one.output.shape[-1] for one in graph.operators if one.kind == "CONV_2D"]
    n_tensors = len(graph.tensors)
    running = max(offset + tensor.nbytes for tensor, offset in offsets.items())
    loading = _LOADING_BYTES + _LOADING_TENSOR_BYTES * n_tensors + _LOADING_CHANNEL_BYTES * max(channels)
    records = (
        _TENSOR_BYTES * n_tensors + _OPERATOR_BYTES * len(graph.operators) + _CHANNEL_BYTES * sum(channels)
    )
    return Arena(offsets, _aligned(_INTERPRETER_BYTES + records + max(running, loading)))


def _lifetimes(graph: Graph) -> dict[Tensor, tuple[int, int]]:
    """The first and the last step at which each tensor that is not a constant holds a value."""
    steps = [
        graph.inputs.values(),
        *((*one.inputs, one.output) for one in graph.operators),
        graph.outputs.values(),
    ]
    lifetimes: dict[Tensor, tuple[int, int]] = {}
    for step, tensors in enumerate(steps):
        for tensor in tensors:
            if tensor.data is None:
                lifetimes[tensor] = (lifetimes.get(tensor, (step, step))[0], step)
    return lifetimes


def _place(lifetimes: dict[Tensor, tuple[int, int]]) -> dict[Tensor, int]:
    """Largest first, each in the lowest gap among the tensors that live at the same time."""
    offsets: dict[Tensor, int] = {}
    for tensor in sorted(lifetimes, key=lambda one: -one.nbytes):
        first, last = lifetimes[tensor]
        rivals = [one for one in offsets if lifetimes[one][0] <= last and first <= lifetimes[one][1]]
        offset = 0
        for rival in sorted(rivals, key=offsets.__getitem__):
            if offset + tensor.nbytes > offsets[rival]:
                offset = max(offset, _aligned(offsets[rival] + rival.nbytes))
        offsets[tensor] = offset
    return offsets


def _aligned(size: int) -> int:
    return -(-size // _ALIGNMENT) * _ALIGNMENT
