"""A table as people save it gives the clean table's result, or an error with its line and cause."""

import bz2
import gzip
import io
import lzma
import zipfile

import openpyxl
import pytest

from hdedge.data import DataWarning, read_matching, read_training
from hdedge.errors import InputError

CLEAN = "temp,count,colour,label:hot,label:wet\n21.5,1200,red,1,0\n-3.25,15,dark blue,0,1\n1234.5,7,red,1,1\n"
ROWS = [[21.5, 1200, 1], [-3.25, 15, 0], [1234.5, 7, 1]]
LABELS = [["label:hot"], ["label:wet"], ["label:hot", "label:wet"]]
HEADER, *BODY = CLEAN.splitlines()
SEMICOLONS = CLEAN.replace(",", ";")


def lines(*parts):
    return "\n".join(parts) + "\n"


def each_line(change):
    return lines(*(change(at, line) for at, line in enumerate(CLEAN.splitlines())))


SAME = {
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "CR CRLF": CLEAN.replace("\n", "\r\r\n"),
    "no last line end": CLEAN.rstrip(),
    "empty rows": lines("", HEADER, "", BODY[0], "   ", ",,,,", *BODY[1:], ",,,,", ""),
    "semicolons": SEMICOLONS,
    "tabs": CLEAN.replace(",", "\t"),
    "aligned by spaces": CLEAN.replace("dark blue", '"dark blue"').replace(",", "   "),
    "Markdown": each_line(lambda at, line: f"| {line.replace(',', ' | ')} |" + "\n|-|-|-|-|:-|" * (at == 0)),
    "separator hint": "sep=;\n" + SEMICOLONS,
    "decimal commas": SEMICOLONS.replace(".", ","),
    "quoted decimal commas": each_line(
        lambda _, line: '"' + line.replace(",", '","').replace(".", ",") + '"'
    ),
    "thousands points": SEMICOLONS.replace(".", ",").replace("1200", "1.200").replace("1234", "1.234"),
    "thousands commas": CLEAN.replace("1200", '"1,200"').replace("1234.5", '"1,234.5"'),
    "thousands spaces": CLEAN.replace("1200", "1\N{NARROW NO-BREAK SPACE}200"),
    "minus sign": CLEAN.replace("-", "\N{MINUS SIGN}"),
    "exponents": CLEAN.replace("1200", "1.2E+03"),
    "padded with zeros": CLEAN.replace(",15,", ",0015,"),
    "title": lines("Greenhouse, north wing", "", HEADER, *BODY),
    "padded title": lines("Greenhouse,,,,", ",,,,", HEADER, *BODY),
    "export details": lines("Logger,TH-2", "Interval,60", HEADER, *BODY),
    "names above names": lines("Readings,,,Labels,", HEADER, *BODY),
    "comments": lines("# firmware 2, build 7", HEADER, BODY[0], "# restarted", *BODY[1:]),
    "savetxt header": "# " + CLEAN,
    "repeated header": lines(HEADER, BODY[0], HEADER, *BODY[1:]),
    "stray spaces": CLEAN.replace(",", " , "),
    "spaces around quotes": each_line(lambda _, line: ' "' + line.replace(",", '" , "') + '" '),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "trailing separator in rows": lines(HEADER, *(row + "," for row in BODY)),
    "pandas index": each_line(lambda at, line: f"{['', 7, 2, 5][at]},{line}"),
    "pandas index saved twice": each_line(lambda at, line: f"{['Unnamed: 0', 7, 2, 5][at]},{line}"),
    "remarks": each_line(lambda at, line: f"{line},{['Remarks', 'ok', '', 'ok'][at]}"),
    "value in capitals": CLEAN.replace("7,red", "7,RED"),
    "yes and no": lines(HEADER, "21.5,1200,red,Yes,no", "-3.25,15,dark blue,NO,y", "1234.5,7,red,yes,Y"),
    "true and false": lines(HEADER, "21.5,1200,red,True,0.0", "-3.25,15,dark blue,FALSE,1.0", BODY[2]),
    "minus and plus one": CLEAN.replace(",0", ",-1"),
    "ticks": lines(HEADER, "21.5,1200,red,x,", "-3.25,15,dark blue,,X", "1234.5,7,red,x,x"),
}

REFUSED = {
    "word in a number": (
        CLEAN.replace("15", "about 15"),
        "line 3: 'about 15' in column 'count' is not a number",
    ),
    "spreadsheet error": (CLEAN.replace("1234.5", "#DIV/0!"), "line 4: '#DIV/0!' in column 'temp'"),
    "units in cells": (
        CLEAN.replace("5,1", "5 C,1").replace("5,7", "5 C,7"),
        "line 2: '21.5 C' in column 'temp'",
    ),
    "row of units": (lines(HEADER, "C,ppm,,,", *BODY), "line 2: 'C' in column 'temp'"),
    "superscript": (CLEAN.replace("15", "10\N{SUPERSCRIPT TWO}"), "line 3: .* is not a number"),
    "after blank lines": (lines("Title", "", HEADER, "", *BODY[:2], "x,7,red,1,1"), "line 7: 'x'"),
    "after a cell of two lines": (
        CLEAN.replace("dark blue", '"dark\nblue"').replace(",7,", ",x,"),
        "line 5: 'x'",
    ),
    "comma of unknown meaning": (lines(HEADER, '21,"1,200",red,1,0'), "line 2: '1,200' .* in two ways"),
    "both decimal marks": (SEMICOLONS.replace("21.5", "21,5").replace("1200", "1.200"), "line 2: '1.200'"),
    "point of unknown meaning": (
        lines(HEADER, "21,1.200,red,1,0", "3,15,red,0,1"),
        "line 2: '1.200' .* in two ways",
    ),
    "cut inside a quote": (CLEAN + '1,2,red,1,"1', "line 5: a quoted cell does not end"),
    "short row": (CLEAN[:-5], "line 4: the header has 5 columns, and this row has 3"),
    "long row": (CLEAN.replace("21.5", "21,5"), "line 2: the header has 5 columns, and this row has 6"),
    "open quote": (CLEAN.replace("dark", '"dark'), "line 3: a quoted cell does not end"),
    "label that is no flag": (CLEAN.replace("red,1,1", "red,2,1"), "line 4: '2' in column 'label:hot'"),
    "minus one beside zero": (CLEAN.replace("red,1,1", "red,-1,1"), "line 4: '-1' in column 'label:hot'"),
    "two columns of one name": (CLEAN.replace("count", "temp"), "column"),
    "no header": ("1.5,2.5,0.5,a\n2,3,4,b\n", "line 1: these are values"),
    "header only": (HEADER, "no rows"),
    "empty": ("", "empty"),
    "Latin-1": (CLEAN.replace("dark", "d\xe9j\xe0").encode("latin-1"), "line 3: this is not UTF-8"),
    "UTF-16": (CLEAN.encode("utf-16"), "line 1: this is not UTF-8"),
    "UTF-16 without a mark": (CLEAN.encode("utf-16-le"), "line 1: this is not UTF-8"),
}


@pytest.fixture
def schema(save):
    return read_training(save("clean.csv", CLEAN)).schema


def test_the_clean_table(schema):
    assert [(column.name, column.categories) for column in schema.columns] == [
        ("temp", ()),
        ("count", ()),
        ("colour", ("dark blue", "red")),
    ]
    assert (schema.labels, schema.single_label) == (("label:hot", "label:wet"), False)


@pytest.mark.parametrize("variant", SAME)
def test_a_variant_gives_the_clean_result(variant, save, schema, rows, labels):
    path = save("variant.csv", SAME[variant])
    for dataset in (read_training(path), read_matching(path, schema, labelled=True)):
        assert (rows(dataset), labels(dataset), dataset.schema) == (ROWS, LABELS, schema)


@pytest.mark.parametrize("variant", REFUSED)
def test_a_fault_is_named(variant, save, schema):
    content, message = REFUSED[variant]
    path = save("variant.csv", content)
    for read in (read_training, lambda path: read_matching(path, schema, labelled=True)):
        with pytest.raises(InputError, match=f"variant.csv.*{message}"):
            read(path)


def test_columns_are_matched_by_name(save, schema, rows, labels):
    path = save("test.csv", " LABEL:WET,extra,Colour ,COUNT,label:hot,Temp\n0,?!,Red,1200,1,21.5\n")
    dataset = read_matching(path, schema, labelled=True)
    assert (rows(dataset), labels(dataset)) == (ROWS[:1], LABELS[:1])


def test_an_underscore_is_a_space(save, rows):
    schema = read_training(save("train.csv", "acc_x,_spare,label\n1,2,a\n4,3,b\n"), ignore="_*").schema
    assert rows(read_matching(save("test.csv", "Acc X\n7\n"), schema, labelled=False)) == [[7]]


def test_names_that_differ_only_in_case_stay_apart(save, rows):
    schema = read_training(save("train.csv", "V,v,label\n1,2,a\n4,3,b\n")).schema
    assert rows(read_matching(save("test.csv", "v,V\n2,1\n"), schema, labelled=False)) == [[1, 2]]
    with pytest.raises(InputError, match="no column 'v'"):
        read_matching(save("test.csv", "V,w\n2,1\n"), schema, labelled=False)


def test_labels_are_needed_only_for_evaluation(save, schema, rows):
    path = save("test.csv", "temp,count,colour\n21.5,1200,red\n")
    assert rows(read_matching(path, schema, labelled=False)) == ROWS[:1]
    with pytest.raises(InputError, match="no column 'label:hot', 'label:wet'"):
        read_matching(path, schema, labelled=True)


@pytest.mark.parametrize("mark", ["", " ", "?", "NA", "n/a", "NaN", "null", "None", "-", "#N/A"])
def test_a_missing_number(mark, save, rows):
    assert rows(read_training(save("a.csv", CLEAN.replace("15", mark))))[1] == [-3.25, None, 0]


def test_an_unseen_category_is_missing(save, schema, rows):
    with pytest.warns(DataWarning, match="'colour'.*'green'"):
        dataset = read_matching(save("test.csv", CLEAN.replace("dark blue", "green")), schema, labelled=False)
    assert rows(dataset) == [ROWS[0], [-3.25, 15, None], ROWS[2]]


def test_codes_do_not_pass_for_categories(save, schema):
    with pytest.raises(InputError, match="line 2: '1' in column 'colour' is a number"):
        read_matching(save("test.csv", "temp,count,colour\n21.5,1200,1\n"), schema, labelled=False)


def test_totals_are_no_row(save, rows):
    content = each_line(lambda at, line: f"{at or 'id'},{line}") + "Total,1252.75,1222,,2,2\n"
    with pytest.warns(DataWarning, match="line 5 holds totals"):
        assert rows(read_training(save("a.csv", content))) == ROWS


def test_one_bad_cell_far_down_a_file(save):
    body = [f"{n % 7},{n % 2}" for n in range(70_000)]
    body[69_000] = "3x,1"
    with pytest.raises(InputError, match="line 69002: '3x' in column 'level'"):
        read_training(save("a.csv", lines("level,label", *body)))


def zipped(content):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("inner.csv", content)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("suffix", "pack"), [("GZ", gzip.compress), ("bz2", bz2.compress), ("xz", lzma.compress), ("zip", zipped)]
)
def test_compression(suffix, pack, save, rows):
    packed = pack(CLEAN.encode())
    assert rows(read_training(save(f"a.CSV.{suffix}", packed))) == ROWS
    with pytest.raises(InputError, match="not a whole"):
        read_training(save(f"cut.csv.{suffix}", packed[:-9]))


@pytest.mark.parametrize("name", ["a.txt", "a.dat", "a"])
def test_a_table_is_known_by_its_content(name, save, rows):
    content = each_line(lambda at, line: f"{line},{'10:3' + str(at) if at else 'when'}").replace(",", "\t")
    assert rows(read_training(save(name, content))) == ROWS


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for name, cells in sheets.items():
        sheet = book.create_sheet(name)
        for row in cells:
            sheet.append(row)
    book.save(path)
    return path


SHEET = [
    ["Greenhouse"],
    [],
    [None, *HEADER.split(",")],
    [None, 21.5, "1.200", "red", True, False],
    [None, "-3,25", 15, "dark blue", False, True],
    [None, "1.234,5", 7, "red", True, True],
]


def test_a_workbook(tmp_path, schema, rows, labels):
    sheet = [["21,5" if cell == 21.5 else cell for cell in row] for row in SHEET]
    with pytest.warns(DataWarning, match="sheet 'data'.*not 'about'"):
        dataset = read_training(workbook(tmp_path / "a.xlsx", about=[["Made in May"]], data=sheet))
    assert (rows(dataset), labels(dataset), dataset.schema) == (ROWS, LABELS, schema)


@pytest.mark.parametrize(
    ("sheets", "message"),
    [
        ({"data": SHEET}, "sheet 'data', row 4: '1.200' in column 'count' can be read in two ways"),
        ({"train": SHEET, "test": SHEET}, "the sheets 'train', 'test' all hold data"),
        ({"data": [["x", "label"], ["=1+1", "a"]]}, "the formula in A2 has no result"),
        ({}, "the workbook is empty"),
    ],
)
def test_a_faulty_workbook(sheets, message, tmp_path):
    with pytest.raises(InputError, match=message):
        read_training(workbook(tmp_path / "a.xlsx", **sheets))


def test_files_that_are_not_read(save, tmp_path):
    with pytest.raises(InputError, match="save the data as CSV"):
        read_training(save("a.xls", b"\xd0\xcf"))
    with pytest.raises(InputError, match=r"absent\.csv: No such file"):
        read_training(tmp_path / "absent.csv")


def test_a_header_past_the_limit_is_refused(save):
    with pytest.raises(InputError, match="262,145 columns are past the limit"):
        read_training(save("a.csv", "x," * 2**18 + "label\n"))
