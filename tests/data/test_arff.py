import pytest
from scipy.sparse import issparse

from hdedge.data import DataWarning, read_matching, read_training
from hdedge.errors import InputError

HEADER = """% a comment
@RELATION 'plants: -C -2 -other 3'
@attribute 'leaf size' REAL % in cm
@attribute thorns{YES,NO}
@attribute soil {clay, 'peat, wet', "50% \\"sand\\""}
@attribute potted {1,0}
@attribute wild {YES,NO}
@attribute red {0,1}
@DATA
"""
DENSE = HEADER + """1.5,YES,clay,1,YES,1\n0, no ,'peat, wet',0,NO,0\n% gap\n\n?,?,'50% "sand"',1,?,1\n"""
SPARSE = HEADER + """{0 1.5, 5 1}\n{2 'peat, wet',1 NO,3 0,4 NO}\n{0 ?,1 ?,2 '50% "sand"',4 ?,5 1}\n"""
ROWS = [[1.5, 0, 0, 1], [0, 1, 1, 0], [None, None, 2, 1]]
LABELS = [["wild", "red"], [], ["?wild", "red"]]
PLAIN = DENSE.replace(": -C -2", "")


def xml(*names):
    items = "".join(f'<label name="{name}"/>' for name in names)
    return f'<labels xmlns="http://mulan.sourceforge.net/labels">{items}</labels>'


@pytest.mark.parametrize("content", [DENSE, SPARSE], ids=["dense", "sparse"])
def test_quoted_omitted_and_missing_values(content, save, rows, labels):
    dataset = read_training(save("a.arff", content))
    assert (rows(dataset), labels(dataset)) == (ROWS, LABELS)
    assert issparse(dataset.features) == (content is SPARSE)
    categories = [column.categories for column in dataset.schema.columns]
    assert categories == [(), ("YES", "NO"), ("clay", "peat, wet", '50% "sand"'), ()]


def test_a_test_file_may_declare_another_order(save, rows, labels):
    schema = read_training(save("a.arff", DENSE)).schema
    swapped = HEADER.replace("{YES,NO}", "{NO,YES}").replace("{1,0}", "{0,1}") + "{}\n{1 YES,3 1,4 YES}\n"
    dataset = read_matching(save("b.arff", swapped), schema, labelled=True)
    assert (rows(dataset), labels(dataset)) == ([[0, 1, 0, 0], [0, 0, 0, 1]], [[], ["wild"]])


def test_a_table_can_test_what_arff_trained(save, rows):
    schema = read_training(save("a.arff", DENSE)).schema
    path = save("b.csv", "potted,thorns,soil,leaf size\n1,1,clay,1.5\n")
    assert rows(read_matching(path, schema, labelled=False)) == ROWS[:1]


def test_labels_first_and_not_binary(save, labels):
    dataset = read_training(
        save("a.arff", HEADER.replace("-C -2", "-C 2").replace("REAL", "{0,1,2}") + "2,NO,clay,1,NO,1")
    )
    assert dataset.schema.labels == ("leaf size=0", "leaf size=1", "leaf size=2", "thorns")
    assert labels(dataset) == [["leaf size=2"]]


def test_mulan_labels_are_found_beside_the_file(save, labels):
    path = save("plants-train.arff", PLAIN)
    with pytest.raises(InputError, match="pass --labels"):
        read_training(path)
    other = save("other.xml", xml("red", "potted"))
    save("broken.xml", "<labels")
    assert read_training(path).schema.labels == ("red", "potted")
    save("plants.xml", xml("wild", "red"))
    assert labels(read_training(path)) == LABELS
    assert read_training(path, labels=str(other)).left_out == {"wild": "a label that was not chosen"}


def test_a_label_file_that_does_not_fit(save):
    save("a.xml", xml("wild", "blue"))
    with (
        pytest.raises(InputError, match="pass --labels"),
        pytest.warns(DataWarning, match="no column 'blue'"),
    ):
        read_training(save("a.arff", PLAIN))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (DENSE.replace("1.5", "1.5x"), "line 10: '1.5x' in column 'leaf size' is not a number"),
        (SPARSE.replace("0 ?", "0 big"), "line 12: 'big' in column 'leaf size' is not a number"),
        (
            DENSE.replace("YES,clay", "YES,loam"),
            "line 10: 'loam' in column 'soil' is not one of the declared",
        ),
        (DENSE + "1,NO\n", "line 15: the header has 6 attributes, and this row has 2"),
        (DENSE + "1,NO,'clay,1,NO,1\n", "line 15: the quotes"),
        (SPARSE + "{6 1}\n", "line 13: '6 1' is not a new index below 6"),
        (SPARSE + "{0 1,0 2}\n", "line 13: '0 2' is not a new index"),
        (SPARSE + "{0 1}, {5}\n", "line 13: .* no weight"),
        (DENSE.replace("REAL", "relational"), "line 3: the type 'relational'"),
        (DENSE.replace("-C -2", "-C 6"), "-C 6 leaves no feature"),
        (DENSE.replace("@DATA", ""), "no @data line"),
    ],
    ids=lambda value: value[:12],
)
def test_a_fault_is_named(content, message, save):
    with pytest.raises(InputError, match=message):
        read_training(save("a.arff", content))
