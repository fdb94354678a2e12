"""A forked child, such as a worker of ``gunicorn --preload``, works and exits."""

import os

import pytest
from toys import run_python

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")

START = """
import os, signal, sys
os.environ.update(OMP_NUM_THREADS="2", OPENBLAS_NUM_THREADS="2", TOKENIZERS_PARALLELISM="true")

def in_child(work):
    sys.stdout.flush()
    if not (child := os.fork()):
        signal.alarm(60)  # ends a child that hangs
        work()
        sys.exit(0)
    print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
"""
SERVER = """
import multiprocessing
import numpy as np
import semgraph as sg

texts, labels = (list(column[::12]) for column in sg.datasets.load_questions(return_X_y=True))
plain, cached = (sg.SentenceEmbedder(sys.argv[1], cache_dir=f) for f in (None, sys.argv[2]))
one, all_ = plain.transform(texts[:1]), plain.transform(texts)
classifier = sg.LeidenClassifier(embedder=cached).fit(texts[6:], labels[6:])
predicted = classifier.predict(texts[6:]).tolist()

def work():
    sg.clear_cache()
    np.testing.assert_allclose(plain.transform(texts[:1]), one, atol=1e-6)
    np.testing.assert_allclose(cached.transform(texts), all_, atol=1e-6)
    assert classifier.predict(texts[6:]).tolist() == predicted

in_child(lambda: None)
in_child(work)
child = multiprocessing.get_context("fork").Process(target=work, daemon=True)
child.start()
child.join(60)
print(child.exitcode)
work()
"""
BUSY = """
import threading, time
from semgraph._core.threads import workers
from semgraph.text.backends._cache import DiskCache

cache, is_busy, has_forked = DiskCache(sys.argv[1], "test"), threading.Event(), threading.Event()

def stay_busy():
    with workers():
        with cache._transaction() as database:
            database.execute("BEGIN EXCLUSIVE")
            is_busy.set()
            time.sleep(0.3)
        has_forked.wait()

def work():
    with workers():
        cache.put({b"key": b"value"})

threading.Thread(target=stay_busy, daemon=True).start()
is_busy.wait()
in_child(work)
has_forked.set()
print(cache.get([b"key"])[b"key"].decode())
"""


@pytest.mark.parametrize("runtime", ["onnx", "torch"])
def test_a_child_embeds_predicts_and_exits(runtime, tmp_path):
    model = "minilm"
    if runtime == "torch":
        from sentence_transformers import SentenceTransformer

        model = tmp_path / "model"
        SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2").save(str(model))
    assert run_python(START + SERVER, model, tmp_path / "cache").split() == ["0"] * 3


def test_a_child_inherits_no_lock_from_a_busy_thread(tmp_path):
    assert run_python(START + BUSY, tmp_path).split() == ["0", "value"]
