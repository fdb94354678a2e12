"""Which of a table's columns of numbers are its questions.

A total that adds up decides. Without one, the questions are the columns that state a maximum or
form a series, or else all of them, and any column that does not fit in is asked about.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import NamedTuple, NoReturn

import numpy as np
import pandas as pd

from semgraph.io.attempts._families import Family, as_argument, numbered_series
from semgraph.io.attempts._reading import listing
from semgraph.io.attempts.layout._totals import compare
from semgraph.io.attempts.plain._headers import Kind, asks_something, kind_of, may_be_a_topic

#: With fewer rows or values, a question's marks equal the others' sum too often by chance.
_ENOUGH_ROWS, _FEWEST_VALUES = 8, 3
#: A total is there in this share of the rows. In a few, a question may equal a sum by chance.
_FULL = 0.9
#: A total has more distinct values than a question, so only so many columns are tried as one.
_MOST_TRIED = 6
#: So many are tried as the subtotal of a section or a topic.
_MOST_SUMS = 20
#: Least squares finds which columns a total adds up. This bounds its time.
_MOST_SOLVED_COLUMNS, _MOST_SOLVED_ROWS = 400, 2000
#: At the first ratio to the best mark, an age is clearly no mark. At the second, any column is odd.
_BEYOND, _FAR = 1.5, 3
#: A column is also odd with this many times the usual number of distinct values.
_MANY_VALUES = 2
#: Marks reach down to this fraction of the best, and minutes or heights seldom do.
_LOW = 10
#: Most questions are out of the same if this share of them, and at least three, have one best mark.
_MOST = 0.6


class Choice(NamedTuple):
    """The questions, and the total that they add up to, or must."""

    questions: list[int]
    totals: list[int]


@dataclass(frozen=True)
class Candidates:
    """The columns of numbers, with a row for each student, and what their headers say."""

    numbers: pd.DataFrame
    header: list[str]
    names: dict[int, str]  # without their maxima
    stated: set[int]  # the columns that have a maximum
    roles: set[int]  # those that may hold a group, a version or a name instead
    families: list[Family]

    @cached_property
    def series(self) -> list[int]:
        return numbered_series(self.names)

    @cached_property
    def members(self) -> set[int]:
        return {*self.series, *(i for family in self.families for i in family.columns.values())}

    @cached_property
    def kinds(self) -> dict[int, Kind]:
        """What each name suggests, unless the column's place or its marks belie that."""
        kinds = {i: "" if i in self.members else kind_of(name) for i, name in self.names.items()}
        return {
            i: "" if i in self.topics or (kind == "fact" and i in self.stated) else kind
            for i, kind in kinds.items()
        }

    @cached_property
    def marks(self) -> np.ndarray:
        """The values that the likeliest questions have."""
        plain = [i for i, n in self.names.items() if not kind_of(n) and not may_be_a_topic(n)]
        likeliest = self.series if len(self.series) >= len(plain) / 2 else plain
        values = pd.unique(self.numbers[likeliest].to_numpy().ravel())
        return np.union1d(values[~np.isnan(values)], [0, 1])

    @cached_property
    def topics(self) -> set[int]:
        """Questions with a name such as Mean or Time, which have marks and are no such thing."""
        named = [i for i, name in self.names.items() if may_be_a_topic(name)]
        rest = self.numbers[[i for i, n in self.names.items() if not kind_of(n) and i not in named]]
        return {
            i
            for i in named
            if self.are_marks(i)
            and (i in self.stated or self.marks.max() == 1 or (self.numbers[i] == 0).any())
            and not _is_statistic(self.numbers[i], rest, self.names[i])
        }

    @cached_property
    def ordinary(self) -> list[int]:
        return [i for i, kind in self.kinds.items() if not kind]

    @cached_property
    def declared(self) -> list[int]:
        """The ordinary columns that state a maximum or count in a series, if they are most."""
        found = sorted(self.stated.union(self.series).intersection(self.ordinary))
        return found if len(found) >= len(self.ordinary) / 2 else []

    @cached_property
    def is_full(self) -> pd.Series:
        """Which columns have enough rows to be a sum: those of nearly all who have any number."""
        is_filled = self.numbers.dropna(how="all").notna()
        return (is_filled.mean() >= _FULL) & (is_filled.sum() >= _ENOUGH_ROWS)

    @cached_property
    def most_varied(self) -> list[int]:
        """The columns that may be totals under a name that is not known."""
        n_values = self.numbers[[i for i in self.ordinary if i not in self.members]].nunique()
        n_values = n_values[self.is_full[n_values.index]]
        return n_values[n_values >= _FEWEST_VALUES].nlargest(_MOST_TRIED).index.tolist()

    @cached_property
    def sums(self) -> set[int]:
        """The columns that are the sum of some others, whatever their names."""
        is_main = len(self.series) >= self.numbers.shape[1] / 2
        outside = self.numbers.columns[self.is_full].difference(self.series if is_main else [])
        if self.numbers.shape[1] > _MOST_SOLVED_COLUMNS:
            return set()
        rows, found = self.numbers.head(_MOST_SOLVED_ROWS).fillna(0), set[int]()
        means, n_values = rows.mean(), rows[outside].nunique()
        for i in (
            means[n_values[n_values >= _FEWEST_VALUES].nlargest(_MOST_SUMS).index]
            .sort_values()
            .index
        ):
            parts = [j for j in rows if j not in found and means[j] < means[i]]
            found |= {i} if _is_sum_of_some(rows[i].to_numpy(), rows[parts].to_numpy()) else set()
        return found

    @cached_property
    def likely_totals(self) -> list[int]:
        """The columns that are named as totals. Of very many, those with the highest numbers."""
        named = self.of_kind("total", "grade")
        return sorted(self.numbers[named].mean().nlargest(_MOST_SUMS).index)

    def copies_of(self, total: pd.Series) -> set[int]:
        """The columns that hold the same total on another scale, or more coarsely."""
        values = total.to_numpy()
        columns = {i: self.numbers[i].to_numpy() for i in self.most_varied + self.likely_totals}
        return {
            i
            for i, column in columns.items()
            if not compare(values[:, None], column, self.header[i]).is_off.any()
            or not compare(column[:, None], values).is_off.any()
        }

    def are_marks(self, i: int) -> bool:
        return bool(self.numbers[i].dropna().isin(self.marks).all())

    def of_kind(self, *kinds: Kind) -> list[int]:
        return [i for i, kind in self.kinds.items() if kind in kinds]

    def add_up(self, questions: list[int], total: pd.Series) -> float:
        """The scale on which these columns add up to the total, or 0 if they do not."""
        marks = self.numbers[questions].to_numpy()
        header = self.header[total.name] if total.name in self.numbers else ""
        for rows in (slice(_MOST_SOLVED_ROWS // 10), slice(None)):  # most fail on the first rows
            if (found := compare(marks[rows], total.to_numpy()[rows], header)).is_off.any():
                return 0
        return found.scale


def choose_questions(table: Candidates, given: np.ndarray | None) -> tuple[Choice, bool]:
    """The choice, and whether a total has confirmed it. The user may have ``given`` one."""
    named = table.of_kind("total", "grade")
    totals = {i for i in named + table.of_kind("subtotal") if not may_be_a_topic(table.names[i])}
    tried = [([i], table.numbers[i]) for i in table.likely_totals]
    for position, total in tried if given is None else [([], pd.Series(given))]:
        copies = table.copies_of(total)
        if questions := _summed(table, total, totals | copies | {*position}):
            # The total cannot show whether it counts a question on which nobody scored.
            is_settled = table.numbers.fillna(0).any() | bool(table.families)
            left = totals.union(table.numbers.columns[is_settled], table.of_kind("fact"))
            same = [i for i in table.of_kind("total") if i in copies and i not in position]
            return Choice(_without_strays(table, questions, left), position + same), True
    choice, totals = _by_other_totals(table, set(named))
    if choice is not None:
        left = totals | table.members if table.families else totals
        return Choice(_without_strays(table, choice.questions, left), choice.totals), True
    # A total that is the same for all states the full marks. Any other must add up.
    unexplained = [i for i in table.of_kind("total") if table.numbers[i].nunique() > 1]
    if not table.families:
        return Choice(_without_strays(table, None, set()), unexplained), False
    if not (stated := [i for i in table.ordinary if i in table.stated]):
        _ask_for_family(table)
    return Choice(stated, unexplained), False


def _by_other_totals(table: Candidates, named: set[int]) -> tuple[Choice | None, set[int]]:
    """By the sum of the subtotals, or by a total whose name is unknown. Also all such columns."""
    numbers, parts = table.numbers, table.of_kind("subtotal")
    if parts and (questions := _summed(table, numbers[parts].sum(axis=1), {*named, *parts})):
        return Choice(questions, parts if len(parts) == 1 else []), set(parts)
    for total in table.most_varied:
        same = table.copies_of(numbers[total])
        if len(questions := _summed(table, numbers[total], {*named, *parts, *same})) > 1:
            return Choice(questions, [total]), same
    return None, set()


def _summed(table: Candidates, total: pd.Series, totals: set[int]) -> list[int]:
    """The columns that add up to a total, or none."""
    families, totals = sorted(table.families, key=_is_unlike_marks), totals | table.sums
    proposals = chain((f.columns.values() for f in families), _proposals(table, total, totals))
    rescaled: list[int] = []
    for proposal in proposals:
        columns = sorted(set(proposal) - totals)
        if columns and (scale := table.add_up(columns, total)):
            if scale == 1:
                return columns
            rescaled = rescaled or columns
    return rescaled


def _is_unlike_marks(family: Family) -> tuple[bool, bool]:
    return family.role != "mark", bool(family.role)


def _proposals(table: Candidates, total: pd.Series, totals: set[int]) -> Iterator[list[int]]:
    yield table.declared
    yield table.series
    yield table.ordinary
    yield (pool := [i for i in table.numbers if i not in totals])
    rows = table.numbers[total.notna()].head(_MOST_SOLVED_ROWS).fillna(0)
    for columns in ([i for i in table.ordinary if i not in totals], pool):
        if 0 < len(columns) <= min(_MOST_SOLVED_COLUMNS, len(rows) - _FEWEST_VALUES):
            weights = np.linalg.lstsq(rows[columns], total[rows.index])[0]
            is_summed = (weights > weights.max() / 2) | ~rows[columns].any().to_numpy()
            found = [i for i, is_in in zip(columns, is_summed, strict=True) if is_in]
            if set(table.declared) - totals <= set(found) and len(found) > len(columns) / 2:
                yield found


def _is_sum_of_some(column: np.ndarray, others: np.ndarray) -> bool:
    """Of a run of neighbours, or of any that least squares can find."""
    running = np.cumsum(np.column_stack([np.zeros(len(column)), others]), axis=1)
    sums = running.sum(axis=0)
    for start, stop in np.argwhere(np.isclose(sums - sums[:, None], column.sum())):
        if stop > start + 1 and np.allclose(running[:, stop] - running[:, start], column):
            return True
    if not 1 < others.shape[1] <= len(column) - _FEWEST_VALUES:
        return False
    is_summed = np.linalg.lstsq(others, column)[0] > 0.5
    return bool(is_summed.sum() > 1 and np.allclose(others[:, is_summed].sum(axis=1), column))


def _is_statistic(column: pd.Series, rest: pd.DataFrame, name: str) -> bool:
    """Whether the column holds what its name says of each row of the rest."""
    word = {"average": "mean", "minimum": "min", "maximum": "max"}.get(name.lower(), name.lower())
    is_known = word in ("sum", "mean", "median", "min", "max", "count") and rest.shape[1] > 1
    return is_known and len(rest) >= _ENOUGH_ROWS and np.allclose(column, rest.agg(word, axis=1))


def _without_strays(table: Candidates, summed: list[int] | None, left: set[int]) -> list[int]:
    """The questions, after asking about every other column that is not known to be ``left``."""
    likely = summed or [i for i in table.declared or table.ordinary if i not in table.sums]
    doubtful = set() if summed or table.declared else _outliers(table, likely)
    # What only ever takes marks away, such as a penalty for lateness, is no question.
    lone = table.numbers[[i for i in likely if i not in table.members]]
    doubtful.update(lone.columns[(lone.min() < 0) & (lone.max() <= 0)])
    questions = set(likely) - doubtful
    beyond = _BEYOND * np.fmax(table.numbers[likely].max(axis=None), 1)
    for i in table.numbers.columns.difference([*likely, *left, *table.sums]):
        column, kind = table.numbers[i].dropna(), table.kinds[i]
        is_question = i in table.topics or (asks_something(table.names[i]) and table.are_marks(i))
        if not kind and is_question and not (summed and column.any()):
            questions.add(i)
        elif not kind:  # what a total leaves out may still be marks, if that is only a part's
            doubtful |= set() if summed and column.max() > beyond else {i}
        elif may_be_a_topic(table.names[i]) and kind == "total":
            doubtful |= {i} if column.max() <= beyond and not summed else set()
        elif kind != "total" and column.nunique() > 1 and column.max() <= beyond:
            # Classes and versions are numbered from 1.
            doubtful |= set() if i in table.roles and column.all() else {i}
    if doubtful:
        _ask_about_columns(table, sorted(questions), sorted(doubtful))
    return sorted(questions)


def _outliers(table: Candidates, columns: list[int]) -> set[int]:
    """Among columns that have only their names, those on another scale than the rest."""
    best = table.numbers[columns].max().clip(lower=1)
    if best.empty:
        return set()
    usual = best.mode().max()
    is_shared = (best == usual).sum() >= max(_FEWEST_VALUES, _MOST * len(best))
    if is_shared:
        return set(best.index[best > usual]) - table.stated
    # Where the maxima are mixed, a large question still has its zeros, and no gulf below it.
    n_values, levels = table.numbers[columns].nunique(), np.unique(best)
    is_large = best > _FAR * best.quantile(0.5, "lower")
    is_large |= n_values > _MANY_VALUES * max(n_values.median(), _ENOUGH_ROWS / 2)
    below_gulf = min(levels[:-1][levels[1:] > _FAR * levels[:-1]], default=np.inf)
    is_odd = is_large & ((table.numbers[columns].min() > best / _LOW) | (best > below_gulf))
    return set(best.index[is_odd]) - table.stated


def _ask_about_columns(table: Candidates, questions: list[int], doubtful: list[int]) -> NoReturn:
    names = listing([table.header[i] for i in doubtful])
    sure = as_argument(questions, table.header)
    every = [*sure, *as_argument(doubtful, table.header)]
    raise ValueError(
        f"The numbers in {names} may be marks, or something else about the student, and nothing "
        f"shows which. Pass questions={sure} to leave them out, or questions={every} if they are "
        "marks."
    )


def _ask_for_family(table: Candidates) -> NoReturn:
    ranked = sorted(table.families, key=_is_unlike_marks)
    arguments = [as_argument(list(f.columns.values()), table.header) for f in ranked]
    options = " or ".join(f"questions={argument}" for argument in arguments)
    why = "none adds up to the total" if table.of_kind("total") else "it has no total to show which"
    raise ValueError(
        f"The table has several columns for each question, and {why}. Name those that hold marks: "
        f"{options}, or several of these in one list. If none does, pass key= to mark the answers."
    )
