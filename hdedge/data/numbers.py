"""Numbers as people write them: decimal commas, thousands marks, typographic signs."""

import re
import unicodedata
from collections.abc import Sequence

import numpy as np

from hdedge.data.cells import Cells, look_up
from hdedge.data.names import MISSING, fold, tidy
from hdedge.model.stage import Array

_NO_NUMBER = MISSING | {"none", "-", "--", "\N{EN DASH}", "\N{EM DASH}", "."}
_YES_NO = {"yes": 1.0, "no": 0.0, "true": 1.0, "false": 0.0}


def _number_pattern(decimal: str, thousands: str) -> str:
    grouped = rf"[1-9]\d{{0,2}}(?:[{thousands}' ]\d{{3}})+"
    return rf"[-+]?(?:(?:{grouped}|\d+)(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][-+]?\d+)?"


_SPELLINGS = {".": re.compile(_number_pattern(".", ",")), ",": re.compile(_number_pattern(",", "."))}
_WITH_UNIT = re.compile(r"[^\w\s]{0,2} ?\d[\d.,' ]*(?:[^\w\s]\w?| \S{1,5})?|-?\d+[.,]\d+\S{1,5}")


def _readings(word: str) -> dict[str, float]:
    """The word's value under each decimal mark that makes it a number."""
    if not word.isascii():
        # NFKC would make 10 squared 102.
        word = "".join(unicodedata.normalize("NFKC", c) if c.isspace() or c >= "\uff00" else c for c in word)
    word = tidy(word).replace("\N{MINUS SIGN}", "-")
    return {
        mark: float(re.sub(rf"[^-+\deE{mark}]", "", word).replace(",", "."))
        for mark, spelling in _SPELLINGS.items()
        if spelling.fullmatch(word)
    }


def is_number(word: str) -> bool:
    return bool(_readings(word))


def _shows(cells: Cells, mark: str) -> bool:
    """Whether a number in the column can be read with this decimal mark alone."""
    if cells.words is None:
        return mark == "." and bool((np.modf(cells.values)[0] > 0).any())
    return any(list(_readings(word)) == [mark] for word in cells.words if mark in word and len(word) < 40)


def _may_be_thousands(cells: Cells) -> bool:
    """Whether 15 stands beside 1.200. A program writes as many decimals every time, or no last zero."""
    words = cells.words or ()
    pointed = [word.strip() for word in words if "." in word]
    if not (len(pointed) >= 20 or any(word.endswith("0") for word in pointed)):
        return False
    return any(re.fullmatch(r"-?[1-9]\d{0,2}", word.strip()) for word in words)


def decimal_marks(columns: Sequence[Cells]) -> str:
    """The marks that these columns are seen to use. They settle what 1,234 and 1.234 mean."""
    if not any("," in word for cells in columns for word in cells.words or ()):
        in_doubt = any(map(_may_be_thousands, columns)) and not any(_shows(cells, ".") for cells in columns)
        return ".," if in_doubt else "."
    return "".join(mark for mark in ".," if any(_shows(cells, mark) for cells in columns))


def parse(cells: Cells, marks: str) -> tuple[Array, Array]:
    """The column as float64, and which cells are not numbers. Among no other numbers, yes is 1 and no 0."""
    if cells.words is None:
        return cells.values, np.zeros(cells.values.size, bool)
    codes, words = cells.coded()
    numbers = [_parse_word(word, marks) for word in words]
    if all(number in (None, 0, 1) or number != number for number in numbers):
        numbers = [_YES_NO.get(fold(word), number) for word, number in zip(words, numbers, strict=True)]
    bad = [number is None for number in numbers]
    return look_up([np.nan if n is None else n for n in numbers], codes, np.nan), look_up(bad, codes, False)


def _parse_word(word: str, marks: str) -> float | None:
    if "_" not in word and not ("," in marks and "." in word):
        try:
            return float(word.replace(",", ".") if marks == "," else word)
        except ValueError:
            pass
    readings = _readings(word)
    if len(set(readings.values())) == 2:
        return readings.get(marks)
    return next(iter(readings.values()), np.nan if fold(word) in _NO_NUMBER else None)


def to_numbers(cells: Cells, marks: str) -> Array:
    numbers, bad = parse(cells, marks)
    if bad.any() and cells.words and is_number(cells.words[int(cells.values[bad.argmax()])]):
        cells.refuse(bad, "can be read in two ways: save numbers with a decimal point and no thousands marks")
    cells.refuse(bad, "is not a number: correct it, or empty the cell if the value is missing")
    return numbers


def is_numeric(cells: Cells, marks: str) -> bool:
    """Whether the column was meant to hold numbers, so that any other cell is a mistake."""
    if cells.declared or cells.words is None:
        return cells.declared in ("", "number")
    numbers, bad = parse(cells, marks)
    if not bad.any():
        return True
    codes, words = cells.coded()
    if not any(character.isdigit() for word in words for character in word):
        return False
    plain = ~np.isnan(numbers)
    dressed = bad & look_up([bool(_WITH_UNIT.fullmatch(tidy(word))) for word in words], codes, False)
    strays = np.unique(codes[bad], return_counts=True)[1]
    # A scale such as 2, 3, 4, "5 or more" is short, and its words recur as mistakes do not.
    if len(words) <= 12 and strays.min() >= max(3, codes.size / 50) and not any(map(_has_fraction, words)):
        return False
    measured = np.unique(codes[plain]).size > max(12, 2 * strays.size)
    return measured or (plain | dressed).sum() >= (bad & ~dressed).sum()


def _has_fraction(word: str) -> bool:
    return re.search(r"\d[.,]\d", word) is not None
