"""What each column is for, judged from its cells and from names that mean the same in any data set.

A name that can also be a measurement's counts only if the values bear it out: `id` can be a motor's
current, and `t` a temperature.
"""

import re
from collections.abc import Collection, Sequence
from statistics import fmean

import numpy as np

from hdedge.data.cells import Cells
from hdedge.data.names import tidy
from hdedge.data.numbers import is_numeric, parse
from hdedge.model.stage import Array

_MANY_ROWS = 20
"""Fewer values than this can rise or count by chance."""

# These match a name as lower-case words with one space between them.
_UNIT = r"( (in )?([mun]?s|secs?|seconds|millis|utc|local))?"
_UNNAMED = re.compile(r"|unnamed \d+( \d+)?|level \d")
_IDENTIFIER = re.compile(
    r"(.+ )?(id|uid|uuid|guid|identifier)|id .+|(user|subject|session|device|row|sample|record)id"
    r"|(subject|participant|patient|volunteer)( (no|nr|num|number))?"
    r"|(serial|row|line|record) (no|nr|num|number)|user ?name|file ?(name|path)"
)
_OWNER = re.compile(r"(user|person|session|segment|trial|run|recording|experiment|file)( (no|nr|number))?")
_INDEX = re.compile(r"(.+ )?(index|idx|no|nr|number|seq|sequence)|row|line|rownames|serial|key")
_ROW_INDEX = re.compile(r"index|idx|row|rownames|serial|key")
_TIMESTAMP = re.compile(rf"(.+ )?(time ?stamp|date ?time|unix ?time){_UNIT}|date")
_CLOCK = re.compile(
    rf"(.+ )?(time|ts|millis|micros|uptime|elapsed|epoch|date|clock){_UNIT}|ticks?|time ?stamp .+|\w+ed at"
)
_COUNTER = re.compile(rf"t{_UNIT}|[mu]s|secs?|seconds|n|i|sample|frame|packet|step|counter")
_TEXT = re.compile(
    r"(.+ )?(text|sentence|utterance|tweet|review|question|document|abstract)|title|body|content"
)
_REMARK = re.compile(r"notes?|comments?|remarks?")

_DATE = re.compile(
    r"""(\w{3,9},?\ )?                                         # a weekday
    ( \d{4}[-/.]\d\d?[-/.]\d\d? | \d\d?[-/.]\d\d?[-/.](\d{4}|\d\d) | \d{8}(?=[t_ ]\d)
    | \d\d?[ -][a-z]{3,9}[ -]\d{2,4} | [a-z]{3,9}\ \d\d?,?\ \d{4} )
    ([t_ ,]\ ?\d.{0,30})?                                      # a time after the date
    | \d\d?:\d\d(:\d\d)?([.,:]\d+)?(\ ?[ap]m)?                 # a time alone
    """,
    re.VERBOSE,
)


def split_features(
    columns: Sequence[Cells], marks: str, kept: Collection[Cells] = ()
) -> tuple[list[Cells], list[Cells], dict[str, str]]:
    """The table features or else the text columns, and why each other column is neither."""
    prose = [cells for cells in columns if _is_prose(cells, marks)]
    reasons = {c: "" if c in kept else _why_no_feature(c, marks) for c in columns if c not in prose}
    features = [cells for cells, reason in reasons.items() if not reason]
    if len(features) == 1 and not prose and not features[0].declared and _length(features[0]) >= 3:
        prose, features = features, []  # a few sentences, repeated
    texts = [cells for cells in prose if cells in kept or not _REMARK.fullmatch(_plain(cells.name))]
    if not features:
        texts = texts or prose
    elif not any(_outweighs(cells, len(features)) or cells in kept for cells in texts):
        texts = []
    if texts:
        reasons |= dict.fromkeys(features, "a feature beside the text, which the model reads instead")
        features = []
    reasons |= {cells: "free text beside other features" for cells in prose if cells not in texts}
    return features, texts, {cells.name: reason for cells in columns if (reason := reasons.get(cells))}


def _outweighs(text: Cells, n_features: int) -> bool:
    """Whether a text is what the rows are about. A model reads a table or a text, never both."""
    return np.isnan(text.values).mean() < 0.5 and (
        n_features <= 2 or bool(_TEXT.fullmatch(_plain(text.name)))
    )


def _plain(name: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold()))


def _length(cells: Cells) -> float:
    """The mean number of words in a cell. Chinese and Japanese have one in about two characters."""
    sample = (cells.words or [""])[:100]
    return fmean(len(word.split()) + sum(character > "\u2e7f" for character in word) / 2 for word in sample)


def _is_prose(cells: Cells, marks: str) -> bool:
    if not cells.words or cells.declared or _is_date(cells.words):
        return False
    name, length = _plain(cells.name), _length(cells)
    varied = len(cells.words) > min(100, np.isfinite(cells.values).sum() / 2)
    named = name == "text" or (_TEXT.fullmatch(name) and length >= (2 if varied else 4))
    return bool(named or (length >= 3 and varied)) and not is_numeric(cells, marks)


def _is_date(words: Sequence[str]) -> bool:
    sample = words[:200]
    return sum(bool(_DATE.fullmatch(tidy(word).lower())) for word in sample) > 0.7 * len(sample)


def _why_no_feature(cells: Cells, marks: str) -> str:
    name = _plain(cells.name)
    if _UNNAMED.fullmatch(name) and (name or tidy(cells.name) in ("", "#")):
        return "an index, or a column with no name"
    if cells.declared == "date" or _TIMESTAMP.fullmatch(name) or _is_date(cells.words or ()):
        return "a timestamp"
    if _REMARK.fullmatch(name) and (np.isnan(cells.values).all() or not is_numeric(cells, marks)):
        return "remarks"
    if is_numeric(cells, marks):
        numbers = parse(cells, marks)[0]
        return "" if cells.rows is not None else _why_no_measurement(name, numbers[np.isfinite(numbers)])
    named = (
        _IDENTIFIER.fullmatch(name) or name == "user" or (_OWNER.fullmatch(name) and _in_runs(cells.values))
    )
    return "an identifier" if named or _is_varied(cells) else ""


def _is_varied(cells: Cells) -> bool:
    """Whether words recur too seldom to be categories."""
    filled = cells.values[~np.isnan(cells.values)] if cells.rows is None else np.empty(0)
    if cells.rows is not None and len(cells.words or ()) > cells.n_rows / 2:
        return _is_varied(cells.dense())
    share = np.unique(filled).size / max(filled.size, 1)
    return filled.size >= 8 and share > (0.9 if filled.size < 50 else 0.5)


def _in_runs(values: Array) -> bool:
    """Whether each value keeps to one or two stretches of rows."""
    runs = 1 + np.count_nonzero(values[1:] != values[:-1])
    return bool(runs <= min(2 * np.unique(values).size, values.size / 2))


def _why_no_measurement(name: str, numbers: Array) -> str:
    if numbers.size < 2 or np.abs(numbers).max() > 1e30:
        return ""
    steps = np.diff(numbers)
    steps = -steps if (steps < 0).sum() > (steps > 0).sum() else steps  # some logs put the newest row first
    one_way = (steps > 0).sum() > 9 * (steps < 0).sum()
    lowest, highest, many = numbers.min(), numbers.max(), numbers.size >= _MANY_ROWS
    since_1970 = any(9e8 * unit < lowest and highest < 4e9 * unit for unit in (1, 1e3, 1e6, 1e9))
    if since_1970 and one_way and many:
        return "a timestamp"
    if _CLOCK.fullmatch(name) and (many or re.fullmatch(rf"\w+{_UNIT}", name)):
        shuffled = numbers.size >= 8 and _is_even(np.diff(np.sort(numbers)))
        if one_way or since_1970 or shuffled:
            return "a timestamp"
    if _COUNTER.fullmatch(name) and numbers.size > 2 and _is_even(steps):
        return "a timestamp or a row number"
    if lowest < 0 or (numbers % 1).any():
        return ""
    if _IDENTIFIER.fullmatch(name) or (_OWNER.fullmatch(name) and _in_runs(numbers)):
        return "an identifier"
    different = np.unique(numbers).size == numbers.size
    if _INDEX.fullmatch(name) and (
        _is_even(steps) or (different and (one_way or _ROW_INDEX.fullmatch(name)))
    ):
        return "a row number"
    counts = (steps == 1).all() or (different and highest <= numbers.size)
    return "a row number" if counts and many else ""


def _is_even(steps: Array) -> bool:
    """Whether most steps are the same step up, as a clock's are."""
    usual = np.median(steps)
    return bool(usual > 0 and (np.abs(steps - usual) <= usual / 10).mean() > 0.6)
