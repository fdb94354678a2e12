"""Reading a log's columns as people really have them."""

from collections.abc import Callable
from datetime import timedelta
from typing import Any, NoReturn

import numpy as np
import pandas as pd
from pandas.api.types import is_datetime64_any_dtype, is_numeric_dtype, is_timedelta64_dtype

from semgraph._core.ids import name_row

_DAY_AND_MONTH = r"^(?:[A-Za-z]+,? )?(\d{1,2})([./-])(\d{1,2})[./-](\d{4}|\d\d)\b"
_HAS_ZONE = r"(?i)\d:\d\d.*(?:z|utc|gmt|[+-]\d\d(?::?\d\d)?)$"


def as_frame(y: Any) -> pd.DataFrame:
    """Columns by name if they are pandas', and by position otherwise."""
    return pd.DataFrame(y if isinstance(y, pd.Series | pd.DataFrame) else np.asarray(y))


def refuse(column: pd.Series, bad: Any, problem: str, remedy: str = "") -> NoReturn:
    """Raise an error that names the column and its first bad row."""
    row = int(np.argmax(bad))
    raise ValueError(
        f"Column {column.name!r} has {problem} in {name_row(column, row)}: "
        f"{column.iloc[row : row + 1].tolist()[0]!r} ({np.sum(bad)} in all). {remedy}".strip()
    )


def read_scores(column: pd.Series) -> np.ndarray:
    """Numbers or booleans as floats, with NaN for blanks."""

    def parse(words: pd.Series) -> pd.Series:
        return _to_number(words.str.lower().replace({"true": "1", "false": "0"}))

    return _read_floats(column, parse, "Map words to numbers, and use a decimal point.")


def read_seconds(column: pd.Series, unit: str = "s") -> np.ndarray:
    """Numbers or timedeltas as seconds, with NaN for blanks."""

    def parse(words: pd.Series) -> pd.Series:
        numbers = _to_number(words)
        # pandas would read "1,5" as 15 nanoseconds, so ask for a unit or a colon.
        spelt = words.where(numbers.isna() & words.str.contains(r"^[^,]*[A-Za-z:][^,]*$"))
        return numbers.fillna(
            pd.to_timedelta(spelt.astype(object), errors="coerce").dt.total_seconds()
        )

    if is_timedelta64_dtype(column):
        column = column.dt.total_seconds()
    seconds = _read_floats(column, parse, "Give seconds with a decimal point, or hh:mm:ss.")
    seconds = seconds * pd.Timedelta(1, unit).total_seconds()
    if (seconds < 0).any():
        refuse(column, seconds < 0, "a negative duration", "Make it blank if it is unknown.")
    return seconds


#: The outcomes of an attempt, in the order of their columns everywhere.
READERS = {"score": read_scores, "seconds": read_seconds}


def read_stamps(column: pd.Series, time_format: str | None = None) -> pd.Series:
    """Numbers, or datetimes. Strings with zones are converted to UTC."""
    is_typed = is_numeric_dtype(column) or is_datetime64_any_dtype(column)
    words = column if is_typed else _words(column)
    if words.isna().any():
        refuse(column, words.isna(), "a missing stamp", "Only a row without outcomes may lack one.")
    if is_timedelta64_dtype(column) or isinstance(column.iloc[0], timedelta):
        return pd.to_timedelta(column).dt.total_seconds()
    if is_datetime64_any_dtype(column):
        return column
    if time_format is not None:
        # Read as a number, 01022026 has lost its zero.
        width = len(pd.Timestamp("2000").strftime(time_format)) if is_typed else 0
        stamps = pd.to_datetime(
            _words(column).str.zfill(width), format=time_format, utc=True, errors="coerce"
        )
    elif is_typed or _to_number(words.iloc[:1]).notna().all():
        stamps = pd.to_numeric(words, errors="coerce").replace([np.inf, -np.inf], np.nan)
        if _end_in_a_year(stamps.to_numpy(float, na_value=np.nan)):
            remedy = "As numbers they would be out of order. Pass time_format='%d%m%Y' or '%m%d%Y'."
            refuse(column, stamps.notna(), "a date without separators", remedy)
    else:
        stamps = _parse_dates(column, words)
    if stamps.isna().any():
        remedy = f"change time_format={time_format!r}" if time_format else "pass time_format"
        refuse(column, stamps.isna(), "an unreadable stamp", f"Correct it, or {remedy}.")
    return stamps


def is_blank(column: pd.Series) -> np.ndarray:
    """Which cells are missing or hold only spaces."""
    return (column if column.dtype.kind in "biufmM" else _words(column)).isna().to_numpy()


def stamps_as_floats(stamps: pd.Series) -> np.ndarray:
    """Numbers as they are, and datetimes as seconds since 1970."""
    if is_datetime64_any_dtype(stamps):
        stamps = (stamps - pd.Timestamp(0, tz=stamps.dt.tz and "UTC")).dt.total_seconds()
    return stamps.to_numpy(np.float64)


def _end_in_a_year(numbers: np.ndarray) -> bool:
    """Whether numbers are several dates such as 30012024, and nothing else."""
    if not 1_011_990 <= numbers.min() < numbers.max() <= 31_122_100:
        return False
    first, second, year = numbers // 10**6, numbers // 10**4 % 100, numbers % 10**4
    is_day = (second >= 1) & (second <= 31) & (np.minimum(first, second) <= 12)
    return bool((is_day & (year >= 1990) & (year <= 2100) & (numbers % 1 == 0)).all())


def _parse_dates(column: pd.Series, words: pd.Series) -> pd.Series:
    has_zone = words.str.contains(_HAS_ZONE).to_numpy(bool)
    if has_zone.any() and not has_zone.all():
        odd = has_zone != has_zone[0]
        refuse(column, odd, "stamps with and without a time zone", "Give all a zone, or none.")
    stamps = pd.to_datetime(words, format="ISO8601", utc=True, errors="coerce")
    if stamps.notna().all():
        return stamps
    parts = words.str.extract(_DAY_AND_MONTH)
    first, second = (_to_number(parts[i]).to_numpy() for i in (0, 2))
    remedy = "Pass time_format, such as '%d/%m/%Y %H:%M' or '%m/%d/%y %H:%M' (%y is a short year)."
    if (first > 12).any() and (second > 12).any():
        refuse(column, second > 12, "the month first here but the day first elsewhere")
    # 26/01/02 may start with its year, so a first number above 12 settles nothing there.
    is_short = ((parts[1] != ".") & (parts[3].str.len() == 2)).to_numpy(bool, na_value=False)
    is_short = is_short & ~(second > 12).any()
    is_open = (np.abs(first - second) > 0) & ~((first > 12).any() | (second > 12).any())
    if (is_short | is_open).any():
        refuse(column, is_short | is_open, "an ambiguous day and month", remedy)
    # Without a year, pandas would supply one.
    is_dated = ~np.isnan(first) | words.str.contains(r"\d{4}|\d-[A-Za-z]{3}-\d\d").to_numpy(bool)
    for rows, day_first in [(~np.isnan(first), (first > 12).any()), (is_dated, False)]:
        rest = words.where(rows & stamps.isna())
        parsed = pd.to_datetime(rest, format="mixed", dayfirst=day_first, utc=True, errors="coerce")
        stamps = stamps.dt.as_unit("us").fillna(parsed.dt.as_unit("us"))
    return stamps


def _read_floats(
    column: pd.Series, parse: Callable[[pd.Series], pd.Series], remedy: str
) -> np.ndarray:
    given = column if is_numeric_dtype(column) else _words(column)
    values = (given if is_numeric_dtype(column) else parse(given)).to_numpy(float, na_value=np.nan)
    if (bad := ~np.isfinite(values) & given.notna().to_numpy()).any():
        refuse(column, bad, "a value that is not a finite number", remedy)
    return values


def _words(column: pd.Series) -> pd.Series:
    """Each value as a trimmed string, with blanks missing."""
    words = column.astype("string").str.strip()
    return words.mask((words == "").fillna(False))


def _to_number(words: pd.Series) -> pd.Series:
    return pd.to_numeric(words, errors="coerce").astype(float)
