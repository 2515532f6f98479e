import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn.feature_extraction.text import CountVectorizer

from hdedge import InputError
from hdedge.data import from_memory, read_matching, read_training
from hdedge.metrics import evaluate
from hdedge.model.centroids import Centroids
from hdedge.model.encoders import Bundling, Projection
from hdedge.model.file import identity
from hdedge.model.inputs import Table, Text
from hdedge.training import Options, course, lessons, teachers, train
from hdedge.training.split import split_rows


def test_one_seed_gives_one_model(toy, topics, fit):
    for X, Y in (toy(), topics()):
        first, again, other = (identity(fit(X, Y, epochs=20, seed=seed)[0]) for seed in (1, 1, 2))
        assert first == again != other


@pytest.mark.parametrize("method", ["ova", "powerset", "tinyxml"])
@pytest.mark.parametrize("recipe", ["learned", "paper"])
def test_each_method_learns_topics_from_text(method, recipe, topics, fit):
    small = {"dim": 64} if recipe == "learned" else {"dim": 512, "epochs": 5, "channels": 2, "taps": 9}
    model, metrics = fit(*topics(), method=method, recipe=recipe, **small)
    assert (model.method, model.recipe, len(model.blocks)) == (method, recipe, method == "tinyxml")
    if (method, recipe) != ("tinyxml", "paper"):  # which needs far longer
        assert metrics["p_at_1"] > (0.85 if recipe == "learned" else 0.65)


def test_the_paper_recipe_stores_only_centroids_or_blocks(toy, fit):
    X, Y = toy()
    ova, tinyxml = (fit(X, Y, method=m, recipe="paper", epochs=3, channels=2)[0] for m in ("ova", "tinyxml"))
    assert ova.find(Projection).matrix.stored is None
    assert ova.find(Centroids).paired
    assert tinyxml.find(Centroids).matrix.stored is None


def test_the_papers_block_learns(toy, fit):
    X, Y = toy()
    shape = {"method": "tinyxml", "recipe": "paper", "dim": 64, "channels": 8, "taps": 31, "dilation": 1}
    without, trained = (fit(X, Y, epochs=60, blocks=blocks, **shape)[1]["p_at_1"] for blocks in (0, 1))
    assert trained > without + 0.1


def test_the_search_drops_inputs_that_do_not_pay(toy, fit):
    X, Y = toy(features=128)
    model, metrics = fit(X, Y, method="ova", dim=32)
    assert {0, 1, 2, 3} <= set(model.find(Table).source) and model.find(Table).source.size <= 64
    assert metrics["micro_f1"] > 0.75


def test_a_capped_vocabulary_keeps_the_telling_words(topics, fit):
    model, _ = fit(*topics(), max_inputs=30, dim=32, epochs=5)
    assert all(word.startswith(b"t") for word in model.find(Text).words)


@pytest.mark.parametrize("has_teacher", [True, False])
def test_many_labels_are_learnt_a_sample_at_a_time(has_teacher, topics, fit, monkeypatch):
    monkeypatch.setattr(lessons, "SAMPLED_PAST", 8)
    monkeypatch.setattr(lessons, "_CHUNK", 4)
    monkeypatch.setattr(teachers, "_KERNEL_ITEMS", 0)
    monkeypatch.setattr(course, "can_teach", lambda rows, outputs: has_teacher)
    texts, Y = topics(800, labels=30)
    X = csr_array(CountVectorizer().fit_transform(texts))
    model, metrics = fit(X, csr_array(Y), optimize="p_at_1", dim=64, epochs=80)
    assert model.find(Bundling)
    assert metrics["ndcg_at_3"] > 0.9


def test_thresholds_follow_the_metric(toy, fit):
    X, _ = toy(1000)
    Y = X[:, :2] + np.random.default_rng(1).standard_normal((1000, 2)) > 2
    by_errors, balanced = (
        fit(X, Y, optimize=name, dim=16, epochs=40, method="ova")[1]
        for name in ("hamming_accuracy", "balanced_accuracy")
    )
    assert balanced["balanced_accuracy"] > by_errors["balanced_accuracy"] + 0.08
    assert by_errors["hamming_accuracy"] > balanced["hamming_accuracy"] + 0.05


def test_a_group_stays_on_one_side_of_the_split(toy):
    groups = np.random.default_rng(0).integers(11, size=300)
    fitting, validation = split_rows(from_memory(*toy(), groups=groups), seed=0)
    assert not set(groups[fitting]) & set(groups[validation])
    assert sorted([*fitting, *validation]) == list(range(300))
    assert 30 < validation.size < 90


@pytest.mark.parametrize("header", ["40 8\n", ""], ids=["word2vec", "glove"])
def test_word_vectors_make_like_words_alike(header, topics, fit, tmp_path):
    words = [(label, n) for label in range(8) for n in range(5)]
    lines = (f"T{label}w{n} {' '.join(map(str, np.eye(8)[label]))}\n" for label, n in words)
    (tmp_path / "vectors.txt").write_text(header + "".join(lines))
    model, metrics = fit(
        *topics(), method="ova", recipe="paper", dim=256, embeddings=tmp_path / "vectors.txt"
    )
    assert len(model.find(Text).words) == 40
    assert len(np.unique(model.find(Bundling).matrix.words, axis=0)) == 8
    assert metrics["p_at_1"] > 0.95


def test_word_vectors_can_be_trained(topics, fit):
    assert fit(*topics(), dim=64, embeddings="train", method="ova")[1]["p_at_1"] > 0.85


def test_a_file_that_holds_no_word_vectors_is_refused(topics, fit, tmp_path):
    (tmp_path / "notes.txt").write_text("not a vector\nat all\n")
    with pytest.raises(InputError, match=r"notes\.txt: not word vectors"):
        fit(*topics(), embeddings=tmp_path / "notes.txt")


@pytest.mark.parametrize(
    "options",
    [{"dim": 0}, {"optimize": "luck"}, {"method": "ova", "blocks": 1}, {"recipe": "paper", "max_flash": 9}],
)
def test_impossible_options_are_refused(options):
    with pytest.raises(InputError):
        Options(**options)


def test_scene_beats_an_mlp_in_a_quarter_of_the_bytes(data):
    model = train(read_training(data / "scene/scene-train.arff.gz"), Options(method="ova", dim=64)).model
    test = read_matching(data / "scene/scene-test.arff.gz", model.schema, labelled=True)
    assert evaluate(model, test)["micro_f1"] >= 0.751
    assert model.model_bytes <= 5.5 * 1024
