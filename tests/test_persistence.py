import json
import os
import pickle
import re
import signal
import subprocess
import sys
import zipfile
from pathlib import Path, PureWindowsPath

import hdbscan
import numpy as np
import pandas as pd
import pytest
import skops.io
from every_estimator import CASES, NAMES
from sklearn import config_context
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import (
    RandomForestClassifier,
    StackingClassifier,
    VotingClassifier,
)
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import SVC
from subclasses import OwnClassifier
from toys import run_python, topics

import semgraph
from semgraph import (
    ClusterClassifier,
    LeidenClassifier,
    LeidenClustering,
    SemanticKNNGraph,
    SentenceEmbedder,
    load,
    save,
)
from semgraph.persistence._trust import is_harmless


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
        CalibratedClassifierCV(LeidenClassifier(), cv=2, method="isotonic", ensemble=False),
        CalibratedClassifierCV(LeidenClassifier(), cv=2, method="temperature"),
        VotingClassifier([("a", LeidenClassifier()), ("b", ClusterClassifier())], voting="soft"),
        StackingClassifier([("a", LeidenClassifier())], cv=2),
        LeidenClassifier(embedder=FrozenEstimator(TfidfVectorizer().fit(["what is the"]))),
    ],
    ids=lambda model: type(model).__name__,
)
def test_round_trip(model, questions, tmp_path):
    X, y = questions
    save(model.fit(X[:150], y[:150]), tmp_path / "model")
    np.testing.assert_array_equal(load(tmp_path / "model").predict(X), model.predict(X))
    assert [path.name for path in tmp_path.iterdir()] == ["model"]
    assert (tmp_path / "model").stat().st_size < 5e6  # MiniLM's weights are 90 MB


@pytest.mark.parametrize(
    "container", [pd.Series, pd.Index, pd.array, pd.Categorical, set, "polars"]
)
def test_a_syllabus_in_any_container_can_be_loaded_and_fitted_again(container, tmp_path):
    container = pytest.importorskip("polars").Series if container == "polars" else container
    texts, names = ["modern art", "folk music"], container(["music", "art"])
    clf = LeidenClassifier(label_texts=names, unlabeled=pd.NA, embedder=TfidfVectorizer())
    save(GridSearchCV(clf.fit(texts), {"label_texts": [names]}), tmp_path / "search")
    search = load(tmp_path / "search")
    assert sorted(search.param_grid["label_texts"][0]) == ["art", "music"]
    assert search.estimator.fit(texts).classes_.tolist() == ["art", "music"]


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


@pytest.mark.parametrize(("estimator", "data"), CASES, ids=NAMES)
def test_the_state_names_no_private_module_or_class(estimator, data, tmp_path):
    save(make_pipeline(clone(estimator).fit(*data)), tmp_path / "model")
    with zipfile.ZipFile(tmp_path / "model") as archive:
        written = archive.read("model.json").decode()
        for name in [name for name in archive.namelist() if name.endswith(".skops")]:
            written += zipfile.ZipFile(archive.open(name)).read("schema.json").decode()
    assert not re.search(r"semgraph\.\w", written)
    names = re.findall(r'"kind": "estimator", "name": "(\w+)"', written)
    assert names[0] == type(estimator).__name__
    assert set(names) <= set(semgraph.__all__)
    keys = [json.loads(found) for found in re.findall(r'"keys": (\[".*?"\])', written)]
    assert "version" in keys[1]
    assert not [key for group in keys for key in group if key.startswith("_")]


@pytest.mark.parametrize(("estimator", "data"), CASES, ids=NAMES)
def test_every_estimator_comes_back_with_the_same_state(estimator, data, tmp_path):
    save(clone(estimator).fit(*data), tmp_path / "first")
    save(load(tmp_path / "first"), tmp_path / "second")
    first, second = (zipfile.ZipFile(tmp_path / name) for name in ("first", "second"))
    assert first.namelist() == second.namelist()
    assert all(first.read(n) == second.read(n) for n in first.namelist() if "skops" not in n)


def edit(path, old, new):
    with zipfile.ZipFile(path) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    assert old in files["model.json"]
    files["model.json"] = files["model.json"].replace(old, new)
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (b'"node_of_row"', b'"renamed"', "lacks the part 'node_of_row'"),
        (b'"values": [2, {', b'"values": [99, {', "version 99, from a newer semgraph"),
        (b"LeidenClassifier", b"save", "no estimator called 'save'"),
        (b'"alpha"', b'"omega"', "no parameter 'omega'"),
    ],
)
def test_a_state_that_is_not_understood_fails_in_load(saved, old, new, message):
    edit(saved, old, new)
    with pytest.raises(ValueError, match=message):
        load(saved)


@pytest.mark.parametrize("wrap", [lambda model: model, make_pipeline])
def test_routing_requests_and_output_are_kept(wrap, tmp_path):
    X, y = topics(40)
    with config_context(enable_metadata_routing=True):
        clf = LeidenClassifier().set_fit_request(ids=True).set_output(transform="pandas")
        save(wrap(clf).fit(X, y, ids=range(40, 80)), tmp_path / "model")
        again = clone(load(tmp_path / "model")).fit(X, y, ids=range(100, 140))
        save(SVC().set_fit_request(sample_weight="weight"), tmp_path / "peer")
        assert load(tmp_path / "peer").get_metadata_routing().fit.requests == {
            "sample_weight": "weight"
        }
    assert getattr(again, "steps", [(0, again)])[0][1].ids_[0] == 100
    assert again.transform(X).columns[0] == "community0"


def test_a_path_is_read_as_this_systems(tmp_path):
    save(make_pipeline(SentenceEmbedder(cache_dir=PureWindowsPath("cache/v1"))), tmp_path / "model")
    assert load(tmp_path / "model")[0].cache_dir == Path("cache", "v1")


def test_a_users_subclass_needs_trust_and_then_works(tmp_path):
    X, y = topics(40)
    save(model := OwnClassifier().fit(X, y), tmp_path / "model")
    with pytest.raises(ValueError, match="could run code"):
        load(tmp_path / "model")
    again = load(tmp_path / "model", trusted=["subclasses.OwnClassifier"])
    np.testing.assert_array_equal(again.predict_proba(X), model.predict_proba(X))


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
        "semgraph.text.backends._cache.DiskCache",
        "semgraph.nothing.Here",
        "sklearn.metrics._ranking.partial",
    ],
)
def test_nothing_that_runs_code_is_trusted(name):
    assert not is_harmless(name)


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
