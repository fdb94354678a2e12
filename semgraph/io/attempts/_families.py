"""Families of columns that repeat for each question, such as Points1, Points2 and Stu1, Stu2."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from os.path import commonprefix
from typing import Self

from semgraph.io.tables._table import plain_name

#: In a pattern of headers, these stand for a question's number and for any text.
ANY_NUMBER, ANY_TEXT = "#", "*"
_NUMBER = r"\d+(?:[._]\d+)*(?:[a-z](?![a-z])|\s?\([a-z]\)|[._][a-z](?![a-z]))?"
_NUMBERED = re.compile(rf"(\D{{0,30}}?)({_NUMBER})(.*)", re.IGNORECASE | re.DOTALL)
#: The words that name a column's role, with the more particular first.
_ROLE_WORDS = {
    "key": "key|solution|(?:correct|right|expected) ?(?:answer|response|option)",
    "maximum": r"max\w*|poss\w*|weight|out ?of|worth",
    "other": "time|seconds|secs|duration|rt|hints|attempts|tries|comments?|feedback",
    "mark": "scores?|points?|pts|marks?|grade|correct|result",
    "response": r"ans\w*|resp\w*|stu\w*|choice|chosen|given|selected|antwort|réponse",
}
_ROLES = {
    role: re.compile(rf"(?<![a-z])(?:{words})(?![a-z])", re.I)
    for role, words in _ROLE_WORDS.items()
}
#: What may stand before or after a question's name: any few words and a mark, or a role's word.
_ROLE = "|".join(_ROLE_WORDS.values())
_AFFIXED = [
    re.compile(pattern, re.IGNORECASE | re.DOTALL)
    for pattern in (
        rf"(?P<before>[^\W_][\w ]{{0,30}}?(?: [-–] |: |_|\.(?=\w))|(?:{_ROLE}) )(?P<id>.+)",
        r"(?P<id>.+)(?P<after>(?: [-–] |: |_|\.)[^\W_]+(?: \w+)?| [(\[][\w ]{1,30}[)\]])",
        rf"(?P<id>.+?)(?P<after> (?:{_ROLE}))",
    )
]
_LONGEST_HEADER, _MOST_PATTERNS = 1000, 10


@dataclass(frozen=True)
class Family:
    """A pattern of headers, and the column that has it for each question's number or name."""

    pattern: str
    columns: dict[str, int]

    @property
    def role(self) -> str:
        """As the pattern's words have it."""
        spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", self.pattern)
        return next((role for role, words in _ROLES.items() if words.search(spaced)), "")

    def where(self, is_kept: Callable[[int], bool]) -> Self:
        return replace(self, columns={q: i for q, i in self.columns.items() if is_kept(i)})


def numbered_series(names: Mapping[int, str]) -> list[int]:
    """The longest series of headers that count, such as Q1, Q2, Q3, if there is one."""
    series = defaultdict(list)
    for i, name in names.items():
        if found := _NUMBERED.fullmatch(name):
            series[plain_name(found[1])].append(
                (i, int(re.split(r"\D", found[2])[0][:18]), found[3])
            )

    def counts(members: list[tuple[int, int, str]]) -> bool:
        numbers = {number for _, number, _ in members}
        n_in_turn = sum(n + 1 in numbers or n - 1 in numbers for n in numbers)
        return len({rest for *_, rest in members}) == 1 or n_in_turn > len(members) / 2

    longest = max(filter(counts, series.values()), key=len, default=[])
    return [i for i, *_ in longest] if len(longest) > 1 else []


def parallel_families(names: Mapping[int, str]) -> list[Family]:
    """The families that share two questions or more with another, largest first."""
    by_number, by_name = (_parallel(split(names)) for split in (_by_number, _by_name))
    return max(by_number, by_name, key=lambda found: sum(len(f.columns) for f in found))


def _by_number(names: Mapping[int, str]) -> Iterator[tuple[str, str, int]]:
    found = {i: m for i, name in names.items() if (m := _NUMBERED.fullmatch(name))}
    endings = Counter((m[1].casefold(), m[3].casefold()) for m in found.values())
    for i, (before, number, after) in ((i, m.groups()) for i, m in found.items()):
        is_own = after and endings[before.casefold(), after.casefold()] == 1  # "Q1. Why?"
        ending = ANY_TEXT if is_own or re.search(r"\d", after) else after
        yield before + ANY_NUMBER + ending, number.casefold(), i


def _by_name(names: Mapping[int, str]) -> Iterator[tuple[str, str, int]]:
    for i, name in names.items():
        yield ANY_TEXT, name, i
        for pattern in _AFFIXED if len(name) < _LONGEST_HEADER else ():
            if found := pattern.fullmatch(name):
                parts = found.groupdict()
                yield (
                    parts.get("before", "") + ANY_TEXT + parts.get("after", ""),
                    parts["id"].strip(),
                    i,
                )


def _parallel(members: Iterator[tuple[str, str, int]]) -> list[Family]:
    """A column may fit several patterns, and goes to the largest family."""
    families: dict[str, Family] = {}
    for pattern, question, i in members:
        families.setdefault(pattern.casefold(), Family(pattern, {})).columns.setdefault(question, i)
    several = [family for family in families.values() if len(family.columns) > 1]
    shared = Counter(question for family in several for question in family.columns)
    for family in several:
        if family.pattern == ANY_TEXT:  # of all the headers, those that others repeat
            for name in [name for name in family.columns if shared[name] < 2]:
                del family.columns[name]
    kept: list[Family] = []
    taken: set[int] = set()
    for family in sorted(several, key=lambda family: (-len(family.columns), not family.role)):
        is_parallel = sum(shared[question] > 1 for question in family.columns) > 1
        if is_parallel and taken.isdisjoint(family.columns.values()):
            kept.append(family)
            taken.update(family.columns.values())
    return kept if len(kept) > 1 else []


def shared_name(question: str, headers: list[str]) -> str:
    """What the headers of one question's columns call it: "Q1" for "Q1 score" and "Q1 answer"."""
    if all((shortest := min(headers, key=len)) in header for header in headers):
        return shortest
    common = commonprefix(headers)  # noqa: RUF071, as these are no paths
    if (end := common.casefold().find(question.casefold())) >= 0:
        return common[: end + len(question)]
    return f"Q{question}" if re.fullmatch(_NUMBER, question) else question


def select(pattern: str, header: list[str]) -> list[int]:
    """The columns whose headers fit a pattern such as "Points#" or "Points - *"."""
    fields = {ANY_NUMBER: _NUMBER, ANY_TEXT: ".*"}
    fits = re.compile("".join(fields.get(c, re.escape(c)) for c in pattern), re.I | re.DOTALL)
    return [i for i, name in enumerate(header) if name and fits.fullmatch(name)]


def as_argument(columns: list[int], header: list[str]) -> list[str]:
    """A short list of patterns and names that selects just these columns."""
    wanted, argument = set(columns), []
    for pattern, n in _patterns([header[i] for i in columns]).most_common(_MOST_PATTERNS):
        if n > 2 and (selected := set(select(pattern, header))) and selected <= wanted:
            argument.append(pattern)
            wanted -= selected
    return argument + [header[i] for i in sorted(wanted)]


def grouped(names: list[str]) -> list[list[str]]:
    """The names, with those that are equal or have one pattern together."""
    group = dict(enumerate(names))
    for pattern, _ in _patterns(names).most_common(_MOST_PATTERNS)[::-1]:
        group |= dict.fromkeys(select(pattern, names) if pattern != ANY_TEXT else (), pattern)
    groups = defaultdict(list)
    for i, name in enumerate(names):
        groups[group[i]].append(name)
    return list(groups.values())


def _patterns(names: list[str]) -> Counter[str]:
    return Counter(p for split in (_by_number, _by_name) for p, *_ in split(dict(enumerate(names))))
