"""Reading a log's scores, durations and stamps as people really have them."""

from collections.abc import Callable
from datetime import timedelta
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_datetime64_any_dtype, is_numeric_dtype, is_timedelta64_dtype

from semgraph._core.cells import as_words, is_blank, refuse, without_arrow
from semgraph.logs._dates import parse_iso, parse_stamps, parse_with_format, reorders_as_dates
from semgraph.logs._durations import parse_durations

__all__ = [
    "READERS",
    "as_frame",
    "is_blank",
    "read_scores",
    "read_seconds",
    "read_stamps",
    "refuse",
    "stamps_as_floats",
]

SECONDS_PER_UNIT = {"s": 1, "ms": 1e-3, "us": 1e-6, "ns": 1e-9, "min": 60, "h": 3600}
#: The ``time_format`` which says that stamps are plain numbers, however like dates they look.
NUMBER = "number"


def as_frame(y: Any) -> pd.DataFrame:
    """Columns by name if they are pandas', and by position otherwise."""
    return pd.DataFrame(y if isinstance(y, pd.Series | pd.DataFrame) else np.asarray(y))


def read_scores(column: pd.Series) -> np.ndarray:
    """Numbers or booleans as floats, with NaN for blanks."""

    def parse(words: pd.Series) -> np.ndarray:
        return words.str.lower().map({"true": 1.0, "false": 0.0}).to_numpy(float, na_value=np.nan)

    return _read_floats(column, parse, "Map words to numbers, and use a decimal point.")


def read_seconds(column: pd.Series, unit: str = "s") -> np.ndarray:
    """Durations in seconds, with NaN for blanks. Only plain numbers are in ``unit``."""
    if unit not in SECONDS_PER_UNIT:
        raise ValueError(f"seconds_unit must be one of {list(SECONDS_PER_UNIT)}; got {unit!r}.")
    size = SECONDS_PER_UNIT[unit]
    if is_timedelta64_dtype(column := without_arrow(column)):
        column, size = column.dt.total_seconds(), 1
    remedy = "Write a number with a decimal point, hh:mm:ss, or units as in '7 mins 43 secs'."
    seconds = _read_floats(
        column, lambda words: parse_durations(words.tolist(), size), remedy, size
    )
    if (seconds < 0).any():
        refuse(column, seconds < 0, "a negative duration", "Make it blank if it is unknown.")
    return seconds


#: The outcomes of an attempt, in the order of their columns everywhere.
READERS: dict[str, Callable[[pd.Series], np.ndarray]] = {
    "score": read_scores,
    "seconds": read_seconds,
}


def read_stamps(column: pd.Series, time_format: str | None = None) -> pd.Series:
    """Numbers, or datetimes. Strings are converted to UTC, or taken as UTC if they have no zone."""
    column = without_arrow(column)
    if column.empty:
        return pd.to_datetime(column, utc=True)
    if time_format is None and (stamps := parse_iso(column)) is not None:
        return stamps
    is_typed = is_numeric_dtype(column) or is_datetime64_any_dtype(column)
    words = column if is_typed else as_words(column)
    if words.hasnans:
        refuse(column, words.isna(), "a missing stamp", "Only a row without outcomes may lack one.")
    if isinstance(column.iloc[0], timedelta):
        return pd.to_timedelta(column).dt.total_seconds()
    if is_datetime64_any_dtype(column):
        return column
    if time_format not in (None, NUMBER):
        # Read as a number, 01022026 has lost its zero, and beside a blank it has gained a ".0".
        width = len(pd.Timestamp("2000").strftime(time_format)) if is_typed else 0
        words = as_words(column.convert_dtypes()).str.zfill(width) if is_typed else words
        stamps = parse_with_format(words, time_format)
    elif is_typed or time_format == NUMBER or not np.isnan(_to_floats(words.iloc[:1])[0]):
        stamps = _read_counters(column, words, is_stated=time_format == NUMBER)
    elif (stamps := parse_iso(words)) is None:
        stamps = parse_stamps(column, words)
    if stamps.hasnans:
        remedy = f"change time_format={time_format!r}" if time_format else "pass time_format"
        remedy = f"Correct it, or {remedy}. A zone must be UTC or an offset, such as GMT-5."
        refuse(column, stamps.isna(), "an unreadable stamp", remedy)
    return stamps


def stamps_as_floats(stamps: pd.Series) -> np.ndarray:
    """Numbers as they are, and datetimes as seconds since 1970."""
    if is_datetime64_any_dtype(stamps := without_arrow(stamps)):
        stamps = (
            stamps - pd.Timestamp(0, tz=stamps.dt.tz and "UTC").as_unit("s")
        ).dt.total_seconds()
    return stamps.to_numpy(np.float64)


def _read_counters(column: pd.Series, words: pd.Series, is_stated: bool) -> pd.Series:
    numbers = pd.to_numeric(words, errors="coerce")
    if numbers.hasnans or not np.isfinite(values := numbers.to_numpy()).all():
        return pd.Series(_to_floats(words), column.index).replace([np.inf, -np.inf], np.nan)
    numbers = pd.Series(values, column.index, name=column.name)
    if not is_stated and reorders_as_dates(numbers):
        remedy = (
            "Dates and numbers would come in different orders. Pass time_format='%d%m%Y' or "
            f"'%m%d%Y', or {NUMBER!r} if these are not dates."
        )
        refuse(column, numbers.notna(), "what may be a date without separators", remedy)
    return numbers


def _read_floats(
    column: pd.Series, parse: Callable[[pd.Series], np.ndarray], remedy: str, unit: float = 1
) -> np.ndarray:
    """Numbers times ``unit``, and what ``parse`` makes of the other cells that are not blank."""
    if is_numeric_dtype(column):
        values = column.to_numpy(float, na_value=np.nan) * unit
        is_bad = np.isinf(values)
    else:
        codes, distinct = pd.factorize(column.astype("string"), use_na_sentinel=False)
        words = as_words(pd.Series(distinct))
        numbers, is_filled = _to_floats(words) * unit, words.notna().to_numpy()
        if (is_spelt := np.isnan(numbers) & is_filled).any():
            numbers[is_spelt] = parse(words[is_spelt])
        values, is_bad = numbers[codes], (~np.isfinite(numbers) & is_filled)[codes]
    if is_bad.any():
        refuse(column, is_bad, "a value that is not a finite number", remedy)
    return values


def _to_floats(words: pd.Series) -> np.ndarray:
    return pd.to_numeric(words, errors="coerce").to_numpy(float, na_value=np.nan)
