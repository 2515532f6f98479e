"""What each column is for, judged from its cells and from names that mean the same in any data set.

A name alone never removes a column of measurements: `id` can be a motor's current, and `t` a temperature.
"""

import re
from collections.abc import Sequence

import numpy as np

from hdedge.data.names import fold, some, tidy
from hdedge.data.numbers import is_numeric, parse
from hdedge.data.table import Cells, Table
from hdedge.model.stage import Array

LABEL_PREFIX = re.compile(r"labels? ?:.+")
_LABEL_CONVENTIONS = (
    (LABEL_PREFIX, True),
    (re.compile(r"labels?|class(es)?|targets?|class[ _]?(label|name)"), False),
    (re.compile(r"labels?([ _./-].+|\d+)"), True),
    (re.compile(r"tags"), False),
)
"""In order of trust, each with whether it may name several columns."""

# These match a name as lower-case words with one space between them.
_UNIT = r"( (in )?([mun]?s|secs?|seconds|millis|utc|local))?"
_UNNAMED = re.compile(r"|unnamed \d+( \d+)?|level \d")
_IDENTIFIER = re.compile(
    r"(.+ )?(id|uid|uuid|guid|identifier)|id .+|(user|subject|session|device|row|sample|record)id"
    r"|(subject|participant|patient|volunteer|serial|row|line|record)( (no|nr|num|number))|subject|participant"
    r"|patient|volunteer|user ?name|file ?(name|path)"
)
_OWNER = re.compile(r"(user|person|session|segment|trial|run|recording|experiment|file)( (no|nr|number))?")
_INDEX = re.compile(r"(.+ )?(index|idx|no|nr|number|seq|sequence)|row|line|rownames|serial|key")
_TIMESTAMP = re.compile(rf"(.+ )?(time ?stamp|date ?time|unix ?time){_UNIT}|timestamp .+|date|\w+ed (at|on)")
_CLOCK = re.compile(rf"(.+ )?(time|ts|millis|micros|uptime|elapsed|epoch|date|clock|ticks?){_UNIT}")
_COUNTER = re.compile(rf"t{_UNIT}|[mu]s|secs?|seconds|n|i|sample|frame|packet|step|counter")
_TEXT = re.compile(
    r"(.+ )?(text|sentence|utterance|tweet|review|question|document|abstract)|title|body|content"
)
_REMARK = re.compile(r"notes?|comments?|remarks?")

_DATE = re.compile(
    r"(\w{3,9},? )?(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](\d{4}|\d\d)|\d\d?[ -][a-z]{3,9}[ -]\d{2,4}"
    r"|[a-z]{3,9} \d\d?,? \d{4}|\d{8}(?=[t_ ]\d))([t_ ,].*)?|\d\d?:\d\d(:\d\d)?([.,:]\d+)?( ?[ap]m)?"
)


def conventional_labels(table: Table) -> list[Cells]:
    """The label columns of a table whose user named none."""
    if table.declared_labels:
        return table.find(table.declared_labels)
    for pattern, several in _LABEL_CONVENTIONS:
        found = [name for name in table.names if pattern.fullmatch(fold(name))]
        if len(found) > 1 and not several:
            table.origin.fail(f"any of {some(found)} could be the labels: choose with --labels")
        if found:
            return table.find(found)
    if not table.columns:
        table.origin.fail("it has no labels")
    table.origin.fail(
        "no column is marked as the labels: pass --labels with their names, a glob such as 'tag_*', or a "
        f"Mulan XML file; the columns are {some(table.names, 10)}"
    )


def other_labels(table: Table) -> set[str]:
    """Columns that hold labels even if they were not chosen. As features they would leak the answer."""
    named = (name for name in table.names if re.fullmatch(r"labels?([ _.:/-].+)?", fold(name)))
    return {*table.declared_labels, *named}


def split_features(columns: Sequence[Cells], marks: str) -> tuple[list[Cells], list[Cells], dict[str, str]]:
    """The table features or else the text columns, and why each other column is neither."""
    prose = [cells for cells in columns if _is_prose(cells, marks)]
    reasons = {cells: _why_no_feature(cells, marks) for cells in columns if cells not in prose}
    features = [cells for cells, reason in reasons.items() if not reason]
    texts = [cells for cells in prose if _TEXT.fullmatch(_plain(cells.name))]
    if not features:
        texts = [cells for cells in prose if not _REMARK.fullmatch(_plain(cells.name))] or prose
    if texts:
        reasons |= dict.fromkeys(features, "the model reads the text; --ignore the text to use this")
        features = []
    free = "free text; --ignore the other features to use it"
    reasons |= {cells: free for cells in prose if cells not in texts}
    return features, texts, {cells.name: reason for cells in columns if (reason := reasons.get(cells))}


def _plain(name: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold()))


def _is_prose(cells: Cells, marks: str) -> bool:
    if not cells.words or cells.declared or _is_date(cells.words):
        return False
    name, sample = _plain(cells.name), cells.words[:1000]
    length = np.mean([len(word.split()) + sum(c > "\u2e7f" for c in word) / 2 for word in sample])
    varied = len(cells.words) > np.isfinite(cells.values).sum() / 2
    if name == "text" or (_TEXT.fullmatch(name) and length >= 2 and (varied or length >= 4)):
        return not is_numeric(cells, marks)
    return bool(length >= 3 and (varied or length >= 5 or len(cells.words) > 100))


def _is_date(words: Sequence[str]) -> bool:
    return np.mean([bool(_DATE.fullmatch(tidy(word).lower())) for word in words[:200]] or [0]) > 0.7


def _why_no_feature(cells: Cells, marks: str) -> str:
    name = _plain(cells.name)
    if _UNNAMED.fullmatch(name) and (name or tidy(cells.name) in ("", "#")):
        return "an index, or a column with no name"
    if cells.declared == "date" or _TIMESTAMP.fullmatch(name) or _is_date(cells.words or ()):
        return "a timestamp"
    if _REMARK.fullmatch(name) and (np.isnan(cells.values).mean() > 0.5 or _is_varied(cells)):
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
    filled = cells.values[~np.isnan(cells.values)]
    share = np.unique(filled).size / max(filled.size, 1)
    return cells.words is not None and filled.size >= 8 and share > (0.9 if filled.size < 50 else 0.5)


def _in_runs(values: Array) -> bool:
    """Whether each value keeps to one or two stretches of rows."""
    return 1 + np.count_nonzero(np.diff(values)) <= min(2 * np.unique(values).size, values.size / 2)


def _why_no_measurement(name: str, numbers: Array) -> str:
    if numbers.size < 2 or numbers.min() < 0:
        return ""
    whole = bool((numbers % 1 == 0).all())
    steps = np.diff(numbers / 2) * 2
    rising = (steps >= 0).mean() > 0.9 and (steps > 0).sum() > 9 * (steps < 0).sum()
    since_1970 = any(numbers.min() > 9e8 * unit and numbers.max() < 4e9 * unit for unit in (1, 1e3, 1e6, 1e9))
    if _CLOCK.fullmatch(name) and (rising or since_1970 or _is_even(np.diff(np.sort(numbers)))):
        return "a timestamp"
    if since_1970 and rising and numbers.size >= 20:
        return "a timestamp"
    if whole and (_IDENTIFIER.fullmatch(name) or (_OWNER.fullmatch(name) and _in_runs(numbers))):
        return "an identifier"
    if _COUNTER.fullmatch(name) and _is_even(steps):
        return "a timestamp or a row number"
    if whole and (_INDEX.fullmatch(name) or numbers.size >= 20):
        different = np.unique(numbers).size == numbers.size
        if _INDEX.fullmatch(name) and (_is_even(steps) or (different and (" " not in name or rising))):
            return "a row number"
        counts = (steps == 1).all() or (different and numbers.max() <= numbers.size)
        return "a row number" if counts and numbers.size >= 20 else ""
    return ""


def _is_even(steps: Array) -> bool:
    """Whether most steps are the same step up, as a clock's are."""
    usual = np.median(steps)
    return bool(usual > 0 and (np.abs(steps - usual) <= usual / 10).mean() > 0.6)
