import pickle
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import polars as pl
import pytest
import torch
from sentence_transformers import SentenceTransformer
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from toys import run_python, unit

from semgraph import SentenceEmbedder, clear_cache
from semgraph._core.device import seeded
from semgraph.text.backends._batches import batch_by_length, trim
from semgraph.text.backends._models import ENCODINGS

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
    assert len(trim(texts[0], 256, lambda text: len(text.split()))) < len(prose)


@pytest.mark.filterwarnings("ignore:.*truncated")
@pytest.mark.parametrize("model", ["mpnet", "multilingual"])
def test_named_models_equal_sentence_transformers(model, questions):
    texts = [
        *TEXTS,
        "  เซลล์ ½\n🍎 ",
        " ".join(questions[0][:12]),
    ]  # far enough for MPNet's last bucket
    expected = SentenceTransformer(ENCODINGS[model][0]).encode(texts, batch_size=1)
    np.testing.assert_allclose(SentenceEmbedder(model).fit_transform(texts), expected, atol=1e-5)


def test_bert_poolings_equal_the_hidden_states():
    from transformers import AutoModel, AutoTokenizer

    name = "google-bert/bert-base-uncased"
    tokens = AutoTokenizer.from_pretrained(name)(TEXTS[:1], return_tensors="pt")
    with torch.no_grad():
        states = AutoModel.from_pretrained(name)(**tokens).last_hidden_state[0].numpy()
    for model, expected in [("bert-cls", states[0]), ("bert-mean", states.mean(axis=0))]:
        found = SentenceEmbedder(model).fit_transform(TEXTS[:1])[0]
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


def test_int8_is_close_and_cached_apart(questions):
    texts = questions[0][:50]
    exact = SentenceEmbedder(device="cpu").fit_transform(texts)
    rough = SentenceEmbedder(precision="int8", device="cpu").fit_transform(texts)
    assert 0.99 < (unit(exact) * unit(rough)).sum(axis=1).mean() < 0.99999


def test_int8_for_another_model_warns_and_stays_exact(reference, tmp_path):
    reference.save(str(tmp_path))
    with pytest.warns(UserWarning, match="using float32"):
        found = SentenceEmbedder(tmp_path, precision="int8").fit_transform(TEXTS)
    np.testing.assert_allclose(found, reference.encode(TEXTS), atol=1e-5)


def test_another_model_loads_beside_a_training_thread_and_under_autocast(reference, tmp_path):
    reference.save(str(tmp_path))
    is_training, may_end = threading.Event(), threading.Event()

    def train():
        with seeded(0, torch.device("cpu")):
            is_training.set()
            return may_end.wait(120), torch.rand(3)

    clear_cache()
    with ThreadPoolExecutor(1) as pool:
        training = pool.submit(train)
        is_training.wait()
        with torch.autocast("cpu"):
            found = SentenceEmbedder(tmp_path).fit_transform(TEXTS)
        may_end.set()
    was_not_awaited, draws = training.result()
    assert was_not_awaited
    assert torch.equal(draws, torch.rand(3, generator=torch.Generator().manual_seed(0)))
    np.testing.assert_allclose(found, reference.encode(TEXTS), atol=1e-5)


@pytest.mark.parametrize("family", ["T5", "XLNet"])
def test_a_tokenizer_without_a_limit(family, reference, tmp_path):
    import transformers

    size = {"vocab_size": len(reference.tokenizer), "d_model": 8}
    if family == "T5":
        model = transformers.T5EncoderModel(
            transformers.T5Config(num_layers=1, num_heads=1, **size)
        )
    else:
        model = transformers.XLNetModel(transformers.XLNetConfig(n_layer=1, n_head=1, **size))
    model.save_pretrained(tmp_path)
    tokenizer = transformers.AutoTokenizer.from_pretrained(MINILM, model_max_length=int(1e30))
    tokenizer.save_pretrained(tmp_path)
    texts = [*TEXTS, "word " * 600]
    with torch.no_grad():
        states = [model.eval()(tokenizer(t, return_tensors="pt").input_ids)[0][0] for t in texts]
    expected = [tokens.mean(axis=0).numpy() for tokens in states]
    np.testing.assert_allclose(SentenceEmbedder(tmp_path).fit_transform(texts), expected, atol=1e-4)


def test_a_model_with_code_of_its_own_is_refused_without_false_advice(tmp_path):
    (tmp_path / "config.json").write_text(
        '{"model_type": "own", "auto_map": {"AutoConfig": "own.Config", "AutoModel": "own.Model"}}'
    )
    with pytest.raises(ValueError, match="code of its own") as caught:
        SentenceEmbedder(tmp_path).fit_transform(TEXTS)
    assert "trust_remote_code" not in str(caught.value)


def test_forked_workers_share_a_job_after_their_parent_has_used_threads(reference, tmp_path):
    reference.save(str(tmp_path / "model"))
    printed = run_python(
        "import os; os.environ.update(OMP_NUM_THREADS='2', OPENBLAS_NUM_THREADS='2')\n"
        "import sys, joblib, semgraph as sg\n"
        "texts = [str(n) for n in range(260)]\n"
        "for model in ['minilm', sys.argv[1]]:\n"
        "    first = sg.SentenceEmbedder(model).transform(texts[:1])\n"
        "    sg.clear_cache()\n"
        "    with joblib.parallel_config(backend='multiprocessing'):\n"
        "        every = sg.SentenceEmbedder(model, n_jobs=2).transform(texts)\n"
        "    print(len(every), abs(every[0] - first).max() < 1e-5)",
        tmp_path / "model",
    )
    assert printed.split() == ["260", "True"] * 2


def test_each_distinct_text_is_embedded_once_across_clones(embedded):
    embedder = SentenceEmbedder()
    first = embedder.fit_transform(TEXTS * 3)
    first[:] = 0  # the caller's array is not the cache
    again = clone(embedder).fit_transform([*TEXTS, "One more."])
    assert sorted(embedded) == sorted([*TEXTS, "One more."])
    assert again.any(axis=1).all()


@pytest.mark.parametrize("precision", ["float32", "int8"])
def test_a_vector_does_not_depend_on_its_batch(precision, questions):
    texts, embedder = list(questions[0][:40]), SentenceEmbedder(precision=precision, device="cpu")
    clear_cache()
    together = embedder.transform(texts)
    clear_cache()
    np.testing.assert_allclose([embedder.transform([t])[0] for t in texts], together, atol=1e-6)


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
    assert embedder.set_params(model="bert-cls").transform(TEXTS[:1]).shape[1] == 768


def test_a_folder_without_its_tokenizer_is_refused(reference, tmp_path):
    reference.save(str(tmp_path))
    for file in [*tmp_path.glob("tokenizer*"), *tmp_path.glob("vocab*")]:
        file.unlink()
    with pytest.raises(ValueError, match="could not be loaded"):
        SentenceEmbedder(tmp_path).fit_transform(TEXTS)
