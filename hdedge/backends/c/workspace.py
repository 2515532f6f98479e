"""The RAM that each stage needs between calls of the runtime."""

from itertools import pairwise

from hdedge.backends.c.library import Buffer
from hdedge.model.bits import word_count
from hdedge.model.chain import IntegerModel
from hdedge.model.convhd import ConvBlock
from hdedge.model.encoders import Bundling, Projection
from hdedge.model.inputs import Text
from hdedge.model.window import Window

_MARGIN, _OVERREAD = 34, 16  # as in convhd.h


def has_one_bit_query(model: IntegerModel) -> bool:
    """Whether the centroids can be scored by XOR and popcount."""
    encoder = model.find(Projection) or model.find(Bundling)
    return encoder is not None and encoder.activation.bits == 1 and not model.blocks


def signal_words(block: ConvBlock) -> int:
    """Room for the input and the output of the widest layer, over the longest phase."""
    channels = [1, *(layer.outputs for layer in block.layers)]
    stride = -(-block.dim // block.dilation) + _MARGIN
    return (max(map(sum, pairwise(channels))) * stride + 2 * _MARGIN + _OVERREAD + 3) // 4


def workspace_buffers(model: IntegerModel) -> tuple[Buffer, ...]:
    """Every buffer, in the order of the host's `hd_chain`. One that the model does not need has no words."""
    projection, text, words = model.find(Projection), model.find(Text), word_count(model.dim)
    sums, signals = 32 * words if model.find(Bundling) else 0, list(map(signal_words, model.blocks))
    query = 8 * words
    if window := model.find(Window):  # one channel's line, and every channel's four summaries and shape
        query, sums = max(query, (window.length + 1) // 2), 4 * window.source.size
        signals.append((window.length * window.source.size + 3) // 4)
    return (
        Buffer("vector", 8 * word_count(projection.takes.width) if projection else 0),
        Buffer("slots", text.max_words if text else 0),
        Buffer("sums", sums, "int32_t"),
        Buffer("query", query),
        Buffer("signals", max(signals, default=0)),
        Buffer("signs", words + 1 if has_one_bit_query(model) else 0),
    )
