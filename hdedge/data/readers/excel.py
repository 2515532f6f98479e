"""Excel workbooks with one sheet of data."""

import io
import warnings

from hdedge.data.readers.grid import Record, to_table
from hdedge.data.names import some
from hdedge.data.readers.source import Source
from hdedge.data.table import Origin, Table


def read(source: Source) -> Table:
    sheets = _sheets(source)
    # A cover or a page of notes is small, or has one column.
    sizes = {name: sum(sum(map(bool, row)) > 1 for _, row in rows) for name, rows in sheets.items()}
    largest = max(sizes.values(), default=0)
    tables = [name for name, size in sizes.items() if size > largest / 10] or list(sheets)
    if not tables:
        source.origin.fail("the workbook is empty")
    if len(tables) > 1:
        source.origin.fail(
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
    except Exception as error:  # openpyxl passes on whatever its parsers raise
        source.origin.fail(f"it is not a whole Excel workbook, or it has a password ({error})")
    return {name: rows for name, rows in sheets.items() if rows}
