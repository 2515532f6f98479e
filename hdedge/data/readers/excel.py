"""Excel workbooks with one sheet of data."""

import io
import re
import warnings
import zipfile

from hdedge.data.names import some
from hdedge.data.origin import Origin
from hdedge.data.readers.grid import Record, to_table
from hdedge.data.readers.source import Source
from hdedge.data.table import Table

_UNCALCULATED = re.compile(rb'<c r="(\w+)"(?![^>]*t="str")[^>]*><f[^>]*>[^<]*</f>(?:<v ?/>|<v></v>)?</c>')
"""A formula with no stored result, as programs write them. openpyxl would give an empty cell."""


def read(source: Source) -> Table:
    sheets = _sheets(source)
    # A cover or a page of notes is small, or has one column.
    sizes = {name: sum(sum(map(bool, row)) > 1 for _, row in rows) for name, rows in sheets.items()}
    largest = max(sizes.values(), default=0)
    tables = [name for name, size in sizes.items() if size > largest / 10] or list(sheets)
    if not tables:
        raise source.origin.error("the workbook is empty")
    if len(tables) > 1:
        raise source.origin.error(
            f"the sheets {some(tables)} all hold data: save the one to read as a file of its own"
        )
    origin = Origin(f"{source.path}, sheet {tables[0]!r}", unit="row")
    if len(sheets) > 1:
        origin.warn(
            f"only this sheet is read, and not {some([name for name in sheets if name != tables[0]])}"
        )
    width = max(len(row) for _, row in sheets[tables[0]])
    return to_table(((line, row + [""] * (width - len(row))) for line, row in sheets[tables[0]]), origin)


def _sheets(source: Source) -> dict[str, list[Record]]:
    """The rows of each visible sheet that has any."""
    import openpyxl

    sheets = {}
    try:
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions that it cannot keep
            book = openpyxl.load_workbook(io.BytesIO(source.content), read_only=True, data_only=True)
            for sheet in book.worksheets:
                if sheet.sheet_state == "visible":
                    sheet.reset_dimensions()  # some writers state a wrong size
                    rows = (["" if cell is None else str(cell) for cell in row] for row in sheet.values)
                    sheets[sheet.title] = [(line, row) for line, row in enumerate(rows, 1) if any(row)]
        archive = zipfile.ZipFile(io.BytesIO(source.content))
        parts = [archive.read(name) for name in archive.namelist() if name.startswith("xl/worksheets/")]
    except Exception as error:  # openpyxl passes on whatever its parsers raise
        raise source.origin.error(
            f"it is not a whole Excel workbook, or it has a password ({error})"
        ) from None
    if formula := next(filter(None, map(_UNCALCULATED.search, parts)), None):
        raise source.origin.error(
            f"the formula in {formula[1].decode()} has no result: open the workbook and save it"
        )
    return {name: rows for name, rows in sheets.items() if rows}
