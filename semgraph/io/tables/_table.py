"""A table as a header and cells, and how to find its header under titles and notes."""

import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from statistics import median_low
from typing import Any, Literal
from unicodedata import normalize

import numpy as np
import pandas as pd

HEAD_ROWS = 50  # the header is sought among this many rows that are not empty
TITLE_ROWS = 12  # titles and notes take fewer rows than this
_ROW_INDEX = "row of the file"

#: The column that a user named for each role. None asks for the usual one, and False for none.
Names = Mapping[str, str | Literal[False] | None]
#: The plain names that each role's column usually has, in groups with the likeliest first.
Usual = Mapping[str, tuple[str, ...]]


def plain_name(name: str) -> str:
    """A header without case, spaces or punctuation, so that "Student ID" is "student_id"."""
    return re.sub(r"[\W_]+", "", normalize("NFKC", name).casefold())


def known_names(usual: Usual, names: Names) -> set[str]:
    given = {plain_name(str(name)) for name in names.values() if name}
    return given.union(*(group.split() for groups in usual.values() for group in groups))


@dataclass(frozen=True)
class Table:
    """A header, and a way to read the rows under it once it is known which columns matter."""

    header: list[str]
    head: list[list[str]]  # the first rows, as wide as the header
    separator: str | None  # a sheet has none
    _read: Callable[[Collection[int]], pd.DataFrame]
    header_row: int = 0
    part: str = ""  # a sheet's name in its workbook's archive

    def cells(self, numeric: Collection[int] = ()) -> pd.DataFrame:
        """Trimmed strings by column position and by the file's row number, without empty rows.

        Empty cells are missing. A column in ``numeric`` may come as numbers, or untrimmed,
        which is several times as fast for a column of many different values.
        """
        frame = self._read(numeric).rename_axis(_ROW_INDEX)
        columns = {i: c if i in numeric else trimmed(c) for i, c in frame.items()}
        is_empty = np.ones(len(frame), bool)
        for i in sorted(columns, key=lambda i: i in numeric):
            rest = columns[i][is_empty]
            is_empty[is_empty] = (trimmed(rest) if i in numeric else rest).isna().to_numpy()
            if not is_empty.any():
                break
        if is_empty.all():
            raise ValueError(f"The table has no rows under its header, {self.listing}.")
        frame = pd.DataFrame(columns, copy=False)
        return frame[~is_empty] if is_empty.any() else frame

    @cached_property
    def texts(self) -> pd.DataFrame:
        """The cells of every column as text."""
        return self.cells()

    @property
    def listing(self) -> str:
        """The header, short enough for a message."""
        names = ", ".join(f"{name[:40]!r}" for name in self.header[:30])
        return f"[{names}{', ...' * (len(self.header) > 30)}]"

    def find_all(self, usual: Usual, names: Names) -> dict[str, int]:
        """The position of each role's column. One that a user named has no other role."""
        named = {role: self.find(role, name) for role, name in names.items() if name}
        at = {}
        for role, groups in usual.items():
            free = (self.matching(group.split(), named.values()) for group in groups)
            if role in named:
                at[role] = named[role]
            elif names.get(role) is not False and (matches := next(filter(None, free), None)):
                at[role] = self._only(role, matches) if role in names else matches[0]
        return at

    def find(self, keyword: str, name: str) -> int:
        """The position of the column with this name, or with it in another case."""
        exact = [i for i, other in enumerate(self.header) if other == str(name).strip()]
        if not (matches := exact or self.matching({plain_name(str(name))} - {""})):
            raise ValueError(f"{keyword}={name!r} is not one of the columns {self.listing}.")
        return self._only(keyword, matches)

    def matching(self, plain: Collection[str], taken: Collection[int] = ()) -> list[int]:
        return [i for i, name in enumerate(self.plain_header) if name in plain and i not in taken]

    @cached_property
    def plain_header(self) -> list[str]:
        return [plain_name(name) for name in self.header]

    def _only(self, keyword: str, matches: list[int]) -> int:
        if len(matches) > 1:
            raise ValueError(
                f"The columns {[self.header[i] for i in matches]} could each be the {keyword}. "
                f"Pass {keyword}= with the right name, and rename one if they are spelt alike."
            )
        return matches[0]


def map_distinct(column: pd.Series, function: Callable[[Any], Any]) -> pd.Series:
    """Apply a function once to each distinct value. Missing values stay missing."""
    codes, distinct = pd.factorize(column)
    values = np.fromiter([*map(function, distinct.tolist()), None], object)
    return pd.Series(values[codes], column.index, object, column.name)


def without_point_zero(ids: list[str]) -> list[str]:
    """Whole numbers that were all saved as floats, as pandas saves them beside a blank."""
    were_floats = all(re.fullmatch(r"\d+\.0", key) for key in ids)
    return [key.removesuffix(".0") for key in ids] if were_floats else ids


def trimmed(column: pd.Series) -> pd.Series:
    """Strings as categories, so that later steps handle each distinct one once."""
    if column.dtype.kind in "biuf":
        return column
    codes, distinct = pd.factorize(column)
    words = np.array(
        [str(word).strip() or None for word in distinct.to_numpy(object)] + [None], object
    )
    merged, names = pd.factorize(words)
    cells = pd.Categorical.from_codes(merged[codes], pd.Index(names, object), validate=False)
    return pd.Series(cells, column.index)


def extent(row: list[str]) -> int:
    """How many cells a row has, up to its last filled one."""
    return max((i + 1 for i, cell in enumerate(row) if cell.strip()), default=0)


def fitted(row: list[str], width: int) -> list[str]:
    return [cell.strip() for cell in row[:width]] + [""] * (width - len(row))


def known_in(row: list[str], known: Collection[str]) -> int:
    return len({name for name in map(plain_name, row) if name in known})


def is_header(row: list[str], known: Collection[str]) -> bool:
    """One known name beside other cells is not enough: it may be a note such as "Date, 2 May"."""
    return known_in(row, known) >= min(2, sum(bool(cell.strip()) for cell in row))


def find_header(rows: list[list[str]], known: Collection[str]) -> int:
    """The row with the most known names, or else the first that is as wide as the table."""
    extents = [extent(row) for row in rows]
    usual = max(median_low(extents), max(extents) // 2 + 1)
    widest = next((i for i, extent in enumerate(extents) if extent >= usual), 0)
    # A wide row without any known name may still be a title.
    above = rows[: widest + 1] if known_in(rows[widest], known) else rows[:TITLE_ROWS]
    counts = [is_header(row, known) * known_in(row, known) for row in above]
    return counts.index(max(counts)) if any(counts) else widest
