"""The bundle's runner, as a module and as a program."""

import json
import runpy
import select
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from random_models import random_model, random_rows
from scipy.sparse import csr_array

from hdedge.backends.bundle import write_bundle
from hdedge.model.schema import Column


def classifier_of(bundle):
    return runpy.run_path(str(bundle.folder / "runner.py"))["Classifier"]()


def run(bundle, *arguments, python=sys.executable, text=b""):
    return subprocess.run([python, bundle.folder / "runner.py", *arguments], input=text, capture_output=True)


def answers(done, key):
    assert done.returncode == 0, done.stderr
    return [json.loads(line)[key] for line in done.stdout.splitlines()]


def names(model, positions):
    return [[model.schema.labels[label] for label in row] for row in positions]


def with_schema(folder, shape, **fields):
    model = random_model(**shape)
    return write_bundle(replace(model, schema=replace(model.schema, **fields)), folder, "model", ["onnx"])


@pytest.fixture(scope="module")
def named(tmp_path_factory):
    columns = (Column("width"), Column("colour", ("blue", "red", "rosé")), Column("a, b"))
    return with_schema(tmp_path_factory.mktemp("named"), {"features": 3}, columns=columns)


@pytest.fixture(scope="module")
def svmlight(tmp_path_factory):
    return with_schema(tmp_path_factory.mktemp("svmlight"), {"kind": "sparse", "features": 4}, index_base=1)


@pytest.mark.parametrize("name", ["table", "categories-sets", "one-bit-classes", "sparse", "text"])
def test_answers_are_the_references(exported, name):
    bundle, _ = exported(name)
    model, classifier = bundle.model, classifier_of(bundle)
    rows = random_rows(model, 150)
    scores, decision = model.scores(rows), model.stages[-1]
    assert np.array_equal(classifier.scores(rows), scores)
    assert classifier.predict(rows) == names(model, map(np.flatnonzero, decision.apply(scores)))
    for k in (1, 3, 1000):
        assert classifier.top_k(rows, k) == names(model, decision.top_k(scores, k)[0])
    assert classifier.predict([]) == classifier.top_k([]) == []


@pytest.mark.parametrize("name", ["table", "sparse"])
def test_dense_sparse_and_mappings_agree(exported, name):
    bundle, _ = exported(name)
    classifier, rows = classifier_of(bundle), random_rows(bundle.model)
    dense = csr_array(rows).toarray()
    mappings = [{place: value for place, value in enumerate(row) if value != 0} for row in dense.tolist()]
    for form in (dense, dense.tolist(), csr_array(dense), mappings):
        assert np.array_equal(classifier.scores(form), bundle.model.scores(rows))
    for wrong in (dense[:, 1:], dense[0], csr_array(dense[:, 1:]), [{-1: 1.0}], [{dense.shape[1]: 1.0}]):
        with pytest.raises(ValueError, match="feature"):
            classifier.scores(wrong)


def test_a_frames_columns_are_matched_by_name(named):
    rows = random_rows(named.model)
    frame = pd.DataFrame(rows, columns=["width", "colour", "a, b"]).iloc[:, ::-1].assign(other=1)
    assert np.array_equal(classifier_of(named).scores(frame), named.model.scores(rows))


def test_one_text_is_not_taken_for_a_batch_of_letters(exported):
    with pytest.raises(ValueError, match="list of texts"):
        classifier_of(exported("text")[0]).predict("w1 w2")


def test_csv_as_people_save_it_runs_without_hdedge(named, legacy_python, tmp_path):
    file = tmp_path / "rows.csv"
    file.write_bytes(
        '\ufeff"a, b",id, Colour,width\r\n1.5,x,rosé,-1\r\n\r\n?,y, RED ,\r\n1e99,z,green,yes\r\n'.encode()
    )
    rows = np.array([[-1, 2, 1.5], [np.nan, 1, np.nan], [1, np.nan, np.inf]], np.float32)
    scores = named.model.scores(rows)
    assert answers(run(named, file, "--scores", python=legacy_python), "scores") == scores.tolist()
    done, (best, ranking) = (
        run(named, file, "--scores", "--top-k", "2"),
        named.model.stages[-1].top_k(scores, 2),
    )
    assert (answers(done, "labels"), answers(done, "scores")) == (names(named.model, best), ranking.tolist())


def test_svmlight_lines_keep_the_index_base_of_training(svmlight):
    done = run(svmlight, "--scores", text=b"# a comment\n0,2 4:3 1:1\n2:2 # another\n1\n")
    rows = csr_array(np.array([[1, 0, 0, 3], [0, 2, 0, 0], [0, 0, 0, 0]], np.float32))
    assert answers(done, "scores") == svmlight.model.scores(rows).tolist()


def test_each_line_is_a_text(exported, legacy_python):
    bundle, _ = exported("text")
    texts = [*random_rows(bundle.model, 5), b"", b"\xff w1 \xc2"]
    done = run(bundle, "--scores", python=legacy_python, text=b"\r\n".join(texts))
    assert answers(done, "scores") == bundle.model.scores(texts).tolist()


def test_a_pipe_gets_each_answer_before_it_closes(named):
    command = [sys.executable, named.folder / "runner.py"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as process:
        process.stdin.write(b'width,colour,"a, b"\n1,red,2\n')
        assert select.select([process.stdout], [], [], 60)[0]
        assert "labels" in json.loads(process.stdout.readline())


@pytest.mark.parametrize(
    ("bundle", "content", "message"),
    [
        ("named", "width;colour\n", ":1: the header needs the column 'width'"),
        ("named", 'width,colour,"a, b"\n1,red,2\n1,red\n', ":3: expected 3 cells, not 2"),
        ("named", 'width,colour,"a, b"\n1 kg,red,2\n', ":2: '1 kg' is not a number"),
        ("svmlight", "1:1\n0:1\n", ":2: a feature lies outside"),
        ("svmlight", "1:1 1:2\n", ":1: an index appears twice"),
        ("svmlight", "a,b\n", ":1: expected index:value pairs"),
    ],
)
def test_bad_input_names_its_file_and_line(request, tmp_path, bundle, content, message):
    file = tmp_path / "rows"
    file.write_text(content)
    done = run(request.getfixturevalue(bundle), file)
    assert done.returncode == 2 and done.stderr.decode().startswith(f"error: {file}{message}")
