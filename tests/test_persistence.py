import json
import os
import pickle
import signal
import subprocess
import sys
import zipfile
from pathlib import Path

import hdbscan
import numpy as np
import pytest
import skops.io
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import SVC
from toys import run_python, topics

from semgraph import (
    ClusterClassifier,
    LeidenClassifier,
    LeidenClustering,
    SemanticKNNGraph,
    SentenceEmbedder,
    datasets,
    load,
    make_histories,
    save,
)
from semgraph.persistence import _is_known

FIXTURES = Path(__file__).parent / "fixtures"


@pytest.fixture
def saved(tmp_path):
    save(LeidenClassifier().fit(*topics(40)), tmp_path / "bank")
    return tmp_path / "bank"


@pytest.mark.parametrize(
    "model",
    [
        LeidenClassifier(class_weight={"history": 2}, random_state=np.random.RandomState(0)),
        LeidenClassifier(readout="majority", embedder=TfidfVectorizer()),
        LeidenClustering(),
        ClusterClassifier(),
        ClusterClassifier(hdbscan.HDBSCAN()),
        make_pipeline(SemanticKNNGraph(), LeidenClassifier(affinity="precomputed")),
        make_pipeline(SentenceEmbedder(), SVC()),
        make_pipeline(SentenceEmbedder(), RandomForestClassifier(3)),
        make_pipeline(LeidenClustering(), KNeighborsClassifier()),
        GridSearchCV(LeidenClassifier(), {"alpha": [0.1, 1]}, cv=2, scoring="f1_macro"),
        GridSearchCV(LeidenClassifier(), {"alpha": [0.1, 1]}, cv=2),
        CalibratedClassifierCV(LeidenClassifier(), cv=2),
    ],
    ids=lambda model: type(model).__name__,
)
def test_round_trip(model, questions, tmp_path):
    X, y = questions
    save(model.fit(X[:150], y[:150]), tmp_path / "model")
    np.testing.assert_array_equal(load(tmp_path / "model").predict(X), model.predict(X))
    assert [path.name for path in tmp_path.iterdir()] == ["model"]
    assert (tmp_path / "model").stat().st_size < 5e6  # MiniLM's weights are 90 MB


def test_a_new_process_predicts_and_learns_the_same(questions, tmp_path):
    X, y = questions
    embedder = SentenceEmbedder(cache_dir=tmp_path / "cache")
    clf = LeidenClassifier(embedder=embedder).fit(X[:200], y[:200])
    save(clf, tmp_path / "bank")
    printed = run_python(
        "import sys, semgraph;"
        "X, y = semgraph.datasets.load_questions(return_X_y=True);"
        "clf = semgraph.load(sys.argv[1]);"
        "print([clf.predict_proba(X).tolist(),"
        "       clf.partial_fit(X[200:], y[200:]).predict_proba(X).tolist()])",
        tmp_path / "bank",
    )
    loaded, grown = json.loads(printed)
    np.testing.assert_array_equal(loaded, clf.predict_proba(X))
    np.testing.assert_array_equal(grown, clf.partial_fit(X[200:], y[200:]).predict_proba(X))


def test_files_of_format_1_still_open():
    """Never regenerate these files: they stand for what users have stored."""
    X, y = topics(30, width=8, seed=1)
    expected = json.loads((FIXTURES / "format-1.json").read_text())
    for name, probabilities in expected.items():
        model = load(FIXTURES / f"format-1-{name}.semgraph")
        np.testing.assert_allclose(model.predict_proba(X[:3]), probabilities, atol=1e-4)
    clf = load(FIXTURES / "format-1-kernel.semgraph")
    assert clf.ids_.tolist()[:2] == ["q0", "q1"]
    assert len(clf.review(X)) == 30
    assert clf.partial_fit(X[:2], y[:2]).remove(["q0"]).score(X, y) > 0.9


def test_networks_of_format_1_still_open():
    histories, _ = make_histories(datasets.make_student_log(1, 6, 4).log)
    pairs = [[0, 1], [2, 3], ["new", 0]]
    for name, expected in json.loads((FIXTURES / "format-1-networks.json").read_text()).items():
        model = load(FIXTURES / f"format-1-{name}.semgraph").add_activities({9: [1, 0, 0, 0]})
        if name in ("sheaflet", "sbcl"):
            np.testing.assert_allclose(model.predict_proba(pairs), expected, atol=2e-3)
            assert model.partial_fit([["new", 9]], [1]).ability_["new"] > 0
        else:
            np.testing.assert_allclose(model.predict(histories), expected, rtol=1e-3)
            assert len(model.recommend(histories)) == 7


@pytest.mark.parametrize("version", [1, 2])
def test_texts_and_ids_of_each_format_open_whole(version):
    ids = ["a", 2**70, "c", 7]
    texts = ["red apples", "green apples", 'naïve 字 "quoted"', "ripe pears"]
    bank = load(FIXTURES / f"format-{version}-texts.semgraph")
    assert bank.ids_.tolist() == ids
    assert bank.explain(texts, n_neighbors=1)["text"].tolist() == texts
    rasch = load(FIXTURES / f"format-{version}-rasch.semgraph")
    assert rasch.activities.to_dict() == dict(zip(ids, texts, strict=True))
    assert rasch.ability_.index.tolist() == ["s1", "s2"]
    assert rasch.predict_proba([["s2", 7]])[0, 1] == pytest.approx(0.6678, abs=1e-4)


def test_what_predictions_cache_is_not_saved():
    X, y = topics(60)
    clf = LeidenClassifier().fit(X, y)
    before = pickle.dumps(clf)
    clf.review(X), clf.explain(X), clf.graph_
    assert pickle.dumps(clf) == before


@pytest.mark.parametrize("share", [0, 0.1, 0.5, 0.999])
def test_a_truncated_file(saved, share):
    saved.write_bytes(saved.read_bytes()[: int(share * saved.stat().st_size)])
    with pytest.raises(ValueError, match="truncated"):
        load(saved)


def test_a_flipped_bit(saved):
    data = bytearray(saved.read_bytes())
    data[len(data) // 3] ^= 1
    saved.write_bytes(data)
    with pytest.raises(ValueError, match="damaged"):
        load(saved)


def test_a_foreign_file(saved):
    skops.io.dump(SVC(), saved)
    with pytest.raises(ValueError, match=r"not written by semgraph\.save"):
        load(saved)


def test_a_newer_file(saved):
    with zipfile.ZipFile(saved, "w") as archive:
        archive.writestr("semgraph.json", json.dumps({"format": 99, "semgraph": "7.0"}))
    with pytest.raises(ValueError, match=r"version 99, from the newer semgraph 7\.0"):
        load(saved)


def test_code_needs_the_users_trust(saved):
    save(FunctionTransformer(os.getcwd), saved)
    with pytest.raises(ValueError, match=r"could run code: \[.*getcwd"):
        load(saved)
    assert load(saved, trusted=[f"{os.getcwd.__module__}.getcwd"]).func is os.getcwd


@pytest.mark.parametrize(
    "name",
    [
        "semgraph.persistence.save",
        "semgraph.persistence.Path",
        "semgraph.persistence.os.getcwd",
        "semgraph.text._cache.DiskCache",
        "semgraph.nothing.Here",
        "sklearn.metrics._ranking.partial",
    ],
)
def test_only_state_classes_are_trusted(name):
    assert not _is_known(name)


def test_a_failed_save_leaves_the_previous_file(saved, monkeypatch):
    def fill_the_disk(model, file):
        file.write(b"half a model")
        raise OSError(28, "No space left on device")

    before = saved.read_bytes()
    monkeypatch.setattr(skops.io, "dump", fill_the_disk)
    with pytest.raises(OSError, match="No space"):
        save(SVC(), saved)
    assert saved.read_bytes() == before
    assert list(saved.parent.iterdir()) == [saved]


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGKILL")
def test_a_kill_during_save_leaves_the_previous_file(saved):
    before = saved.read_bytes()
    code = (
        "import os, signal, sys, semgraph;"
        "os.fsync = lambda file: os.kill(os.getpid(), signal.SIGKILL);"
        "semgraph.save(semgraph.LeidenClustering(), sys.argv[1])"
    )
    assert subprocess.run([sys.executable, "-c", code, saved]).returncode == -signal.SIGKILL
    assert saved.read_bytes() == before
