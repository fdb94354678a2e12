"""Two words for each of a bank's communities."""

from collections import Counter
from itertools import chain, islice
from typing import Any
from weakref import WeakKeyDictionary

import pandas as pd

_N_CANDIDATES = 6
#: A word that this share of the communities list is the bank's phrasing, such as "following".
_PHRASING_SHARE = 0.1
#: Words that start with this many of the same letters say the same in a name.
_STEM_LENGTH = 6
# Finding words is most of a map's time. Like a layout, they hold until the bank's rows change.
_WORDS: WeakKeyDictionary[Any, pd.Series] = WeakKeyDictionary()


def name_by_words(model: Any) -> pd.Series:
    """A name by community id, which is empty if the community has no words."""
    neighbors = model.neighbors_
    if neighbors not in _WORDS:
        table = model.describe(n_words=_N_CANDIDATES, n_examples=1).set_index("community")
        _WORDS[neighbors] = pd.Series(choose_words(table["words"].tolist()), table.index, object)
    return _WORDS[neighbors].copy()


def choose_words(candidates: list[list[str]]) -> list[str]:
    """From each list, the first two different words that few of the other lists have."""
    counts = Counter(chain.from_iterable(candidates))
    most = max(2, _PHRASING_SHARE * len(candidates))
    return [_first_two(sorted(words, key=lambda word: counts[word] > most)) for words in candidates]


def _first_two(words: list[str]) -> str:
    others = (word for word in words[1:] if not _are_forms(word, words[0]))
    return ", ".join([*words[:1], *islice(others, 1)])


def _are_forms(first: str, second: str) -> bool:
    """Whether they are as alike as "pound" and "pounds"."""
    length = min(len(first), len(second), _STEM_LENGTH)
    return first[:length] == second[:length]
