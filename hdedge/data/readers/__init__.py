"""One module a format. Each gives a `Table`."""

import re
from pathlib import Path

from hdedge.data.names import fold
from hdedge.data.readers import arff, delimited, excel, fasttext, jsonl, npz, svmlight
from hdedge.data.readers.source import Source, open_source
from hdedge.data.table import Table
from hdedge.model.schema import Schema

_BY_SUFFIX = {
    ".arff": arff,
    ".csv": delimited,
    ".tsv": delimited,
    ".json": jsonl,
    ".jsonl": jsonl,
    ".ndjson": jsonl,
    ".npy": npz,
    ".npz": npz,
    ".svm": svmlight,
    ".svmlight": svmlight,
    ".libsvm": svmlight,
    ".xlsm": excel,
    ".xlsx": excel,
}
_BY_CONTENT = (
    (re.compile(rb"(?im)^[ \t]*@(relation|attribute)\s"), arff),
    (re.compile(rb'\A\W*\{\s*"'), jsonl),
    (re.compile(rb"__label__"), fasttext),
)
_UNREAD = (".xls", ".ods", ".parquet", ".feather", ".pkl", ".pickle", ".mat", ".h5", ".hdf5", ".tar", ".zst")


def read_table(path: Path, schema: Schema | None = None) -> Table:
    """`schema` is that of the model that the rows are for, if there is one yet."""
    source = open_source(path, schema)
    if source.suffix in _UNREAD:
        raise source.origin.error(
            f"hdedge does not read {source.suffix} files: save the data as CSV, .xlsx or .npz"
        )
    if not source.content.strip():
        raise source.origin.error("the file is empty")
    table: Table = (
        _BY_SUFFIX[source.suffix].read(source) if source.suffix in _BY_SUFFIX else _by_content(source)
    )
    if not table.n_rows:
        raise table.origin.error("there are no rows of data")
    return table


def _by_content(source: Source) -> Table:
    head = source.content[: 2**20]
    for pattern, reader in _BY_CONTENT:
        if pattern.search(head):
            return reader.read(source)
    if source.schema and source.schema.text_columns:
        header = re.split(r'[\t,;|"]', head.decode(errors="replace").partition("\n")[0])
        is_table = fold(source.schema.text_columns[0]) in map(fold, header)
        return delimited.read(source) if is_table else fasttext.read(source)
    return svmlight.read(source) if svmlight.resembles(head) else delimited.read(source)
