"""When two spellings are the same name, be it of a column, a category or a label.

Needs only the standard library, so that a bundle can carry a copy.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence

FLAGS = {
    **dict.fromkeys(("1", "true", "yes", "t", "y", "on"), 1),
    **dict.fromkeys(("0", "false", "no", "f", "n", "off"), 0),
}
MISSING = frozenset(("", "?", "na", "n/a", "#n/a", "<na>", "nan", "null"))

_WHOLE_NUMBER = re.compile(r"\+?(-?)(\d+)(?:[.,]0{1,2}|\.0+)?")
_INVISIBLE = re.compile("\x1b\\[[0-9;]*m|[\0\u200b\ufeff]")


def tidy(word: str) -> str:
    """Without what no reader can see: outer spaces, padding, colour codes, split accents."""
    if word.isascii() and word.isprintable():
        return word.strip()
    return unicodedata.normalize("NFC", _INVISIBLE.sub("", word)).strip()


def fold(word: str) -> str:
    """A name with case, spacing, underscores, a full stop and a number's spare zeros forgiven."""
    word = " ".join(unicodedata.normalize("NFKC", tidy(word)).casefold().split()).replace("_", " ")
    whole = _WHOLE_NUMBER.fullmatch(word)
    return whole[1] + (whole[2].lstrip("0") or "0") if whole else word.removesuffix(".") or word


def spell(number: float) -> str:
    return str(int(number)) if number.is_integer() else repr(number)


def positions(words: Sequence[str], known: Sequence[str]) -> list[int]:
    """Where each word is in `known`, or -1. A forgiven spelling counts only if it fits one name alone."""
    exact = {name: position for position, name in enumerate(known)}
    found = [exact.get(word, -1) for word in words]
    if -1 not in found:
        return found
    keys = [fold(name) for name in known]
    counts = Counter(keys)
    loose = {key: position for position, key in enumerate(keys) if counts[key] == 1}
    return [exact.get(word, exact.get(tidy(word), loose.get(fold(word), -1))) for word in words]


def value_positions(words: Sequence[str], known: Sequence[str]) -> list[int]:
    """Like `positions`, and where the known values are a yes and a no, any other spelling of those fits."""
    flags = [FLAGS.get(fold(name), -1) for name in known[:3]]
    if sorted(flags) == [0, 1]:
        return [flags.index(FLAGS[key]) if key in FLAGS else -1 for key in map(fold, words)]
    return positions(words, known)


def vocabulary(words: Iterable[str]) -> tuple[str, ...]:
    """The different values among `words`, in order, each in its commonest spelling.

    Case tells values of one or two letters apart, as it does the letters a and A, or CO and Co.
    """
    spellings: dict[str, str] = {}
    for word, _ in Counter(words).most_common():
        key = fold(word)
        if _WHOLE_NUMBER.fullmatch(key):
            spellings.setdefault(key, tidy(word) if tidy(word).isdecimal() else key)
        else:
            spellings.setdefault(key if len(key) > 2 or key == "no" else tidy(word), tidy(word))
    return tuple(sorted(spellings.values(), key=_numbers_first))


def _numbers_first(word: str) -> tuple[int, float, str]:
    return (0, float(word), word) if re.fullmatch(r"-?\d+", word) else (1, 0, word)


def some(names: Sequence[str], most: int = 6) -> str:
    """A list for a message."""
    shown = ", ".join(map(quote, names[:most]))
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"


def quote(word: str) -> str:
    return repr(word if len(word) <= 60 else word[:57] + "...")
