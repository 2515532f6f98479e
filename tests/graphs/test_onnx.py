import json

import numpy as np
import onnx
import pytest
from graphs.extreme_models import altered, cycled
from onnxruntime import InferenceSession
from random_models import SHAPES, random_model, random_rows
from scipy.sparse import csr_array

from hdedge import limits
from hdedge.backends.bundle import write_bundle
from hdedge.backends.onnx import onnx_files
from hdedge.model.bits import BitMatrix
from hdedge.model.encoders import Bundling
from hdedge.model.inputs import Sparse
from hdedge.targets.onnxruntime import TARGETS
from hdedge.targets.rows import rows_for
from hdedge.targets.target import Tools, compare_outputs


def graph_of(model):
    return onnx_files(model, "model")["model.onnx"]


@pytest.mark.parametrize("name", SHAPES)
def test_the_file_is_standard_and_always_the_same(name):
    model = random_model(**SHAPES[name])
    file = graph_of(model)
    assert file == graph_of(random_model(**SHAPES[name]))
    onnx.checker.check_model(file, full_check=True)
    proto = onnx.load_from_string(file)
    assert (proto.ir_version, [(one.domain, one.version) for one in proto.opset_import]) == (7, [("", 13)])
    metadata = {one.key: json.loads(one.value) for one in proto.metadata_props}
    assert tuple(metadata["labels"]) == model.schema.labels


@pytest.mark.parametrize("name", SHAPES)
def test_an_empty_batch_has_empty_outputs(name):
    model = random_model(**SHAPES[name])
    inputs = {"ids": np.empty((0, 3), np.int64), "values": np.empty((0, 3), np.float32)}
    if model.stages[0].takes.kind == "features":
        inputs = {"features": random_rows(model, 0)}
    scores, labels = InferenceSession(graph_of(model)).run(["scores", "labels"], inputs)
    assert (scores.shape, scores.dtype) == ((0, model.n_scores), np.int32)
    assert (labels.shape, labels.dtype) == ((0, len(model.schema.labels)), bool)


def test_a_weight_takes_one_bit():
    assert len(graph_of(random_model(features=1000, dim=512, labels=100))) < 1.4 * 1100 * 512 / 8


def test_a_rows_answer_does_not_depend_on_its_batch():
    model = random_model(**SHAPES["convhd"])
    session, rows = InferenceSession(graph_of(model)), random_rows(model)
    alone = [session.run(["scores"], {"features": row[None]})[0][0] for row in rows]
    assert np.array_equal(alone, model.scores(rows))


@pytest.mark.parametrize("mixed", [False, True])
def test_padding_and_unknown_ids_count_for_nothing(mixed):
    model = random_model(kind="sparse", features=30, mixed=mixed)
    session, row = InferenceSession(graph_of(model)), random_rows(model, 1)
    unknown = [-1, -2, -31, 30, 31, 2**31 + 5, 2**32 + 1, 2**63 - 1, -(2**63)]
    ids = np.array([[*unknown, *row.indices[::-1], 0, 0, 29]], np.int64)
    values = np.array([[5] * len(unknown) + [*row.data[::-1], 0, -0.0, np.nan]], np.float32)
    assert np.array_equal(session.run(["scores"], {"ids": ids, "values": values})[0], model.scores(row))
    no_slots = {"ids": ids[:, :0], "values": values[:, :0]}
    assert np.array_equal(session.run(["scores"], no_slots)[0], model.scores(row * 0))


def test_the_fullest_sparse_row_is_exact():
    slots = limits.ROW_SLOTS.most
    model = random_model(kind="sparse", features=slots, dim=8, bits=7)
    signs = np.where(np.random.default_rng(0).random((slots, 8)) < np.linspace(0, 1, 8), 1, -1)
    model = altered(
        altered(model, Sparse, weight=cycled(slots, 15)), Bundling, matrix=BitMatrix.from_signs(signs)
    )
    values = np.full((1, slots), 9, np.float32)
    inputs = {"ids": np.arange(slots)[None], "values": values}
    assert np.array_equal(
        InferenceSession(graph_of(model)).run(None, inputs)[0], model.scores(csr_array(values))
    )


def flipped(file, rng, matrix_sizes):
    """The file with one random bit of a matrix flipped, and no other change."""
    proto = onnx.load_from_string(file)
    matrices = [tensor for tensor in proto.graph.initializer if tensor.name.startswith("bits")]
    which = rng.choice(len(matrices))
    bits = np.unpackbits(np.frombuffer(matrices[which].raw_data, np.uint8))
    bits[rng.integers(matrix_sizes[which])] ^= 1
    matrices[which].raw_data = np.packbits(bits).tobytes()
    return proto.SerializeToString()


@pytest.mark.parametrize(
    "shape",
    [{"features": 294, "dim": 64, "labels": 6}, {"bits": 1, "dim": 128}, {"kind": "sparse", "features": 300}],
    ids=["scene-sized", "one-bit", "sparse"],
)
def test_parity_catches_each_of_100_flipped_weights(shape, tmp_path):
    """In these models every weight has a say, so every flip changes the function."""
    model, rng = random_model(**shape), np.random.default_rng(0)
    bundle, rows = write_bundle(model, tmp_path, "model", ["onnx"]), rows_for(model)
    sizes = [one.matrix.rows * one.matrix.columns for one in model.stages if hasattr(one, "matrix")]
    original, inputs = graph_of(model), {"features": rows.features}
    if model.find(Sparse):
        padded = rows.features.toarray()
        ids = np.argsort(padded == 0, axis=1, kind="stable")[:, : np.diff(rows.features.indptr).max()]
        inputs = {"ids": ids, "values": np.take_along_axis(padded, ids, axis=1)}

    def verdict(file):
        scores, labels = InferenceSession(file).run(None, inputs)
        return compare_outputs("onnxruntime", model, rows, {"scores": scores, "labels": labels}, "")

    assert verdict(original).ok
    for _ in range(100):
        assert "scores[" in verdict(flipped(original, rng, sizes)).first_mismatch

    bundle.path_of("onnx").write_bytes(flipped(original, rng, sizes))
    assert "scores[" in TARGETS[0].check(bundle, rows, Tools()).first_mismatch
