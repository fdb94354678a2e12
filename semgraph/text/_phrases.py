"""A text's key phrases, found on this machine."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby
from math import log, sqrt

from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

#: Phrases with weights that sum to one.
Keywords = list[tuple[str, float]]

WORD = re.compile(r"[^\W_]+(?:[-'][^\W_]+)*")
_TOKEN = re.compile(rf"{WORD.pattern}|\S|\n")
_QUESTION_WORDS = {"called", "did", "does", "explain", "false", "following", "true"}
_STOP_WORDS = ENGLISH_STOP_WORDS | _QUESTION_WORDS
_MAX_WORDS = 3


def count_documents(texts: Iterable[str]) -> dict[str, int]:
    """In how many of the texts each word occurs."""
    counts = Counter(word for text in texts for word in set(WORD.findall(text.lower())))
    return dict(sorted(counts.items()))


def key_phrases(text: str, frequencies: Mapping[str, int], n_texts: int, n: int) -> Keywords:
    """Runs of content words, ranked by the TF-IDF of their words.

    A text without such words, like ``2 + 2 = ?``, is its own keyword.
    """
    phrases = list(_phrases(text.lower()))
    counts = Counter(word for phrase in phrases for word in phrase)

    def score(phrase: tuple[str, ...]) -> float:
        rarities = (1 + log((1 + n_texts) / (1 + frequencies.get(word, 0))) for word in phrase)
        total = sum(counts[word] * rarity for word, rarity in zip(phrase, rarities, strict=True))
        return total / sqrt(len(phrase))

    best = sorted(dict.fromkeys(phrases), key=score, reverse=True)[:n]
    total = sum(map(score, best))
    return [(" ".join(phrase), score(phrase) / total) for phrase in best] or [(text.strip(), 1.0)]


def _phrases(text: str) -> Iterator[tuple[str, ...]]:
    def is_content(token: str) -> bool:
        return len(token) > 1 and token not in _STOP_WORDS and not token.isdigit()

    for keep, run in groupby(_TOKEN.findall(text), is_content):
        words = tuple(run) if keep else ()
        yield from (words[i : i + _MAX_WORDS] for i in range(0, len(words), _MAX_WORDS))
