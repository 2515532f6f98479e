"""fastText's lines: a text, with its labels as words that start with `__label__`."""

import re

from hdedge.data.labels import from_lists
from hdedge.data.names import tidy
from hdedge.data.readers.source import Source
from hdedge.data.table import Table

_LABEL = re.compile(r"(?<!\S)__label__(\S+?),?(?:\s+|$)")


def read(source: Source) -> Table:
    lines, origin = source.lines()
    lines = list(map(tidy, lines))
    texts = [_LABEL.sub("", line).strip().encode() for line in lines]
    labels = from_lists([_LABEL.findall(line) for line in lines])
    return Table(origin, len(lines), labels=labels if labels.names else None, features=texts)
