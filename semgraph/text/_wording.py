"""How the words of two questions differ, which their vectors do not tell."""

import re
from functools import cached_property
from itertools import takewhile
from typing import Any, Self

from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from semgraph._core.state import immutable
from semgraph.text._markup import MEDIA
from semgraph.text._options import Options, without_letters
from semgraph.text._reading import one_line, visible_text
from semgraph.text.keywords._words import split_words

_NUMBER = re.compile(r"[\d²³¹⁰⁴-⁹₀-₉¼-¾⅐-⅞]+(?:[.,]\d+)*")
#: A hyphen is a minus, unless a longer word stands on one side of it.
_OPERATOR = re.compile(r"[+−=<>≤≥≠×÷^√]|\\[a-zA-Z]+|(?<![^\W\d]{2})-(?![^\W\d]{2})| - ")
_NEGATION = re.compile(r"\b(?:not|cannot|never|except)\b|n['’]t\b", re.I)  # noqa: RUF001
#: In a shorter word, such as x, km or Na, another letter is another meaning.
_SHORTEST_MISSPELT = 3
#: Copies have more than this share of their options in common. So one distractor of four may
#: change, while "both", "neither" and "none of these" among five options prove nothing.
_SHARED_OPTIONS = 2 / 3
#: Two options say the same if they have this share of their words in common.
_SHARED_WORDS = 0.6


@immutable
class Wording:
    """A question without its markup and spacing, and with its options sorted."""

    stem: str
    options: Options

    @classmethod
    def of(cls, stem: str, options: Options) -> Self:
        parts = [one_line(visible_text(text)) for text in (stem, *options)]
        return cls(parts[0], tuple(sorted(without_letters(tuple(parts[1:])))))

    @property
    def parts(self) -> tuple[str, ...]:
        return (self.stem, *self.options)

    @cached_property
    def media(self) -> tuple[str, ...]:
        return tuple(sorted(found for part in self.parts for found in MEDIA.findall(part)))

    @cached_property
    def masked(self) -> "Wording":
        """With every number as 0."""
        stem, *options = (_NUMBER.sub("0", part) for part in self.parts)
        return Wording(stem, tuple(sorted(options)))


def share_more_than_a_stem(one: Wording, other: Wording) -> bool:
    """Whether they have the same pictures, and mostly the same options or else none.

    Where the stems differ in their numbers alone, so may the options.
    """
    if one.media != other.media:
        return False
    if one.stem != other.stem and one.masked.stem == other.masked.stem:
        one, other = one.masked, other.masked
    if one.options == other.options:
        return True
    unmatched = list(other.options)
    for option in one.options:
        alike = (candidate for candidate in unmatched if _say_the_same(option, candidate))
        if match := option if option in unmatched else next(alike, None):
            unmatched.remove(match)
    n_shared = len(other.options) - len(unmatched)
    return n_shared > _SHARED_OPTIONS * max(len(one.options), len(other.options))


def differ_by_a_letter(one: Wording, other: Wording) -> bool:
    """Whether the only difference, in the stem or in one option, could be a typing error."""
    if one.options == other.options:
        return _is_typo(one.stem, other.stem)
    ours, theirs = set(one.options) - set(other.options), set(other.options) - set(one.options)
    return one.stem == other.stem and len(ours) == len(theirs) == 1 and _is_typo(*ours, *theirs)


def ask_the_same(one: str, other: str) -> bool:
    """Whether two stems have the same numbers and operators, and both or neither say "not"."""
    is_negated = [_NEGATION.search(stem) is not None for stem in (one, other)]
    return _formula(one) == _formula(other) and is_negated[0] == is_negated[1]


def swap_one_term(one: str, other: str) -> bool:
    """Whether two stems are one pattern, such as "What is the capital of …?", filled in twice."""
    _, ours, theirs = _difference(_words(one), _words(other))
    terms = [set(words) - ENGLISH_STOP_WORDS for words in (ours, theirs)]
    return all(terms) and not set(ours) & set(theirs)


def _say_the_same(one: str, other: str) -> bool:
    if _is_typo(one, other):
        return True
    ours, theirs = set(_words(one)), set(_words(other))
    is_alike = len(ours & theirs) >= _SHARED_WORDS * len(ours | theirs) > 0
    return is_alike and ask_the_same(one, other) and not swap_one_term(one, other)


def _is_typo(one: str, other: str) -> bool:
    """Whether one letter of a word is added, dropped or changed, or two are swapped."""
    if abs(len(one) - len(other)) > 1:
        return False
    start, ours, theirs = _difference(one, other)
    is_slip = max(len(ours), len(theirs)) == 1 or (len(ours) == 2 and ours == theirs[::-1])
    if not (is_slip and (ours + theirs).replace(" ", "a").isalpha()):
        return False
    before, after = one[:start][::-1], one[start + len(ours) :]
    around = "".join(letter for side in (before, after) for letter in takewhile(str.isalpha, side))
    is_symbol = (around + ours + theirs).isupper()  # as in DNA and RNA, or II and III
    return len(around) + max(len(ours), len(theirs)) >= _SHORTEST_MISSPELT and not is_symbol


def _difference(one: Any, other: Any) -> tuple[int, Any, Any]:
    """Where two sequences first differ, and what each has between their common start and end."""
    start = _n_common(one, other)
    one, other = one[start:], other[start:]
    n_last = _n_common(one[::-1], other[::-1])
    return start, one[: len(one) - n_last], other[: len(other) - n_last]


def _n_common(one: Any, other: Any) -> int:
    differences = (i for i, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differences, min(len(one), len(other)))


def _words(text: str) -> list[str]:
    return [word for word in split_words(text) if word[0].isalnum()]


def _formula(text: str) -> set[str]:
    return {*_NUMBER.findall(text), *map(str.strip, _OPERATOR.findall(text))}
