import re
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline
from sklearn.svm import SVC

from semgraph import LeidenClassifier, SemanticKNNGraph, SentenceEmbedder, datasets

PEERS = [SVC(), RandomForestClassifier(50, random_state=0), KNeighborsClassifier()]
QUICKSTART = Path(__file__).parents[1] / "examples" / "quickstart.py"


@pytest.mark.parametrize(
    ("steps", "grid"),
    [
        ([], {"last": [LeidenClassifier(), *PEERS]}),
        (
            [("graph", SemanticKNNGraph())],
            {"last": [LeidenClassifier(), LeidenClassifier(affinity="precomputed"), *PEERS]},
        ),
        (
            [("graph", SemanticKNNGraph(mode="distance"))],
            {"last": [KNeighborsClassifier(metric="precomputed")], "graph__n_neighbors": [5, 9]},
        ),
    ],
    ids=["vectors", "graph", "distances"],
)
def test_pipelines_in_a_parallel_search(steps, grid, questions):
    pipeline = Pipeline([("embed", SentenceEmbedder()), *steps, ("last", LeidenClassifier())])
    search = GridSearchCV(pipeline, grid, cv=3, n_jobs=2, error_score="raise").fit(*questions)
    assert search.cv_results_["mean_test_score"].min() > 0.7
    assert search.predict(["Why did the Roman Empire fall?"]).tolist() == ["history"]


def test_the_classifier_alone_in_a_parallel_search(questions):
    grid = {"n_neighbors": [5, 15], "embedder__model": ["minilm"]}
    search = GridSearchCV(LeidenClassifier(), grid, cv=3, error_score="raise")
    serial = search.fit(*questions).cv_results_["mean_test_score"]
    parallel = search.set_params(n_jobs=2).fit(*questions).cv_results_["mean_test_score"]
    assert serial.tolist() == parallel.tolist()
    assert serial.min() > 0.85


def test_a_search_embeds_each_text_once(questions, embedded):
    X, y = (column[:90] for column in questions)
    grid = {"n_neighbors": [3, 5, 10], "resolution": [1, 2], "readout": ["kernel", "majority"]}
    GridSearchCV(LeidenClassifier(), grid, cv=3, error_score="raise").fit(X, y)
    assert sorted(embedded) == sorted(X)


def test_quickstart(monkeypatch, tmp_path, capsys):
    monkeypatch.setattr("semgraph.cli._inputs.user_cache_path", lambda *_, **__: tmp_path)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    runpy.run_path(str(QUICKSTART), run_name="__main__")
    out = capsys.readouterr().out
    assert "360 questions, 6 labels" in out
    estimate, truth = map(int, re.findall(r"(\d+)%", out)[:2])
    assert truth > 80
    assert abs(estimate - truth) <= 10
    assert len(list(tmp_path.glob("*/report.html"))) == 1
    assert len(list(tmp_path.glob("*/exam/form-?.csv"))) == 2


def test_the_readme_example_runs_on_csv_files(monkeypatch, tmp_path):
    readme = (QUICKSTART.parents[1] / "README.md").read_text("utf-8")
    code = "".join(re.findall(r"(?s)```python(.*?)```", readme))
    monkeypatch.chdir(tmp_path)
    datasets.load_questions().frame.to_csv("questions.csv", index_label="activity")
    datasets.make_student_log(12).log.to_csv("attempts.csv", index=False)
    exec(code, names := {})
    assert len(names["model"].recommend(names["X"], n=3)) == 36
    assert names["clf"].predict(["Why did the Roman Empire fall?"]) == ["history"]
    assert set(names["quiz"].items_.index) == set(names["log"]["activity"])
    assert names["answers"].predict_proba([[7, 3]]).shape == (1, 2)
    scores = np.array([search.cv_results_["mean_test_score"] for search in names["searches"]])
    assert scores.shape == (4, 4)
    assert np.isfinite(scores).all()


def test_a_parallel_search_needs_no_main_guard(tmp_path):
    script = tmp_path / "search.py"
    script.write_text(
        "import numpy, semgraph\n"
        "from sklearn.model_selection import GridSearchCV\n"
        "search = GridSearchCV(semgraph.LeidenClassifier(), {'alpha': [1, 2]}, cv=2, n_jobs=2)\n"
        "print(search.fit(numpy.eye(2)[[0, 1] * 4], [0, 1] * 4).best_score_)\n"
    )
    assert subprocess.check_output([sys.executable, script], timeout=120).strip() == b"1.0"
