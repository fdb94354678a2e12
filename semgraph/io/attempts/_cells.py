"""What the readers of attempts share: a user's choices, and cells as the columns of a log."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from semgraph._core.cells import BLANKS, refuse
from semgraph._core.exceptions import warn
from semgraph.io._labels import merge_spellings, split_tags
from semgraph.io.tables._table import Names, Table, map_distinct, plain_name, without_point_zero
from semgraph.logs._scores import read_scores
from semgraph.logs._stamps import read_stamps

#: A number in a header, such as the 2.50 of "Q. 1 /2.50".
NUMBER = r"\d{1,9}(?:[.,]\d+)?"

#: Words for a footer that may also be a student's name or initials.
ALSO_NAMES = {"max", "min", "sd"}

_NO_VALUE = {*BLANKS, "na", "n/a", "#n/a", "nan", "null", "none", "\\n"}  # the last is SQL's \N
_FOOTER = re.compile(
    r"(?:overall|class|group|grand|item|question)?"
    r"(?:totals?|sum|average|avg|mean|median|min|max|minimum|maximum|stdev|sd|count"
    r"|summe|somme|suma|soma|gesamt|totaal|mittelwert|durchschnitt|moyenne|promedio|gemiddelde|totale)"
    r"(?:scores?|marks?|points)?"
)
_DECIMAL_COMMA = re.compile(r"[-+]?(?:\d+|\d{1,3}(?:[.\s]\d{3})+),\d+")
_THOUSANDS = {mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}(?:[{mark}\s]\d{{3}})+") for mark in ".,"}
_CLOCK = re.compile(r"[\sT]\d\d?\s?[:.h时時시]\s?\d\d")
_LONGEST_STAMP = 80
#: A long number as a spreadsheet shortens it, such as 1.23457E+11.
_ROUNDED_ID = re.compile(r"\d(?:[.,]\d+)?E\+\d\d")
_YEAR = re.compile(r"\d{4}|\d[./-]\d\d?[./-]\d\d")


@dataclass(frozen=True)
class Choices:
    """The arguments of `read_attempts` that say how a table is read."""

    names: Names
    questions: list[str] | None
    time_format: str | None
    seconds_unit: str | None
    decimal: str | None
    merge_labels: bool
    missing: Iterable[Any]
    full_marks: float | None

    def allow_only(self, roles: tuple[str, ...], kind: str) -> None:
        """Refuse a named column that this kind of table has no use for."""
        for role, name in self.names.items():
            if name and role not in roles:
                raise ValueError(f"{role}={name!r} has no meaning for {kind}. Leave it out.")


@dataclass(frozen=True)
class Cells:
    """A table's cells, read column by column. Each column carries its name for the errors."""

    table: Table
    frame: pd.DataFrame
    choices: Choices

    def __getitem__(self, position: int) -> pd.Series:
        return self.frame[position].rename(self.table.header[position])

    def rows(self, which: Any) -> "Cells":
        return Cells(self.table, self.frame[which], self.choices)

    def ids(self, position: int) -> pd.Series:
        column = self[position]
        if (is_missing := column.isna()).any():
            refuse(column, is_missing, "no id", "Fill it in, or delete the row.")
        return as_strings(column)

    def joined(self, positions: list[int], separator: str) -> pd.Series:
        """The filled cells of several columns as one text."""
        columns = [self[i].astype(object).fillna("").tolist() for i in positions]
        texts = [separator.join(filter(None, row)) or None for row in zip(*columns, strict=True)]
        name = separator.join(self.table.header[i] for i in positions)
        return pd.Series(texts, self.frame.index, object, name)

    def row_names(self) -> pd.Series:
        """Ids for students who have none."""
        return pd.Series([f"row {row}" for row in self.frame.index], self.frame.index)

    def scores(self, position: int, maximum: float | np.ndarray = np.nan) -> np.ndarray:
        """Numbers. A percentage is a share of the ``maximum``, or of 1 where that is unknown."""
        column, missing = self[position], self.choices.missing
        if column.dtype.kind in "biuf":
            return read_scores(column, missing)
        is_percent = map_distinct(column, lambda cell: str(cell).strip().endswith("%"))
        is_percent = is_percent.to_numpy(bool)
        bare = map_distinct(column, lambda cell: str(cell).strip().removesuffix("%"))
        scores = read_scores(self.respelt(bare), missing)
        if not is_percent.any():
            return scores
        if (is_open := ~is_percent & (np.abs(scores) > 0)).any():
            refuse(column, is_open, "a plain score among percentages", "Write them all alike.")
        maximum = self.choices.full_marks or maximum
        return scores * np.where(np.isnan(maximum), 1, maximum) / 100

    def stamps(self, column: pd.Series) -> pd.Series:
        """Datetimes or numbers, missing where a cell is empty."""
        filled = column.dropna() if column.hasnans else column
        if len(filled) and not re.search(r"\d[-/:\s]|[^\W\d_]{2}.*\d", str(filled.iloc[0])):
            filled = self.respelt(filled).dropna()
        if not len(filled):
            return pd.Series(np.nan, column.index)
        if isinstance(filled.dtype, pd.CategoricalDtype):
            filled = filled.astype(object)
        stamps = read_stamps(filled, self.choices.time_format).set_axis(filled.index)
        if stamps.dtype.kind == "f" and (stamps % 1 == 0).all() and stamps.abs().max() < 2**63:
            stamps = stamps.astype(np.int64)  # an empty row makes pandas read floats
        return stamps.reindex(column.index)

    def stamp_columns(self, positions: range) -> list[int]:
        """The columns in which most values are dates with a time, in whatever language."""
        return [i for i in positions if share(self[i], is_stamp) > 0.5]

    def respelt(self, column: pd.Series) -> pd.Series:
        """With a decimal point, no thousands separators, and words for "no value" made missing."""
        if column.dtype.kind in "biuf":
            return column
        decimal = self.choices.decimal or self._decimal_mark(column)
        thousands = _THOUSANDS["." if decimal == "," else ","]

        def respell(cell: Any) -> str | None:
            if not isinstance(cell, str):  # from a part of the file that held only numbers
                return str(cell)
            text = cell.strip().replace("−", "-")
            whole, mark, fraction = text.partition(decimal)
            if thousands.fullmatch(whole):
                whole = re.sub(r"[.,\s]", "", whole)
            return None if is_empty(text) else whole + "." * bool(mark) + fraction

        return map_distinct(column, respell)

    def _decimal_mark(self, column: pd.Series) -> str:
        texts = [str(cell).strip().replace("−", "-") for cell in column.dropna().unique()]
        with_comma = [text for text in texts if _DECIMAL_COMMA.fullmatch(text)]
        if not with_comma:
            return "."
        if not all(map(_THOUSANDS[","].fullmatch, with_comma)) or self.table.separator == ";":
            return ","
        if not any("." in text or text.count(",") > 1 for text in texts if text != "."):
            is_open = column.astype(str).str.strip().isin(with_comma)
            remedy = "Pass decimal=',' or decimal='.'."
            refuse(column, is_open, "a comma that may mark decimals or thousands", remedy)
        return "."


def header_number(text: str) -> float:
    return float(text.replace(",", "."))


def is_empty(text: str) -> bool:
    return text.lower() in _NO_VALUE


def is_stamp(text: str) -> bool:
    return len(text) < _LONGEST_STAMP and bool(_YEAR.search(text) and _CLOCK.search(text))


def is_footer(text: Any) -> bool:
    return isinstance(text, str) and bool(_FOOTER.fullmatch(plain_name(text)))


def share(column: pd.Series, test: Callable[[str], Any]) -> float:
    """The share of a column's values that pass a test, or NaN if it has none."""
    counts = {cell: n for cell, n in column.value_counts().items() if n and not is_empty(cell)}
    passed = sum(n for cell, n in counts.items() if test(cell))
    return passed / sum(counts.values()) if counts else np.nan


def as_strings(column: pd.Series) -> pd.Series:
    """A column of repeated texts with pandas' usual type for strings."""
    if not isinstance(column.dtype, pd.CategoricalDtype):
        _check_not_rounded(column.dropna().unique())
        return column.infer_objects()
    _check_not_rounded(column.cat.categories)
    names = pd.Series(without_point_zero(column.cat.categories.tolist())).array
    return pd.Series(names.take(column.cat.codes.to_numpy(), allow_fill=True), column.index)


def _check_not_rounded(ids: Iterable[str]) -> None:
    if rounded := next(filter(_ROUNDED_ID.fullmatch, ids), None):
        warn(
            f"Ids such as {rounded!r} look like long numbers that a spreadsheet has rounded, so "
            "different ids may have become one. Export the file again, and read it as it comes."
        )


def read_skills(column: pd.Series, separators: tuple[str, ...], merge: bool) -> pd.Series:
    """A tuple of names for each row, which is empty if the row has none."""

    def split(cell: str) -> tuple[str, ...]:
        # A bar at either end belongs to the name, as in "graph of |x|".
        splits = (split_tags(cell, mark) for mark in separators if mark in cell)
        names = next((names for names in splits if len(names) > 1 and all(names)), [cell])
        return () if cell in BLANKS else tuple(dict.fromkeys(names))

    codes, cells = pd.factorize(column)
    skills = [split(cell) for cell in cells]
    if merge:
        commonest = np.argsort(-np.bincount(codes[codes >= 0]), kind="stable")
        merged = merge_spellings(name for i in commonest for name in skills[i])
        skills = [tuple(dict.fromkeys(merged.get(n, n) for n in names)) for names in skills]
    return pd.Series(np.fromiter([*skills, ()], object)[codes], column.index)


def merge_skill_rows(log: pd.DataFrame, attempt: np.ndarray) -> pd.DataFrame:
    """Rows with the same ``attempt`` number become the first of them, with all their skills."""
    is_copy = pd.Index(attempt).duplicated()
    if not is_copy.any():
        return log
    merged = log[~is_copy].copy()
    if "skill" in log:
        skills = merged["skill"].to_numpy(object, copy=True)
        places = pd.Index(attempt[~is_copy]).get_indexer(attempt[is_copy])
        more: dict[int, list[str]] = {}
        for place, names in zip(places.tolist(), log["skill"][is_copy], strict=True):
            more.setdefault(place, list(skills[place])).extend(names)
        for place, names in more.items():
            skills[place] = tuple(dict.fromkeys(names))
        merged["skill"] = skills
    return merged


def stack(
    people: dict[str, pd.Series],
    activities: list[str],
    scores: np.ndarray,
    maxima: list[float],
    is_kept: np.ndarray,
) -> pd.DataFrame:
    """One row for each kept cell of a matrix of scores, with its row's entries of ``people``."""
    if (repeated := pd.Index(activities).duplicated()).any():
        raise ValueError(
            f"Several columns hold the question {activities[repeated.argmax()]!r}. Rename them."
        )
    rows, columns = np.nonzero(is_kept)
    log = {role: column.array.take(rows) for role, column in people.items()}
    log["activity"] = pd.Series(activities).array.take(columns)
    log["score"] = scores[rows, columns]
    if not np.isnan(maxima).all():
        log["max_score"] = np.array(maxima)[columns]
    return pd.DataFrame(log, copy=False)
