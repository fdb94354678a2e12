"""Finding the columns of a log, and reading those that only a log has."""

import re
from collections.abc import Iterable
from difflib import get_close_matches
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from semgraph._core.cells import is_blank
from semgraph._core.exceptions import warn
from semgraph._core.ids import check_ids, check_spellings, match_columns
from semgraph.logs._durations import read_seconds

#: The column that ``"auto"`` stands for, in each role that a log may lack.
OPTIONAL = {"time": "timestamp", "seconds": "seconds", "max_score": "max_score", "skill": "skill"}
#: Other names for those columns. They are pointed out but never read, since their sense varies.
_OTHER_NAMES = {"seconds": ["secs", "duration", "time_taken"], "max_score": ["max_points"]}
#: difflib's ratio for a slip of a letter or two, or a suffix such as "_id".
_ALIKE = 0.75
#: A median duration of over an hour for one attempt suggests milliseconds.
_LONG_MEDIAN = 3600


class SkillSets(NamedTuple):
    """Distinct tuples of skills, and the number of each row's."""

    sets: np.ndarray
    codes: np.ndarray

    def pooled(self, groups: np.ndarray) -> np.ndarray:
        """For each row, all the skills of its group, which is named by one of its rows."""
        if not (differs := self.codes != self.codes[groups]).any():
            return self.sets[self.codes]
        members = pd.DataFrame({"group": groups[differs], "code": self.codes[differs]})
        codes, sets = self.codes.copy(), list(self.sets)
        # Each round adds one more row's skills to every group, once for each distinct combination.
        for _, more in members.groupby(members.groupby("group").cumcount()):
            group, n_sets = more["group"].to_numpy(), len(sets)
            number, pairs = pd.factorize(codes[group] * n_sets + more["code"].to_numpy())
            sets += [_in_order(sets[pair // n_sets] + sets[pair % n_sets]) for pair in pairs]
            codes[group] = n_sets + number
        return np.fromiter(sets, object)[codes[groups]]


def find_columns(log: Any, **names: Any) -> dict[str, pd.Series]:
    """The log's columns by role, leaving out a role that is ``None``, or ``"auto"`` and absent."""
    if not hasattr(log, "columns") or not hasattr(log, "shape"):
        raise TypeError(f"log must be a pandas or polars DataFrame; got {type(log).__name__}.")
    # A log's own maximum belongs to its own score, and not to another column taken as the score.
    own_score = match_columns(log, "score")
    if names["max_score"] == "auto" and own_score not in ([], match_columns(log, names["score"])):
        names["max_score"] = None
    columns, absent = {}, []
    for role, name in names.items():
        if role in OPTIONAL and name == "auto" and not match_columns(log, name := OPTIONAL[role]):
            absent.append(role)
        elif name is not None or role == "activity":
            columns[role] = _column(log, role, name)
    if not len(log):
        raise ValueError("The log has no rows.")
    used = [column.name for column in columns.values()]
    unused = [name for name in log.columns if name not in used]
    for role in absent:
        if role != "time" and (name := _lookalike(role, unused)) is not None:
            warn(
                f"The log has no column {OPTIONAL[role]!r}, and its column {name!r} is not read. "
                f"Pass {role}={name!r} to read it, or {role}=None to leave it out."
            )
    return columns


def _column(log: Any, role: str, name: Any) -> pd.Series:
    if (count := len(matches := match_columns(log, name))) != 1:
        optional = "" if role in ("activity", "time") else f", or {role}=None if there is none"
        raise ValueError(
            f"The log has {count or 'no'} columns named {name!r}; its columns are "
            f"{list(log.columns)}. Pass {role}= with the right name{optional}."
        )
    column = log[matches[0]]
    if isinstance(column, pd.Series):
        return column
    return pd.Series(column.to_numpy(), name=matches[0])


def _lookalike(role: str, columns: list[Any]) -> Any:
    plain = {str(name).strip().lower(): name for name in columns}
    for usual in [OPTIONAL[role], *_OTHER_NAMES.get(role, [])]:
        if matches := get_close_matches(usual, plain, n=1, cutoff=_ALIKE):
            return plain[matches[0]]
    return None


def read_ids(column: pd.Series) -> np.ndarray:
    """A column of students or activities."""
    ids = check_ids(column, f"Column {column.name!r}")
    if ids.dtype == object:
        check_spellings(pd.unique(ids).tolist(), f"column {column.name!r}")
    return ids


def number_by_id(values: pd.Series | pd.Index, name: str) -> tuple[np.ndarray, np.ndarray]:
    """A number for each id, in order of appearance, and the distinct ids as text."""
    codes, distinct = pd.factorize(values, use_na_sentinel=False)
    try:
        ids = check_ids(distinct, name)
    except ValueError:
        ids = check_ids(values, name)  # which refuses the same id, by its own row
    merged, texts = pd.factorize(ids.astype(str).astype(object))
    return merged[codes], texts


def match_spellings(ids: Iterable[str], known: Iterable[str]) -> dict[str, str]:
    """The known id that each id is, or else the only one that it spells in another way.

    Case, spaces and punctuation do not count, except between digits: "q1" is "Q. 1", and "1.1" is
    not "11".
    """

    def fold(text: str) -> str:
        return re.sub(r"(?<!\d)[\W_]+|[\W_]++(?!\d)", "", text.casefold())

    exact, spellings = set(known), dict[str, list[str]]()
    for text in exact:
        spellings.setdefault(fold(text), []).append(text)
    found = {text: [text] if text in exact else spellings.get(fold(text), []) for text in ids}
    return {text: matches[0] for text, matches in found.items() if len(matches) == 1}


def read_durations(column: pd.Series, unit: str | None) -> np.ndarray:
    """Seconds, with a warning if plain numbers look like milliseconds."""
    seconds = read_seconds(column, unit or "s")
    is_assumed = unit is None and column.dtype.kind in "iuf"
    if is_assumed and (seconds > _LONG_MEDIAN).sum() > (seconds <= _LONG_MEDIAN).sum():
        warn(
            f"Column {column.name!r} is read as seconds, but its median is "
            f"{np.nanmedian(seconds):,.0f}. If these are milliseconds, pass seconds_unit='ms'; "
            "if they are seconds, pass seconds_unit='s'."
        )
    return seconds


def read_skills(column: pd.Series) -> SkillSets:
    """A column whose cells are blank, one skill, or a list of skills."""
    if column.dtype == object:
        lists = (list, set, frozenset, np.ndarray)
        cells = (tuple(cell) if isinstance(cell, lists) else cell for cell in column.to_numpy())
        column = pd.Series(np.fromiter(cells, object, len(column)), name=column.name)
    elif isinstance(column.dtype, pd.ArrowDtype) and column.dtype.type is list:
        return read_skills(pd.Series(column.tolist(), dtype=object, name=column.name))
    codes, cells = pd.factorize(column, use_na_sentinel=False)
    names = pd.Series(list(cells), dtype=object).explode()
    names = names[~is_blank(names)].map(_skill_name)
    by_cell: list[list[Any]] = [[] for _ in cells]
    for cell, name in names.items():
        by_cell[cell].append(name)
    numbers, sets = pd.factorize(np.fromiter(map(_in_order, by_cell), object))
    return SkillSets(sets, numbers[codes])


def _skill_name(value: Any) -> int | str:
    """Whole numbers stay numbers, although a column with blanks has made floats of them."""
    is_whole = isinstance(value, Real) and value % 1 == 0
    return int(value) if is_whole else str(value).strip()


def _in_order(skills: Iterable[Any]) -> tuple[Any, ...]:
    return tuple(sorted(set(skills), key=str))
