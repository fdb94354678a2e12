"""A text's key phrases, found on this machine."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby
from math import log, sqrt
from typing import Self

from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from semgraph._core.state import State, immutable

#: Phrases with weights that sum to one.
Keywords = list[tuple[str, float]]

WORD = re.compile(r"[^\W_]+(?:[-'][^\W_]+)*")
_TOKEN = re.compile(rf"{WORD.pattern}|\S|\n")
_QUESTION_WORDS = {"called", "did", "does", "explain", "false", "following", "true"}
_STOP_WORDS = ENGLISH_STOP_WORDS | _QUESTION_WORDS
_MAX_WORDS = 3


@immutable
class WordCounts:
    """In how many of ``n_texts`` distinct texts each word occurs."""

    frequencies: dict[str, int]
    n_texts: int

    @classmethod
    def fit(cls, texts: Iterable[str]) -> Self:
        distinct = set(texts)
        counts = Counter(word for text in distinct for word in set(WORD.findall(text.lower())))
        return cls(dict(sorted(counts.items())), len(distinct))

    def rarity(self, word: str) -> float:
        """The smoothed inverse document frequency."""
        return 1 + log((1 + self.n_texts) / (1 + self.frequencies.get(word, 0)))

    def to_state(self) -> State:
        return {"frequencies": self.frequencies, "n_texts": self.n_texts}

    @classmethod
    def from_state(cls, state: State) -> Self:
        return cls(state["frequencies"], state["n_texts"])


def key_phrases(text: str, bank: WordCounts, n: int) -> Keywords:
    """Runs of content words, ranked by the TF-IDF of their words.

    A text without such words, like ``2 + 2 = ?``, is its own keyword.
    """
    phrases = list(_phrases(text.lower()))
    counts = Counter(word for phrase in phrases for word in phrase)

    def score(phrase: tuple[str, ...]) -> float:
        return sum(counts[word] * bank.rarity(word) for word in phrase) / sqrt(len(phrase))

    best = sorted(dict.fromkeys(phrases), key=score, reverse=True)[:n]
    total = sum(map(score, best))
    return [(" ".join(phrase), score(phrase) / total) for phrase in best] or [(text.strip(), 1.0)]


def _phrases(text: str) -> Iterator[tuple[str, ...]]:
    def is_content(token: str) -> bool:
        return len(token) > 1 and token not in _STOP_WORDS and not token.isdigit()

    for keep, run in groupby(_TOKEN.findall(text), is_content):
        words = tuple(run) if keep else ()
        yield from (words[i : i + _MAX_WORDS] for i in range(0, len(words), _MAX_WORDS))
