"""Labels that may be slips of the finger. They are queried, and never merged."""

import re
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import combinations
from typing import NamedTuple
from unicodedata import normalize

import pandas as pd

from semgraph import DataWarning
from semgraph.tagging._bank import BankToTag

_LEVELS = " > "
#: Shorter words differ by one letter too often, as Iran and Iraq do, so only a swap counts there.
_SHORTEST_WORD = 5
_LONGEST_WORD = 45
_MOST_NAMED = 10
#: Numbers, words, and the signs that tell "C" from "C#".
_TOKEN = re.compile(r"-?\d+|[^\W\d_]+|[^\w\s.,:;'\u2019-]")
_NUMERAL = re.compile(r"[ivxlc]+")
#: Where one letter is known to change the meaning, in words that a bank's texts may lack.
_CONTRAST = re.compile(r"^m[ai]cro|^a[bd](?=sor|duc)|[aey]nes?$|[ai][dt]es?$")

Words = tuple[str, ...]


class _Pair(NamedTuple):
    """Two labels or upper levels, and the word of each that differs, unless none really does."""

    names: tuple[str, str]
    words: tuple[str, str] | None


def query_spellings(bank: BankToTag) -> pd.Series:
    """Warn of labels that seem to be others misspelt. By row, the label that was perhaps meant."""
    tags = pd.Series(bank.labels, dtype=object).explode().dropna()
    texts = (" ".join((text, *more)) for text, more in bank.questions[["text", "options"]].values)
    meant = misspellings(Counter(tags), set(bank.label_texts), bank.known.listed, texts)
    if not meant:
        return pd.Series(dtype=object)
    rows: dict[int, str] = {}
    ids = defaultdict(list)
    for row, tag in tags.items():
        for name in filter(meant.__contains__, _levels(tag)):
            rows[row] = meant[name]
            ids[name].append(bank.questions["id"][row])
    doubts = [
        f"{name!r} (question {found[0]!r}{f' and {len(found) - 1:,} more' * (len(found) > 1)}) "
        f"may be {meant[name]!r} misspelt"
        for name, found in ids.items()
    ]
    rest = f", and {len(doubts) - _MOST_NAMED} more that the column 'note' shows"
    warnings.warn(
        f"The label {'; '.join(doubts[:_MOST_NAMED])}{rest * (len(doubts) > _MOST_NAMED)}. Nothing "
        "was merged. Correct a slip in the column 'label'. If a label is right, describe it on the "
        "sheet 'labels' or list it with label_names=, and it is not queried again.",
        DataWarning,
        stacklevel=3,
    )
    return pd.Series(rows, dtype=object)


def misspellings(
    counts: Counter[str], stated: set[str], listed: Iterable[str], texts: Iterable[str]
) -> dict[str, str]:
    """Each doubtful label or upper level of a path, and the one that it resembles.

    A label that someone has ``stated`` is right, and so are two whose words the ``texts`` use.
    Otherwise the one that was not ``listed`` before is in doubt, or else the rarer.
    """
    sizes = Counter[str]()
    for label in sorted({*counts, *stated}):
        sizes.update(dict.fromkeys(_levels(label), counts[label]))
    if not (pairs := list(_pairs(sizes))):
        return {}
    sure, old = ({name for label in some for name in _levels(label)} for some in (stated, listed))
    wanted = {word for pair in pairs for word in pair.words or ()}
    used = {word for text in texts for word in wanted.intersection(_words(text))} if wanted else ()
    meant = {}
    for names, words in pairs:
        are_used = [word in used for word in words] if words else [False, False]
        (*_, doubtful), (*_, other) = sorted(
            (name in sure, is_used, name in old, sizes[name], name)
            for name, is_used in zip(names, are_used, strict=True)
        )
        if doubtful not in sure and not all(are_used):
            meant[doubtful] = other
    return meant


def _levels(label: str) -> list[str]:
    parts = label.split(_LEVELS)
    return [_LEVELS.join(parts[: i + 1]) for i in range(len(parts))]


def _words(text: str) -> Words:
    """Without case and accents. A capital starts a word, as in "PartA"."""
    bare = re.sub("[\u0300-\u036f]", "", normalize("NFD", text))
    return tuple(_TOKEN.findall(re.sub("(?<=[a-z])(?=[A-Z])", " ", bare).casefold()))


def _pairs(names: Iterable[str]) -> Iterator[_Pair]:
    """Names under one parent that differ by one slip. They meet once a letter is left out."""
    alike = defaultdict(list)
    for name in names:
        parent, _, last = name.rpartition(_LEVELS)
        alike[parent, _words(last)].append(name)
    shortened = defaultdict(list)
    for (parent, words), (first, *others) in alike.items():
        if sum(map(len, filter(str.isalpha, words))) >= _SHORTEST_WORD:
            # Case and spaces alone are a matter for merge_labels.
            rivals = (other for other in others if _squeezed(other) != _squeezed(first))
            yield from (_Pair((first, other), None) for other in rivals)
        for i, word in enumerate(words):
            if _has_spelling(word):
                context = hash((parent, words[:i], words[i + 1 :]))
                for rest in {word, *(word[:j] + word[j + 1 :] for j in range(len(word)))}:
                    shortened[context, rest].append((first, word))
    for group in shortened.values():
        for (one, word), (other, other_word) in combinations(group, 2):
            if f"{word}s" == other_word or f"{other_word}s" == word:
                yield _Pair((one, other), None)
            elif _is_slip(word, other_word):
                yield _Pair((one, other), (word, other_word))


def _squeezed(name: str) -> str:
    return "".join(normalize("NFC", name).casefold().split())


def _has_spelling(word: str) -> bool:
    """In a script without case, such as Chinese, one character may be a whole word."""
    return 2 < len(word) <= _LONGEST_WORD and word.islower() and not _NUMERAL.fullmatch(word)


def _is_slip(word: str, other: str) -> bool:
    """Whether two letters were swapped, or one after the first was added, dropped or changed."""
    shorter, longer = sorted([word, other], key=len)
    at = next((i for i, letter in enumerate(shorter) if letter != longer[i]), len(shorter))
    is_as_long = len(shorter) == len(longer)
    if is_as_long and shorter[at : at + 2] == longer[at : at + 2][::-1]:
        return len(longer) > 3 and shorter[at + 2 :] == longer[at + 2 :]
    if at == 0 or len(longer) < _SHORTEST_WORD:  # "Abiotic" is no slip for "Biotic"
        return False
    if not is_as_long:
        return shorter[at:] == longer[at + 1 :]
    is_contrast = _CONTRAST.sub("*", word) == _CONTRAST.sub("*", other)
    return shorter[at + 1 :] == longer[at + 1 :] and not is_contrast
