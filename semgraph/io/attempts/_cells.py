"""What the readers of attempts share: a user's choices, and cells as the columns of a log."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from itertools import compress
from typing import Any, Literal

import numpy as np
import pandas as pd

from semgraph._core.cells import BLANKS, refuse, to_floats
from semgraph.io._labels import SPREADSHEET_ERRORS, merge_spellings, split_tags
from semgraph.io.tables._table import Names, Table, map_distinct, without_point_zero
from semgraph.logs._scores import VERDICTS, read_scores
from semgraph.logs._stamps import read_stamps

#: A number in a header, such as the 2.50 of "Q. 1 /2.50".
NUMBER = r"\d{1,9}(?:[.,]\d+)?"

_NO_VALUE = {*BLANKS, "--", "'-", "na", "n/a", "#n/a", "nan", "null", "none", "\\n"}  # SQL's \N
#: A mark with its maximum, as Google Forms writes it. "--" is not yet marked.
OUT_OF = re.compile(rf"(-?{NUMBER}|--) / ({NUMBER})")
#: A spreadsheet counts days from here. The range, from 1990 to 2099, is what a stamp may be.
_DAY_ZERO, SERIAL_DAYS = pd.Timestamp("1899-12-30", tz="UTC"), (32_874, 73_050)
_PLAIN_NUMBER = re.compile(r"[-+]?(?:[0-9]{1,99}\.?[0-9]*|\.[0-9]+)(?:e[-+]?[0-9][0-9]?)?")
_SPELT_NUMBER = re.compile(r"[-+−]?[.,]?\d[\d.,\s]*")
_DECIMAL_COMMA = re.compile(r"[-+]?(?:\d+|\d{1,3}(?:[.\s]\d{3})+),\d+")
_THOUSANDS = {mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}(?:[{mark}\s]\d{{3}})+") for mark in ".,"}
_CLOCK = re.compile(r"[\sT]\d\d?\s?[:.h时時시]\s?\d\d")
_LONGEST_STAMP = 80
#: So many cells, evenly spread, show what kind of values a column has.
_SAMPLE = 1000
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
    missing: list[Any]
    full_marks: float | None
    key: Mapping[str, str] | Literal[False] | None
    blanks: str | None
    summary_rows: list[int] | None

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

    def headers(self, positions: Iterable[int]) -> list[str]:
        return [self.table.header[i] for i in positions]

    def ids(self, position: int) -> pd.Series:
        column = self[position]
        if (is_missing := column.isna()).any():
            refuse(column, is_missing, "no id", "Fill it in, or delete the row.")
        return as_strings(column)

    def distinct(self, positions: list[int]) -> tuple[np.ndarray, "Cells"]:
        """A number for each row's cells in these columns, and the first row that has each."""
        codes = np.zeros(len(self.frame), np.int64)
        for i in positions:
            own, values = pd.factorize(self.frame[i], use_na_sentinel=False)
            codes = pd.factorize(codes * len(values) + own)[0]
        is_first = np.diff(np.maximum.accumulate(codes), prepend=-1) > 0
        return codes, self if is_first.all() else self.rows(is_first)

    def joined(self, positions: list[int], separator: str) -> pd.Series:
        """The filled cells of several columns as one text."""
        codes, firsts = self.distinct(positions)
        columns = [firsts[i].astype(object).fillna("").tolist() for i in positions]
        texts = [separator.join(filter(None, row)) or None for row in zip(*columns, strict=True)]
        name = separator.join(self.headers(positions))
        return pd.Series(np.array(texts, object)[codes], self.frame.index, object, name)

    def numbers(self, position: int) -> np.ndarray:
        """The number that each cell shows, or NaN. This refuses nothing, as it is a first look."""
        if (column := self.frame[position]).dtype.kind in "biuf":
            return read_scores(column.where(np.isfinite(column)), self.choices.missing)
        codes, distinct = pd.factorize(column)
        codes_for_none = {str(code).lower() for code in self.choices.missing}
        bare = (_bare(cell).lower() for cell in distinct.tolist())
        texts = ["" if text in codes_for_none else text for text in bare]
        numbers = np.array([*map(_plain_number, texts), np.nan])
        if any(map(_SPELT_NUMBER.fullmatch, compress(texts, np.isnan(numbers)))):
            spelt = pd.Series(texts, dtype=object)
            try:
                spelt = self.respelt(spelt)
            except ValueError:  # such as 1,250, which is asked about if the column is read
                spelt = spelt.str.replace(",", ".")
            numbers[:-1] = np.where(np.isnan(respelt := to_floats(spelt)), numbers[:-1], respelt)
        return numbers[codes]

    def is_numeric(self, position: int) -> bool:
        """Whether most of the filled cells are numbers, or codes for "no score"."""
        is_number = np.isfinite(self.numbers(position))
        is_word = ~is_number & is_filled(self[position])
        if (codes := [str(code).lower() for code in self.choices.missing]) and is_word.any():
            is_word &= ~self[position].str.lower().isin(codes).to_numpy()
        return bool(0 < is_number.sum() >= is_word.sum())

    def matrix(self, positions: list[int]) -> np.ndarray:
        columns = np.array([self.numbers(i) for i in positions])
        return columns.reshape(len(positions), len(self.frame)).T

    def out_of(self, position: int) -> np.ndarray:
        """The maximum that each cell states, as "3 / 5" does, or NaN."""
        codes, distinct = pd.factorize(self[position])
        found = (OUT_OF.fullmatch(str(cell)) for cell in distinct.tolist())
        return np.array([*(header_number(m[2]) if m else np.nan for m in found), np.nan])[codes]

    def scores(
        self, position: int, maximum: float | np.ndarray = np.nan, has_words: bool = False
    ) -> np.ndarray:
        """Numbers. A percentage is a share of the ``maximum``, or of 1 where that is unknown.

        With ``has_words``, a cell without a digit is the platform's way to say "no mark".
        """
        column, missing = self[position], self.choices.missing
        if column.dtype.kind in "biuf":
            return read_scores(column, missing)
        codes, distinct = pd.factorize(column, use_na_sentinel=False)
        texts = distinct.tolist()
        if not (missing or self.choices.decimal) and all(map(_is_plain_or_blank, texts)):
            return np.array(texts, float)[codes]
        cells = pd.Series(texts, dtype=object, name=column.name)
        try:
            scores, is_percent = (values[codes] for values in self._parse(cells, has_words))
        except ValueError:
            scores, is_percent = self._parse(column, has_words)  # which names the cell's own row
        if not is_percent.any():
            return scores
        if (is_open := ~is_percent & (np.abs(scores) > 0)).any():
            refuse(column, is_open, "a plain score among percentages", "Write them all alike.")
        maximum = self.choices.full_marks or maximum
        return scores * np.where(np.isnan(maximum), 1, maximum) / 100

    def _parse(self, column: pd.Series, has_words: bool) -> tuple[np.ndarray, np.ndarray]:
        """The numbers, and which of them are percentages."""
        is_percent = map_distinct(column, lambda cell: str(cell).strip().endswith("%"))
        bare = map_distinct(column, _bare)
        if has_words:
            bare = map_distinct(bare, lambda cell: cell if re.search(r"\d", cell) else None)
        return read_scores(self.respelt(bare), self.choices.missing), is_percent.to_numpy(bool)

    def dates(self, column: pd.Series) -> pd.Series:
        """Stamps that a platform writes as dates, so that a number is a spreadsheet's serial."""
        stamps = self.stamps(column)
        if stamps.dtype.kind in "iuf" and stamps.dropna().between(*SERIAL_DAYS).all():
            seconds = (stamps * 86_400).round()
            return (_DAY_ZERO + pd.to_timedelta(seconds, "s")).dt.as_unit("us")
        return stamps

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


def _bare(cell: Any) -> str:
    """Without a percent sign, a maximum, or the apostrophe that Moodle puts before a minus."""
    text = str(cell).strip()
    found = OUT_OF.fullmatch(text)
    return found[1] if found else text.removesuffix("%").removeprefix("'").rstrip()


def _is_plain_or_blank(cell: Any) -> bool:
    return bool(_PLAIN_NUMBER.fullmatch(cell)) if isinstance(cell, str) else bool(np.isnan(cell))


def _plain_number(text: str) -> float:
    return float(text) if _PLAIN_NUMBER.fullmatch(text) else VERDICTS.get(text, np.nan)


def header_number(text: str) -> float:
    return float(text.replace(",", "."))


def is_empty(text: str) -> bool:
    return text.lower() in _NO_VALUE


def is_stamp(text: str) -> bool:
    return len(text) < _LONGEST_STAMP and bool(_YEAR.search(text) and _CLOCK.search(text))


def is_filled(column: pd.Series) -> np.ndarray:
    codes, distinct = pd.factorize(column)
    return np.array([*(not is_empty(cell) for cell in distinct.tolist()), False])[codes]


def share(column: pd.Series, test: Callable[[str], Any]) -> float:
    """The share of a column's values that pass a test, or NaN if it has none."""
    cells = column.dropna()
    sample = cells.iloc[:: 1 + len(cells) // _SAMPLE].tolist()
    passed = [bool(test(cell)) for cell in sample if not is_empty(cell)]
    return sum(passed) / len(passed) if passed else np.nan


def as_strings(column: pd.Series) -> pd.Series:
    """A column of repeated texts with pandas' usual type for strings."""
    if not isinstance(column.dtype, pd.CategoricalDtype):
        return column.infer_objects()
    names = pd.Series(without_point_zero(column.cat.categories.tolist())).array
    return pd.Series(names.take(column.cat.codes.to_numpy(), allow_fill=True), column.index)


def read_skills(column: pd.Series, separators: tuple[str, ...], merge: bool) -> pd.Series:
    """A tuple of names for each row, which is empty if the row has none."""

    def split(cell: str) -> tuple[str, ...]:
        # A bar at either end belongs to the name, as in "graph of |x|".
        splits = (split_tags(cell, mark) for mark in separators if mark in cell)
        names = next((names for names in splits if len(names) > 1 and all(names)), [cell])
        return () if cell in (*BLANKS, *SPREADSHEET_ERRORS) else tuple(dict.fromkeys(names))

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
