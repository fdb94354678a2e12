"""A text's key phrases, found on this machine."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from math import log, sqrt
from typing import Self, TypeAlias

from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from semgraph._core.state import Record, immutable
from semgraph.text._languages import language_of, main_languages
from semgraph.text._markup import plain_text, prose
from semgraph.text.keywords._words import (
    QUESTION_WORDS,
    is_word,
    join_words,
    split_words,
    stop_words,
)

#: Phrases with weights that sum to one.
Keywords: TypeAlias = list[tuple[str, float]]

#: A word as GloVe's files and releases up to 0.2.0 have it.
SPACED_WORD = re.compile(r"[^\W_]+(?:[-'][^\W_]+)*")
_SPACED_TOKEN = re.compile(rf"{SPACED_WORD.pattern}|\S|\n")
_MAX_WORDS = 3


@immutable
class WordCounts(Record):
    """In how many of ``n_texts`` distinct texts each word occurs, and the texts' ``languages``.

    Those are ``None`` if the words were counted by 0.2.0 or earlier, which read every text as
    plain English. Later texts must then be read that way too.
    """

    frequencies: dict[str, int]
    n_texts: int
    languages: list[str] | None

    @classmethod
    def fit(cls, texts: Iterable[str]) -> Self:
        distinct = set(texts)
        counts = Counter(word for text in distinct for word in set(split_words(prose(text))))
        frequencies = {word: counts[word] for word in sorted(counts) if is_word(word)}
        return cls(frequencies, len(distinct), main_languages(distinct))

    def rarity(self, word: str) -> float:
        """The smoothed inverse document frequency."""
        return 1 + log((1 + self.n_texts) / (1 + self.frequencies.get(word, 0)))


def key_phrases(text: str, bank: WordCounts, n: int) -> Keywords:
    """Runs of content words, ranked by the TF-IDF of their words.

    A text without such words, like ``2 + 2 = ?``, is its own keyword.
    """
    write: Callable[[Iterable[str]], str]
    if bank.languages is None:
        words, write, whole = _plain_english_words(text), " ".join, text
    else:
        words, write, whole = _content_words(text, bank.languages), join_words, plain_text(text)
    phrases = list(_phrases(words))
    counts = Counter(word for phrase in phrases for word in phrase)

    def score(phrase: tuple[str, ...]) -> float:
        return sum(counts[word] * bank.rarity(word) for word in phrase) / sqrt(len(phrase))

    best = sorted(dict.fromkeys(phrases), key=score, reverse=True)[:n]
    total = sum(map(score, best))
    keywords = [(write(phrase), score(phrase) / total) for phrase in best]
    return keywords or [(whole.strip() or text, 1.0)]


def _content_words(text: str, languages: list[str]) -> list[str]:
    """The text's words, with an empty one in place of each that ends a phrase."""
    text = prose(text)
    stops = stop_words(frozenset([*languages, language_of(text)]))
    return [word if is_word(word) and word not in stops else "" for word in split_words(text)]


def _plain_english_words(text: str) -> list[str]:
    def is_content(word: str) -> bool:
        return len(word) > 1 and word not in ENGLISH_STOP_WORDS and not word.isdigit()

    return [word if is_content(word) else "" for word in _SPACED_TOKEN.findall(text.lower())]


def _phrases(words: list[str]) -> Iterator[tuple[str, ...]]:
    for is_content, run in groupby(words, lambda word: bool(word) and word not in QUESTION_WORDS):
        kept = tuple(run) if is_content else ()
        yield from (kept[i : i + _MAX_WORDS] for i in range(0, len(kept), _MAX_WORDS))
