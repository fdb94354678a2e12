"""Interrupts, a full disk, threads, and input past the limits with little memory to spare."""

import gc
import pickle
import sys
import threading
from itertools import count

import numpy as np
import pytest
import torch
from every_estimator import CASES, NAMES
from sklearn.base import clone
from toys import run_python

import semgraph as sg
from semgraph._core.device import one_thread

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's resource limits")
on_every_estimator = pytest.mark.parametrize(("estimator", "data"), CASES, ids=NAMES)


def fit_counting_calls(model, data, interrupt_at=None):
    """Fit, and return the number of calls into the package. One of them may meet Ctrl-C."""
    calls = count()

    def on_event(frame, event, _):
        is_ours = event == "call" and frame.f_globals.get("__name__", "").startswith("semgraph")
        if is_ours and frame.f_code.co_name[0] != "<" and next(calls) == interrupt_at:
            raise KeyboardInterrupt

    # The collector closes generators that earlier interrupts left, and each would count as a call.
    gc.disable()
    sys.setprofile(on_event)
    try:
        model.fit(*data)
    finally:
        sys.setprofile(None)
        gc.enable()
    return next(calls)


@on_every_estimator
def test_an_interrupted_fit_leaves_everything_as_it_was(estimator, data):
    def state():
        return pickle.dumps(model), torch.get_num_threads(), torch.get_rng_state().tolist()

    clone(estimator).fit(*data)  # fills the caches, so that later fits make the same calls
    n_calls = fit_counting_calls(clone(estimator), data)
    model = clone(estimator).fit(*(part[: len(part) * 3 // 4] for part in data))
    before = state()
    for moment in np.linspace(0, n_calls - 1, 9).astype(int):
        with pytest.raises(KeyboardInterrupt):
            fit_counting_calls(model, data, moment)
        assert state() == before


@on_every_estimator
def test_torch_may_default_to_double_precision(estimator, data):
    expected = clone(estimator).fit(*data)
    torch.set_default_dtype(torch.float64)
    try:
        model = clone(estimator).fit(*data)
        method = "predict" if hasattr(model, "predict") else "transform"
        assert getattr(model, method)(data[0]).dtype == getattr(expected, method)(data[0]).dtype
    finally:
        torch.set_default_dtype(torch.float32)


def test_a_thread_that_starts_during_a_prediction_gets_its_cores_back():
    before, seen = torch.get_num_threads(), []

    def predict():
        with one_thread():
            seen.append(torch.get_num_threads())
        seen.append(torch.get_num_threads())

    with one_thread():
        thread = threading.Thread(target=predict)
        thread.start()
        thread.join()
    assert seen == [1, before]
    assert torch.get_num_threads() == before


def under_a_memory_cap(setup, call, megabytes):
    """What ``call`` gives or raises, when it may take only so much more than ``setup`` did."""
    return run_python(f"""
import resource, numpy as np, pandas as pd, polars as pl, semgraph as sg
sg.LeidenClassifier().fit(np.random.default_rng(0).normal(size=(600, 64)), np.arange(600) % 2)
{setup}
size = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (size + {megabytes} * 2**20,) * 2)
try:
    print({call})
except ValueError as error:
    print(error)
""")


def one_long_log(n):
    return f"log = pd.DataFrame(dict(student=7, activity=1, timestamp=range({n}), score=1))"


@on_linux
@pytest.mark.parametrize(
    ("setup", "call", "message"),
    [
        (
            "X = pl.Series(['short'] * 5000 + ['word ' * 10**7])",
            "sg.LeidenClustering().fit(X)",
            "50,000,000 characters in row 5000, and the limit is 1,000,000",
        ),
        (
            "X = np.ones((10**6, 8), 'f')",
            "sg.LeidenClassifier().fit(X, np.arange(10**6))",
            "1,000,000 distinct labels, and the limit is 10,000",
        ),
        (
            one_long_log(1_000_001),
            "sg.make_histories(log, seconds=None)",
            "student 7 has 1,000,001 rows, and the limit is 1,000,000",
        ),
        (
            one_long_log(50_000) + "; X, _ = sg.make_histories(log, seconds=None, window=10_000)",
            "sg.HistoryFeatures().fit(X)",
            "With window=10000",
        ),
    ],
    ids=["text length", "labels", "history length", "window"],
)
def test_past_a_limit_the_refusal_needs_little_memory(setup, call, message):
    assert message in under_a_memory_cap(setup, call, 150)


@on_linux
def test_predict_needs_less_memory_than_its_input_or_its_scores():
    """The input takes 200 MB, and a score for each row and label would take 240 MB."""
    setup = """
X = np.random.default_rng(0).random((200_000, 256), 'f')
clf = sg.LeidenClassifier(n_prototypes=300).fit(X[:900], np.arange(900) % 300)
"""
    assert under_a_memory_cap(setup, "len(clf.predict(X))", 100) == "200000"


@on_linux
def test_windows_are_described_in_blocks():
    """All at once, these 1,500,000 attempts in windows would take 500 MB."""
    setup = (
        one_long_log(15_000)
        + """
X, _ = sg.make_histories(log, seconds=None, window=100)
features = sg.HistoryFeatures().fit(X[:200])
"""
    )
    assert under_a_memory_cap(setup, "len(features.transform(X))", 100) == "15000"


@on_linux
def test_a_full_disk_names_the_cache_and_leaves_it_usable(tmp_path, embedded):
    texts = sg.datasets.load_questions().data
    printed = run_python(
        """
import resource, sys, semgraph as sg
texts = sg.datasets.load_questions().data
embedder = sg.SentenceEmbedder(cache_dir=sys.argv[1]).fit(texts)
embedder.transform(texts[:5])
resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))
try:
    embedder.transform(texts)
except OSError as error:
    print(error)
""",
        tmp_path,
    )
    assert "embeddings.sqlite cannot be used" in printed
    vectors = sg.SentenceEmbedder(cache_dir=tmp_path).transform(texts)
    assert 0 < len(embedded) <= len(texts) - 5
    np.testing.assert_allclose(vectors, sg.SentenceEmbedder().transform(texts + " "), atol=1e-6)
