import sqlite3
import subprocess
import sys
from contextlib import closing
from hashlib import blake2b

import numpy as np
import pytest
from toys import run_python
from tqdm.auto import tqdm

from semgraph import SentenceEmbedder
from semgraph.text import clear_cache
from semgraph.text.backends import _embedding
from semgraph.text.backends._cache import DiskCache, MemoryCache
from semgraph.text.backends._onnx_encoder import OnnxEncoder

TEXTS = ["What is a gene?", "Who won at Waterloo in the year 1815?", "Solve."]
WRITER = """
import sys
from semgraph.text.backends._cache import DiskCache
cache, start = DiskCache(sys.argv[1], "test"), int(sys.argv[2])
for i in range(start, start + int(sys.argv[3])):
    cache.put({b"%d" % i: b"%d" % i * 500, b"shared": b"value"})
    print(i, flush=True)
"""


def test_memory_drops_the_least_recently_used():
    cache = MemoryCache(max_bytes=4)
    cache.put({b"a": b"11", b"b": b"22"})
    cache.get([b"a"])
    cache.put({b"c": b"33"})
    assert cache.get([b"a", b"b", b"c"]) == {b"a": b"11", b"c": b"33"}


def test_a_job_larger_than_the_memory_cache_is_right(monkeypatch):
    expected = SentenceEmbedder().transform(TEXTS)
    monkeypatch.setattr(_embedding, "VECTORS", MemoryCache(max_bytes=2000))
    np.testing.assert_allclose(SentenceEmbedder().transform(TEXTS), expected, atol=1e-6)


def test_a_new_process_reads_the_disk_without_a_model(tmp_path):
    vectors = SentenceEmbedder(cache_dir=tmp_path).fit_transform(TEXTS)
    printed = run_python(
        "import sys, semgraph;"
        "v = semgraph.SentenceEmbedder(cache_dir=sys.argv[1]).fit_transform(sys.argv[2:]);"
        "print(float(v[1, 0]), 'onnxruntime' in sys.modules)",
        tmp_path,
        *TEXTS,
    )
    assert printed == f"{float(vectors[1, 0])} False"
    assert b"Waterloo" not in (tmp_path / "embeddings.sqlite").read_bytes()


def test_models_do_not_share_entries(tmp_path):
    cls, mean = (
        SentenceEmbedder(model, cache_dir=tmp_path).transform(TEXTS[:1])
        for model in ["bert-cls", "bert-mean"]
    )
    assert not np.allclose(cls, mean, atol=0.01)


def test_an_interrupted_job_keeps_its_finished_batches(tmp_path, embedded, monkeypatch):
    def interrupt(self, n):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(tqdm, "update", interrupt)
        with pytest.raises(KeyboardInterrupt):
            SentenceEmbedder(cache_dir=tmp_path).transform(TEXTS)
    clear_cache()
    embedded.clear()
    SentenceEmbedder(cache_dir=tmp_path).transform(TEXTS)
    assert embedded == TEXTS[:2]


def test_a_corrupt_entry_is_embedded_again(tmp_path, embedded):
    embedder = SentenceEmbedder(cache_dir=tmp_path)
    expected = embedder.transform(TEXTS)
    with closing(sqlite3.connect(tmp_path / "embeddings.sqlite")) as database, database:
        database.execute("UPDATE entries SET value = zeroblob(1540) WHERE rowid = 1")
    clear_cache()
    np.testing.assert_allclose(embedder.transform(TEXTS), expected, atol=1e-6)
    assert len(embedded) == 4


def old_cache(folder, embedder, vectors, suffix=""):
    """A cache as earlier releases wrote it, for texts that were not truncated."""
    settings = f"{embedder.fit(TEXTS).revision_} None float32{suffix}"
    keys = [blake2b(f"{settings}\0{text}".encode(), digest_size=20).digest() for text in TEXTS]
    entries = [np.append(vector, 0).astype("<f4").tobytes() for vector in vectors]
    DiskCache(folder, "embeddings").put(dict(zip(keys, entries, strict=True)))
    clear_cache()


def test_an_old_cache_is_served(tmp_path, embedded):
    embedder = SentenceEmbedder(cache_dir=tmp_path)
    old_cache(tmp_path, embedder, np.eye(3, 384))
    embedded.clear()
    np.testing.assert_array_equal(embedder.transform(TEXTS), np.eye(3, 384))
    assert not embedded


def test_old_vectors_that_cannot_be_checked_are_not_served(tmp_path):
    embedder = SentenceEmbedder("multilingual", cache_dir=tmp_path)
    old_cache(tmp_path, embedder, np.ones((3, 384)))
    assert embedder.transform(TEXTS).min() < 0
    old_cache(tmp_path, embedder, np.ones((3, 384)), " whole")
    assert (embedder.transform(TEXTS) == 1).all()


def test_a_ruined_file_is_named(tmp_path):
    (tmp_path / "embeddings.sqlite").write_bytes(b"not a database" * 100)
    with pytest.raises(OSError, match=r"embeddings\.sqlite cannot be used"):
        SentenceEmbedder(cache_dir=tmp_path).transform(TEXTS)


def test_rival_writers_and_a_kill_lose_nothing(tmp_path):
    def start(first, count):
        command = [sys.executable, "-c", WRITER, str(tmp_path), str(first), str(count)]
        return subprocess.Popen(command, stdout=subprocess.PIPE)

    with start(0, 40) as one, start(40, 40) as two, start(1000, 100_000) as victim:
        confirmed = [int(victim.stdout.readline()) for _ in range(10)]
        victim.kill()
        assert one.wait() == two.wait() == 0
    keys = [b"%d" % i for i in [*range(80), *confirmed]]
    assert DiskCache(tmp_path, "test").get(keys) == {key: key * 500 for key in keys}


def test_the_progress_bar_starts_once_the_model_is_loaded(embedded, monkeypatch):
    events, load, bar = [], _embedding.load_encoder, _embedding.progress_bar
    monkeypatch.setattr(_embedding, "load_encoder", lambda *a: events.append("load") or load(*a))
    monkeypatch.setattr(_embedding, "progress_bar", lambda *a: events.append("bar") or bar(*a))
    start = OnnxEncoder._session
    monkeypatch.setattr(OnnxEncoder, "_session", lambda *a: events.append("start") or start(*a))
    SentenceEmbedder().transform(["a new text"])
    assert events == ["load", "start", "bar"]
