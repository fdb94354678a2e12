import pickle
import shutil
from http.server import BaseHTTPRequestHandler

import numpy as np
import pandas as pd
import polars as pl
import pytest
import torch
from sentence_transformers import SentenceTransformer
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from toys import run_python, serving, unit

from semgraph import SentenceEmbedder
from semgraph.text import _linear, clear_cache
from semgraph.text._encoder import batch_by_length, load_encoder

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
TEXTS = ["What is a gene?", "Who won at Waterloo?", "Solve 2x = 6 for x.", "什么是基因"]


@pytest.fixture(scope="module")
def reference():
    return SentenceTransformer(MINILM, device="cpu")


def test_vectors_equal_sentence_transformers(questions, reference):
    texts = list(questions[0][:80])
    vectors = SentenceEmbedder().fit_transform(texts)
    assert vectors.dtype == np.float32
    np.testing.assert_allclose(vectors, reference.encode(texts), atol=1e-5)


def test_a_document_is_cut_before_it_is_tokenised_and_keeps_its_vector(questions, reference):
    prose = " ".join(questions[0])
    texts = [prose * 3, " " * 20_000 + prose, "a" * 9000 + " " + prose, "字" * 9000, "a" * 9000]
    with pytest.warns(UserWarning, match="4 of 5 texts"):
        vectors = SentenceEmbedder().transform(texts)
    np.testing.assert_allclose(vectors, reference.encode(texts), atol=1e-5)
    encoder = load_encoder(SentenceEmbedder()._source(), torch.device("cpu"), "float32")
    assert len(encoder._trim(texts[0], 256)) < len(prose)


def test_mpnet_equals_sentence_transformers():
    expected = SentenceTransformer("sentence-transformers/all-mpnet-base-v2").encode(TEXTS)
    np.testing.assert_allclose(SentenceEmbedder("mpnet").fit_transform(TEXTS), expected, atol=1e-5)


def test_bert_poolings_equal_the_hidden_states():
    from transformers import AutoModel, AutoTokenizer

    name = "google-bert/bert-base-uncased"
    tokens = AutoTokenizer.from_pretrained(name)(TEXTS[:1], return_tensors="pt")
    with torch.no_grad():
        states = AutoModel.from_pretrained(name)(**tokens).last_hidden_state[0].numpy()
    for model, expected in [("bert-cls", states[0]), ("bert-mean", states.mean(axis=0))]:
        found = SentenceEmbedder(model).fit_transform(TEXTS)[0]
        np.testing.assert_allclose(found, expected, atol=1e-4)


def test_a_folder_keeps_its_prompt_and_is_pinned_by_content(reference, tmp_path):
    prompted = SentenceTransformer(MINILM, prompts={"q": "query: "}, default_prompt_name="q")
    prompted.save(str(tmp_path / "model"))
    embedder = SentenceEmbedder(tmp_path / "model").fit(TEXTS)
    np.testing.assert_allclose(embedder.transform(TEXTS), prompted.encode(TEXTS), atol=1e-5)

    shutil.rmtree(tmp_path / "model")
    reference.save(str(tmp_path / "model"))
    with pytest.raises(ValueError, match="changed since fit"):
        embedder.transform(TEXTS)
    np.testing.assert_allclose(embedder.fit_transform(TEXTS), reference.encode(TEXTS), atol=1e-5)


def test_a_static_model_works(reference, tmp_path):
    from sentence_transformers.sentence_transformer.modules import StaticEmbedding

    static = SentenceTransformer(modules=[StaticEmbedding(reference.tokenizer, embedding_dim=8)])
    static.save(str(tmp_path))
    found = SentenceEmbedder(tmp_path).fit_transform(TEXTS)
    np.testing.assert_allclose(found, static.encode(TEXTS), atol=1e-5)


@pytest.mark.skipif(not _linear.has_int8_kernel(), reason="needs AVX-512 VNNI")
def test_int8_is_close_and_cached_apart(questions):
    texts = questions[0][:50]
    exact = SentenceEmbedder(device="cpu").fit_transform(texts)
    rough = SentenceEmbedder(precision="int8", device="cpu").fit_transform(texts)
    assert 0.99 < (unit(exact) * unit(rough)).sum(axis=1).mean() < 0.99999


def test_int8_without_the_hardware_warns_and_stays_exact(monkeypatch):
    monkeypatch.setattr(_linear, "has_int8_kernel", lambda: False)
    with pytest.warns(UserWarning, match="using float32"):
        found = SentenceEmbedder(precision="int8").fit_transform(TEXTS)
    np.testing.assert_array_equal(found, SentenceEmbedder().transform(TEXTS))


def test_int8_layer_follows_the_float_layer():
    torch.manual_seed(0)
    layer, x = torch.nn.Linear(64, 32), torch.randn(3, 7, 64)
    x[0, 0] = 0
    with torch.no_grad():
        torch.testing.assert_close(_linear.Int8Linear(layer)(x), layer(x), atol=0.03, rtol=0)


def test_each_distinct_text_is_embedded_once_across_clones(embedded):
    embedder = SentenceEmbedder()
    first = embedder.fit_transform(TEXTS * 3)
    first[:] = 0  # the caller's array is not the cache
    again = clone(embedder).fit_transform([*TEXTS, "One more."])
    assert sorted(embedded) == sorted([*TEXTS, "One more."])
    assert again.any(axis=1).all()


def test_a_vector_does_not_depend_on_its_batch(questions, embedded):
    texts = list(questions[0][:40])
    together = SentenceEmbedder().transform(texts)
    clear_cache()
    alone = [SentenceEmbedder().transform([text])[0] for text in texts]
    np.testing.assert_allclose(alone, together, atol=1e-6)


def test_batches_hold_equal_lengths_within_the_budget():
    lengths = np.random.default_rng(0).integers(1, 40, 500)
    lengths[0] = 500
    batches = list(batch_by_length(lengths, 64))
    assert sorted(np.concatenate(batches)) == list(range(500))
    assert all(len(set(lengths[batch])) == 1 for batch in batches)
    assert all(lengths[batch].sum() <= 64 or len(batch) == 1 for batch in batches)


def test_truncation_is_counted_also_from_the_cache(reference):
    texts = ["word " * 254, "word " * 255, "other " * 900]
    for _ in range(2):
        with pytest.warns(UserWarning, match="2 of 3 texts .* first is row 1"):
            vectors = SentenceEmbedder().fit_transform(texts)
    np.testing.assert_allclose(vectors, reference.encode(texts), atol=1e-5)


@pytest.mark.parametrize(
    "wrap",
    [
        tuple,
        np.array,
        pd.Series,
        pl.Series,
        lambda texts: pd.Series(texts, dtype="category"),
        lambda texts: pd.DataFrame({"text": texts}),
        lambda texts: pl.DataFrame({"text": texts}),
        lambda texts: [[text] for text in texts],
    ],
)
def test_containers(wrap):
    expected = SentenceEmbedder().transform(TEXTS)
    np.testing.assert_array_equal(SentenceEmbedder().fit_transform(wrap(TEXTS)), expected)


@pytest.mark.parametrize("column", ["text", ["text"]])
def test_in_a_column_transformer(column):
    frame = pd.DataFrame({"text": TEXTS, "marks": [1, 2, 3, 4]}, index=[9, 8, 7, 6])
    both = make_column_transformer((SentenceEmbedder(), column), remainder="passthrough")
    table = both.set_output(transform="pandas").fit_transform(frame)
    assert table.shape == (4, 385)
    assert list(table.index) == [9, 8, 7, 6]


@pytest.mark.parametrize(
    ("X", "message"),
    [
        ("What is a gene?", "single string"),
        (["a", None], "row 1"),
        (["a", "b", " \n"], "row 2"),
        (["a", float("nan")], "row 1"),
        (["a", 3], "row 1"),
        (pd.Series(["a", None], index=["q1", "q2"]), r"row 1 \(index q2\)"),
        (pd.DataFrame({"a": ["x"], "b": ["y"]}), "one column"),
        ({"a", "b"}, "got set"),
        ([], "empty"),
        (["a", "b " * 600_000], "characters in row 1, and the limit"),
    ],
)
def test_bad_texts(X, message):
    with pytest.raises((TypeError, ValueError), match=message):
        SentenceEmbedder().fit(X)


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"model": "/no/such/folder"}, "model='/no/such/folder' could not be loaded"),
        ({"model": 3}, "model must be"),
        ({"precision": "int4"}, "precision must be"),
        ({"device": "abacus"}, "device='abacus'"),
    ],
)
def test_bad_parameters(parameters, message, embedded):
    with pytest.raises((TypeError, ValueError), match=message):
        SentenceEmbedder(**parameters).fit_transform(TEXTS)


def test_pickles_hold_no_weights_and_set_params_takes_effect():
    embedder = SentenceEmbedder().fit(TEXTS)
    assert embedder.transform(TEXTS).shape[1] == 384
    assert len(pickle.dumps(embedder)) < 1000
    assert embedder.set_params(model="mpnet").transform(TEXTS).shape[1] == 768


def test_a_folder_without_its_tokenizer_is_refused(reference, tmp_path):
    reference.save(str(tmp_path))
    for file in [*tmp_path.glob("tokenizer*"), *tmp_path.glob("vocab*")]:
        file.unlink()
    with pytest.raises(ValueError, match="could not be loaded"):
        SentenceEmbedder(tmp_path).fit_transform(TEXTS)


def test_offline_with_and_without_the_model(monkeypatch):
    SentenceEmbedder().fit_transform(TEXTS)
    asked = []

    class DeadHub(BaseHTTPRequestHandler):
        def do_HEAD(self):
            asked.append(self.path)
            self.send_error(403)

        do_GET = do_HEAD

    with serving(DeadHub) as url:
        monkeypatch.setenv("HF_ENDPOINT", url)
        printed = run_python(
            "from semgraph import SentenceEmbedder\n"
            "print(SentenceEmbedder().fit_transform(['a']).shape)\n"
            "try: SentenceEmbedder('never/downloaded').fit(['a'])\n"
            "except ValueError as error: print(error)"
        )
    assert printed.startswith("(1, 384)\nmodel='never/downloaded' could not be loaded")
    assert not [path for path in asked if "MiniLM" in path]
