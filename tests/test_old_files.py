"""Files that released versions saved. Never regenerate them: they stand for what users have."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from every_estimator import NAMES
from sklearn.base import clone
from toys import topics

from semgraph import SentenceEmbedder, datasets, load, save, sequence
from semgraph.text._vectors import to_dense

FIXTURES = Path(__file__).parent / "fixtures"
FORMAT_2, FORMAT_3 = (json.loads((FIXTURES / f"format-{n}.json").read_text()) for n in (2, 3))

pytestmark = pytest.mark.filterwarnings("ignore:X does not have valid feature names")


def old(name, version=2):
    return load(FIXTURES / f"format-{version}-{name}.semgraph")


def rows(kind, saved=FORMAT_2):
    given = saved["inputs"][kind]
    return sequence.make_histories(pd.DataFrame(given))[0] if isinstance(given, dict) else given


def test_format_3_has_a_file_for_every_estimator():
    saved = {model["estimator"] for model in FORMAT_3["models"].values()}
    assert saved | {"PerTargetRegressor"} == {*NAMES, "Pipeline"}


@pytest.mark.parametrize("name", FORMAT_3["models"])
def test_format_3_predicts_as_it_did_and_again_after_saving(name, tmp_path):
    expected = FORMAT_3["models"][name]
    save(old(name, 3), tmp_path / "again")
    for model in (old(name, 3), load(tmp_path / "again")):
        output = to_dense(getattr(model, expected["method"])(rows(expected["input"], FORMAT_3)))
        first_columns = output.reshape(len(output), -1)[:, :12]
        np.testing.assert_allclose(first_columns, expected["output"], rtol=1e-3, atol=2e-4)


@pytest.mark.parametrize("name", ["exact", "prototypes", "majority", "few-labels", "clustering"])
def test_banks_of_format_3_go_on_learning(name):
    X, y = topics(50, width=8, seed=2)
    assert old(name, 3).partial_fit(X[:2], y[:2]).partial_fit(X, y).graph_.shape == (92, 92)


def test_tags_and_paths_of_format_3_go_on_learning():
    X = np.eye(8)[[7] * 6] + np.eye(8)[:6] / 20
    assert old("tags", 3).partial_fit(X, [["new", "hard"]] * 6).predict(X)[0] == ["hard", "new"]
    assert old("paths", 3).partial_fit(X, ["unit 9 > new"] * 6).predict(X, level=1)[0] == "unit 9"


@pytest.mark.parametrize(
    "name", ["stgnn", "learnt-maxima", "learnt-codes", "stated-maxima", "ordered"]
)
def test_student_models_of_format_3_go_on_learning_and_advising(name):
    model = old(name, 3)
    maxima = model.max_scores_.sort_index()
    log = pd.DataFrame(FORMAT_3["inputs"][FORMAT_3["models"][name]["input"]])
    X, y = sequence.make_histories(log)
    assert model.recommend(X, n=2)["rank"].tolist() == [1, 2]
    before = model.predict(X)
    assert not np.array_equal(model.partial_fit(X, y).predict(X), before)
    pd.testing.assert_series_equal(model.max_scores_.sort_index(), maxima)


@pytest.mark.parametrize("name", FORMAT_2["models"])
def test_format_2_predicts_as_it_did_and_again_after_saving(name, tmp_path):
    expected = FORMAT_2["models"][name]
    save(old(name), tmp_path / "again")
    for model in (old(name), load(tmp_path / "again")):
        output = to_dense(getattr(model, expected["method"])(rows(expected["input"])))
        np.testing.assert_allclose(output, expected["output"], rtol=1e-3, atol=2e-4)


@pytest.mark.parametrize("name", ["kernel", "majority", "clustering", "graph"])
def test_banks_of_format_2_go_on_learning(name):
    X, y = topics(50, width=8, seed=2)
    assert old(name).partial_fit(X[:2], y[:2]).graph_.shape == (42, 42)
    assert old(name).partial_fit(X, y).graph_.shape == (90, 90)


@pytest.mark.parametrize("name", ["sheaflet", "sheaflet-paper", "gcn", "gat", "sgcn", "sbgnn"])
def test_answer_models_of_format_2_go_on_learning(name):
    model = old(name).partial_fit([["new", 0], ["new", 1]], [1, 1])
    assert model.ability_["new"] > 0


def test_a_saved_bank_keeps_its_embedder():
    bank = old("minilm").partial_fit(["Who was Napoleon?"] * 30, ["history"] * 30).remove([0])
    assert type(bank.embedder_) is SentenceEmbedder
    assert bank.centroids_.shape[1] == 384


def test_declared_classes_stay_fixed():
    with pytest.raises(ValueError, match="not in classes"):
        old("majority").partial_fit(np.ones((1, 8)), ["another"])


def test_a_users_subclass_is_converted_too():
    path = FIXTURES / "format-2-subclass.semgraph"
    with pytest.raises(ValueError, match="could run code"):
        load(path)
    model = load(path, trusted=["subclasses.OwnClassifier"])
    assert (type(model).__name__, model.note_) == ("OwnClassifier", "fitted by a subclass")
    X, y = topics(30, width=8, seed=1)
    assert model.partial_fit(X[:3], y[:3]).score(X, y) > 0.9


def test_an_unfitted_model_keeps_its_parameters():
    model = old("unfitted")
    assert (model.n_neighbors, model.embedder.model) == (7, "mpnet")
    assert not hasattr(model, "classes_")
    assert repr(clone(model)) == repr(model)


def test_banks_of_format_1():
    X, y = topics(30, width=8, seed=1)
    expected = json.loads((FIXTURES / "format-1.json").read_text())
    for name, probabilities in expected.items():
        np.testing.assert_allclose(old(name, 1).predict_proba(X[:3]), probabilities, atol=1e-4)
    clf = old("kernel", 1)
    assert clf.ids_.tolist()[:2] == ["q0", "q1"]
    assert len(clf.review(X)) == 30
    assert clf.partial_fit(X[:2], y[:2]).remove(["q0"]).score(X, y) > 0.9


@pytest.mark.parametrize("name", ["sheaflet", "sbcl", "stgnn", "bilstm"])
def test_networks_of_format_1(name):
    expected = json.loads((FIXTURES / "format-1-networks.json").read_text())[name]
    model = old(name, 1).add_activities({9: [1, 0, 0, 0]})
    if name in ("sheaflet", "sbcl"):
        pairs = [[0, 1], [2, 3], ["new", 0]]
        np.testing.assert_allclose(model.predict_proba(pairs), expected, atol=2e-3)
        assert model.partial_fit([["new", 9]], [1]).ability_["new"] > 0
    else:
        histories, _ = sequence.make_histories(datasets.make_student_log(1, 6, 4).log)
        np.testing.assert_allclose(model.predict(histories), expected, rtol=1e-3)
        assert len(model.recommend(histories)) == 7


@pytest.mark.parametrize("version", [1, 2])
def test_texts_and_ids_open_whole(version):
    ids = ["a", 2**70, "c", 7]
    texts = ["red apples", "green apples", 'naïve 字 "quoted"', "ripe pears"]
    bank = old("texts", version)
    assert bank.ids_.tolist() == ids
    assert bank.explain(texts, n_neighbors=1)["text"].tolist() == texts
    rasch = old("rasch", version)
    assert rasch.activities.to_dict() == dict(zip(ids, texts, strict=True))
    assert rasch.ability_.index.tolist() == ["s1", "s2"]
    assert rasch.predict_proba([["s2", 7]])[0, 1] == pytest.approx(0.6678, abs=1e-4)
