import numpy as np
import pytest

from semgraph import KeywordEmbedder
from semgraph.community.audit._keywords import distinctive_words
from semgraph.persistence._legacy._text import CONVERTERS
from semgraph.text._keyword import FittedKeywords
from semgraph.text.keywords._phrases import WordCounts, key_phrases

HTML = r'<p dir="ltr">Reduce \(\frac{1}{2}\), \sqrt{8}&nbsp;<img src="a.gif"> ##figure1.gif##</p>'


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("What is the cell's share of H2O in 1990?", "cell share h2o"),
        (HTML, "reduce"),
        ("什么是细胞的功能?", "细胞 功能"),
        ("細胞の働きは何ですか。", "細胞 働き"),
        ("หัวใจคืออะไร", "หัวใจ"),
        ("प्रकाश संश्लेषण क्या है?", "प्रकाश संश्लेषण"),
        ("కణం అంటే ఏమిటి?", "కణం"),
        ("Какая клетка была для растений?", "клетка растений"),
        ("Quelle est l'énergie d'une cellule?", "énergie cellule"),
        ("¿Cuál es la función de una célula?", "función célula"),
        ("Welche Aufgabe hat die Zelle?", "aufgabe zelle"),
    ],
    ids=range(11),
)
def test_words_are_whole_and_topical(text, words):
    assert set(distinctive_words([text], np.array([0]), 9)[0]) == set(words.split())
    phrases = [phrase for phrase, _ in key_phrases(text, WordCounts.fit([text]), 9)]
    assert all(any(word in phrase for phrase in phrases) for word in words.split())
    assert all(len(phrase) < 0.75 * len(text) for phrase in phrases)


def test_one_languages_stop_word_is_anothers_topic():
    texts = ["Why did they die in the war?", "Was war die Ursache für den Krieg?", None]
    words = distinctive_words(texts, np.array([0, 1, 2]), 5)
    assert {"die", "war"} <= set(words[0])
    assert words[1:] == [["krieg", "ursache"], []]


def test_keywords_in_another_script_get_a_model_that_reads_it():
    texts = ["หัวใจคืออะไร", "ภาษีคืออะไร"]
    heart, tax = KeywordEmbedder().fit_transform(texts)
    assert not np.allclose(heart, tax, atol=0.01)


def test_an_embedder_from_an_earlier_release_finds_the_keywords_that_it_did():
    old = {"_frequencies": {}, "_n_texts": 1, "glove": None, "mean_": None, "fallback_rows_": None}
    words = FittedKeywords.from_state(CONVERTERS["KeywordEmbedder"](old)).words
    found = key_phrases(r"<p dir=ltr>什么是细胞 \frac", words, 5)
    assert [phrase for phrase, _ in found] == ["dir", "ltr", "什么是细胞", "frac"]
