import pickle
from collections import Counter
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from toys import run_python

from semgraph import LeidenClassifier, QuestionEmbedder, SentenceEmbedder, clear_cache, save
from semgraph.text import _spelling
from semgraph.text._languages import choose_model

PASSAGE = "The miller walked down to the river, where the old wheel turned slowly all day. " * 30
THAI = ["เซลล์คืออะไร", "ฟังก์ชันคืออะไร", "ใครชนะสงคราม"]
ENGLISH = QuestionEmbedder("minilm")


def wrap(text):
    return f'<p dir="ltr" style="text-align: left;">{text}<br></p>'


@pytest.mark.parametrize(
    "pair",
    [
        THAI[:2],
        ["కణం అంటే ఏమిటి?", "ప్రమేయం అంటే ఏమిటి?"],
        ["什么是细胞?", "什么是函数?"],
        ["How many? 🍎🍎", "How many? 🚗"],
        ["How many? 🍎🍎", "How many? 🍎🍎🍎"],
        ["Is 3 ≠ 4?", "Is 3 = 4?"],
        ["What is CO?", "What is Co?"],
        ["Is it a b a c a?", "Is it a c a b a?"],
        ["simplify √125", "simplify √1250"],
        ["What does the <br> tag do?", "What does the <hr> tag do?"],
        ['Name it: <img src="1.png">', 'Name it: <img src="2.png">'],
        ['<img src="1.png">', '<img src="2.png">'],
        ["<p></p>", "<br>"],
        ["if x:\n  a\n  b", "if x:\n  a\nb"],
        [f"{PASSAGE} {n} {PASSAGE}" for n in (1, 2)],
    ],
    ids=range(15),
)
def test_different_texts_get_different_unit_vectors(pair):
    one, other = vectors = ENGLISH.fit_transform(pair)
    assert vectors.dtype == np.float32
    np.testing.assert_allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-5)
    assert one @ other < 0.997


@pytest.mark.parametrize(
    "forms",
    [
        ["What is a gene?", wrap("What is a <b>gene</b>?"), " What is\na\u200b&nbsp;gene? "],
        ["Is a<b and c>d?", wrap("Is a&lt;b and c&gt;d?"), wrap("Is a<b and c>d?")],
        ["Un café?", "Un cafe\u0301?", "Un caf&eacute;?"],
        [
            *(f"Expand {tex}." for tex in ["x^3", "$x^3$", "$$x^3$$", r"\( x^3 \)", r"\[x^3\]"]),
            'Expand <img class="equation_image" data-equation-content="x^3" src="/1">.',
            "Expand x<sup>3</sup>.",
        ],
    ],
    ids=range(4),
)
def test_forms_of_one_text_get_one_vector(forms):
    assert len(np.unique(ENGLISH.transform(forms), axis=0)) == 1


def test_equation_images_do_not_make_questions_alike():
    image = '<img class="equation_image" title="{0}" src="/equation_images/{0}" alt="LaTeX: {0}">'
    one, other = ENGLISH.transform(
        [f"Differentiate {image.format('x^3')}", f"Name the acid {image.format('HCl')}"]
    )
    assert one @ other < 0.3


@pytest.mark.parametrize("form", ["{passage}{question}", "{question} {passage}"])
def test_a_question_is_not_lost_in_its_passage(form, recwarn):
    asked = ["What do the mitochondria of a cell do?", "Who won the battle of Waterloo?"]
    long = ENGLISH.transform([form.format(passage=PASSAGE, question=text) for text in asked])
    related = long @ ENGLISH.transform(["How do cells get energy?", "Who defeated Napoleon?"]).T
    assert (related.diagonal() > related[::-1].diagonal() + 0.05).all()
    assert long[0] @ long[1] < 0.9
    assert not [warning for warning in recwarn if "truncated" in str(warning.message)]


def test_a_large_picture_does_not_count_towards_the_limit():
    text = f'Name this cell. <img src="data:image/png;base64,{"A" * 1_100_000}">'
    with_picture, without = ENGLISH.transform([text, "Name this cell."])
    assert with_picture @ without > 0.98


def test_a_vector_does_not_depend_on_the_other_texts(questions, monkeypatch):
    texts = [*questions[0][:9], PASSAGE, *THAI]
    monkeypatch.setattr("semgraph.text._question.BLOCK_ROWS", 4)
    clear_cache()
    together = ENGLISH.transform(texts)
    clear_cache()
    np.testing.assert_allclose([ENGLISH.transform([t])[0] for t in texts], together, atol=1e-6)


def test_known_and_new_texts_keep_their_rows_and_reach_a_new_cache_dir(tmp_path, embedded):
    expected = ENGLISH.transform(["a", "b", "c"])
    clear_cache()
    ENGLISH.transform(["b"])[:] = 0  # the caller's array is not the cache
    np.testing.assert_allclose(ENGLISH.transform(list("abcb")), expected[[0, 1, 2, 1]], atol=1e-6)
    on_disk = QuestionEmbedder("minilm", cache_dir=tmp_path)
    on_disk.transform(["a"])
    clear_cache()
    embedded.clear()
    np.testing.assert_allclose(on_disk.transform([wrap("a")]), expected[:1], atol=1e-6)
    assert embedded == []


def slow_features(text):
    words = text.split()
    padded = [f" {word} " for word in words]
    grams = [w[i : i + n] for w in padded for n in range(2, 6) for i in range(len(w) - n + 1)]
    return [Counter(grams), Counter([*words, *pairwise(words)])]


@given(st.lists(st.text("abé ", min_size=1, max_size=20).filter(str.strip), min_size=1, max_size=4))
def test_a_wide_sketch_has_the_cosines_of_the_log_counts(texts):
    tables = [pd.DataFrame(part) for part in zip(*map(slow_features, texts), strict=True)]
    parts = [(1 + np.log(table)).fillna(0).to_numpy() for table in tables]
    expected = np.hstack([part / np.linalg.norm(part, axis=1, keepdims=True) for part in parts])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(_spelling, "WIDTH", 2**17)
        found = _spelling.sketch(texts)
    np.testing.assert_allclose(found @ found.T, expected @ expected.T / 2, atol=0.02)


def test_the_vectors_that_saved_models_hold_have_not_changed():
    texts = [wrap(r"Solve \(2x = 6\), 细胞 and ภาษี."), f"{PASSAGE}Who? (A) He"]
    vectors = QuestionEmbedder("minilm", precision="float32").transform(texts)
    assert vectors.shape[1] == 1536
    np.testing.assert_allclose(vectors @ np.sin(np.arange(1536)), [0.1961, -0.6575], atol=1e-3)
    assert ((ENGLISH.transform(texts) * vectors).sum(axis=1) > 0.99).all()


@pytest.mark.parametrize(("model", "precision"), [("minilm", "int8"), ("bert-mean", "float32")])
def test_the_default_precision_is_int8_only_where_that_is_as_good(model, precision):
    vectors = [
        QuestionEmbedder(model, precision=chosen, device="cpu").transform(["What is a gene?"])
        for chosen in ("auto", precision)
    ]
    np.testing.assert_array_equal(*vectors)


@pytest.mark.parametrize(
    ("texts", "model"),
    [
        (["Tinea cruris", "Photosynthesis", "q1", "Is 3 ≠ 4?", "How many? 🍎🍎"], "minilm"),
        ([wrap(r"Solve \(\frac{\alpha}{\beta} \leq \sqrt{\pi}\)"), "2 + 2 = ?"], "minilm"),
        (["What does 细胞 mean in English?"], "minilm"),
        ([*(f"What is gene {n}?" for n in range(50)), *THAI], "minilm"),
        ([*(f"What is gene {n}?" for n in range(7)), *THAI], "multilingual"),
        (["什么是细胞?"], "multilingual"),
        ([wrap("Was ist eine Zelle?")], "multilingual"),
        (["¿Qué es una célula?"], "multilingual"),
    ],
    ids=range(8),
)
def test_the_model_follows_the_language(texts, model):
    assert choose_model(texts) == choose_model(texts[::-1]) == model


def test_auto_keeps_to_its_choice(questions):
    bank = LeidenClassifier().fit(THAI, ["biology", "maths", "history"])
    expected = bank.embedder_.transform(THAI)
    bank.partial_fit(questions[0][:30], questions[1][:30]).remove([0, 1, 2])
    embedder = pickle.loads(pickle.dumps(bank)).embedder_
    assert embedder.model_ == "multilingual"
    np.testing.assert_array_equal(embedder.transform(THAI), expected)
    assert embedder.fit(questions[0]).model_ == "minilm"
    with pytest.raises(NotFittedError):
        clone(embedder).transform(THAI)
    with pytest.raises(ValueError, match="Name the model"):
        QuestionEmbedder(revision="main").fit(THAI)


def test_a_wrapped_bank_is_the_plain_one(questions):
    X, y = list(questions[0][::4]), questions[1][::4]
    plain, wrapped = (LeidenClassifier().fit(texts, y) for texts in (X, list(map(wrap, X))))
    asked = questions[0][1:40:4]
    np.testing.assert_allclose(wrapped.predict_proba(asked), plain.predict_proba(asked), atol=1e-5)
    with pytest.raises(ValueError, match=r"came from a QuestionEmbedder.*SentenceEmbedder\(\)"):
        plain.predict(SentenceEmbedder().transform(asked))


def test_a_new_process_predicts_without_torch_or_telemetry(questions, tmp_path, monkeypatch):
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY", raising=False)
    bank = LeidenClassifier(embedder=QuestionEmbedder(device="cpu"))
    save(bank.fit(questions[0][::4], questions[1][::4]), tmp_path / "bank")
    printed = run_python(
        "import os, sys, semgraph; print(semgraph.load(sys.argv[1]).predict(['What is DNA?'])[0]);"
        "print('torch' in sys.modules, os.environ['ORT_DISABLE_TELEMETRY'])",
        tmp_path / "bank",
    )
    assert printed.splitlines() == [bank.predict(["What is DNA?"])[0], "False 1"]


def test_pandas_output():
    texts = pd.Series(["a", "b"], index=[7, 3])
    table = QuestionEmbedder().set_output(transform="pandas").fit_transform(texts)
    assert (table.index.tolist(), table.columns[-1]) == ([7, 3], "questionembedder1535")
