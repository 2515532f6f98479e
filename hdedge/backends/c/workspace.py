"""The RAM that each stage needs between calls of the runtime."""

from itertools import pairwise

from hdedge.backends.c.library import Buffer
from hdedge.model.bits import word_count
from hdedge.model.chain import IntegerModel
from hdedge.model.convhd import ConvBlock
from hdedge.model.encoders import Bundling, Projection
from hdedge.model.inputs import Text


def has_one_bit_query(model: IntegerModel) -> bool:
    """Whether the centroids can be scored by XOR and popcount."""
    encoder = model.find(Projection) or model.find(Bundling)
    return encoder is not None and encoder.activation.bits == 1 and not model.blocks


def _signal_words(block: ConvBlock) -> int:
    """Room for the input and the output of the widest layer, over the longest phase."""
    channels = [1, *(layer.outputs for layer in block.layers)]
    return (max(map(sum, pairwise(channels))) * -(-block.dim // block.dilation) + 3) // 4


def workspace_buffers(model: IntegerModel) -> tuple[Buffer, ...]:
    """Every buffer, in the order of the host's `hd_chain`. One that the model does not need has no words."""
    projection, text, words = model.find(Projection), model.find(Text), word_count(model.dim)
    return (
        Buffer("vector", 8 * word_count(projection.takes.width) if projection else 0),
        Buffer("slots", text.max_words if text else 0),
        Buffer("sums", 32 * words if model.find(Bundling) else 0, "int32_t"),
        Buffer("query", 8 * words),
        Buffer("signals", max(map(_signal_words, model.blocks), default=0)),
        Buffer("signs", words + 1 if has_one_bit_query(model) else 0),
    )
