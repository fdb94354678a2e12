"""Stamps as people really have them: numbers, datetimes, or dates that are written out."""

from datetime import timedelta

import numpy as np
import pandas as pd
from pandas.api.types import is_datetime64_any_dtype, is_numeric_dtype

from semgraph._core.cells import as_words, is_blank, refuse, to_floats, without_arrow
from semgraph.logs._dates import parse_iso, parse_stamps, parse_with_format, reorders_as_dates

#: The ``time_format`` which says that stamps are plain numbers, however like dates they look.
NUMBER = "number"
#: From here on, which is 1985 in seconds, a number may count from 1970.
_EARLIEST_EPOCH = 5e8
#: Such stamps are within the first factor of each other. Another unit is beyond the second.
_SAME_UNIT, _OTHER_UNIT = 2, 5
#: A date this many seconds, or 30 years, from the log's middle is no part of its course.
_LONGEST_COURSE = 30 * 365 * 86_400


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
    elif is_typed or time_format == NUMBER or not np.isnan(to_floats(words.iloc[:1])[0]):
        stamps = _read_counters(column, words, is_stated=time_format == NUMBER)
    elif (stamps := parse_iso(words)) is None:
        stamps = parse_stamps(column, words)
    if stamps.hasnans:
        remedy = f"change time_format={time_format!r}" if time_format else "pass time_format"
        remedy = f"Correct it, or {remedy}. Write an unusual zone as an offset, such as GMT-5."
        refuse(column, stamps.isna(), "an unreadable stamp", remedy)
    return stamps


def read_known_stamps(column: pd.Series) -> pd.Series | None:
    """The stamps by position, missing where a cell is blank, or ``None`` if all are."""
    column = column.reset_index(drop=True)
    if (blanks := is_blank(column)).all():
        return None
    stamps = read_stamps(column[~blanks])
    check_one_clock(stamps, "leave them out with time=False")
    return stamps.reindex(column.index)


def check_one_clock(stamps: pd.Series, otherwise: str = f"pass time_format={NUMBER!r}") -> None:
    """Ask about stamps in another unit than the rest, or such as 0, which would be out of order."""
    values = stamps_as_floats(stamps)
    if is_datetime64_any_dtype(stamps):
        if (is_far := np.abs(values - np.nanmedian(values)) > _LONGEST_COURSE).any():
            remedy = "If it stands for an unknown time, correct it, or leave out its row."
            refuse(stamps, is_far, "a stamp that is decades from the others", remedy)
    elif (is_epoch := values >= _EARLIEST_EPOCH).any():
        ratios = values / np.quantile(values[is_epoch], 0.5, method="lower")
        is_far = (ratios < 1 / _OTHER_UNIT) | (ratios > _OTHER_UNIT)
        is_between = ~is_far & ((ratios < 1 / _SAME_UNIT) | (ratios > _SAME_UNIT))
        if is_far.any() and not is_between.any():
            remedy = (
                "The others seem to count from 1970. Give all stamps in one unit, and correct any "
                f"that stand for an unknown time. If they are right, {otherwise}."
            )
            refuse(stamps, is_far, "a stamp of another size than the others", remedy)


def stamps_as_floats(stamps: pd.Series) -> np.ndarray:
    """Numbers as they are, and datetimes as seconds since 1970."""
    if is_datetime64_any_dtype(stamps := without_arrow(stamps)):
        epoch = pd.Timestamp(0, tz=stamps.dt.tz and "UTC").as_unit("s")
        stamps = (stamps - epoch).dt.total_seconds()
    return stamps.to_numpy(np.float64)


def _read_counters(column: pd.Series, words: pd.Series, is_stated: bool) -> pd.Series:
    numbers = pd.to_numeric(words, errors="coerce")
    if numbers.hasnans or not np.isfinite(values := numbers.to_numpy()).all():
        return pd.Series(to_floats(words), column.index).replace([np.inf, -np.inf], np.nan)
    numbers = pd.Series(values, column.index, name=column.name)
    if not is_stated and reorders_as_dates(numbers):
        remedy = (
            "Dates and numbers would come in different orders. Pass time_format='%d%m%Y' or "
            f"'%m%d%Y', or {NUMBER!r} if these are not dates."
        )
        refuse(column, numbers.notna(), "what may be a date without separators", remedy)
    return numbers
