"""The order of a log's rows: by their stamps, as they stand, or none."""

from enum import Enum
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from pandas.api.types import is_datetime64_any_dtype

from semgraph._core.cells import is_blank, refuse
from semgraph._core.exceptions import warn
from semgraph.logs._stamps import NUMBER, check_one_clock, read_stamps, stamps_as_floats

#: Numbers in this range, from 2001 to 2096, count from 1970. So do those in finer units.
_EPOCH_SECONDS = (1e9, 4e9)
_SECONDS_PER_UNIT = (1, 1e-3, 1e-6, 1e-9)
_DAY = 86_400
#: Fewer tied attempts than this are not worth a warning.
_MANY_TIES = 20


class Stamps(Enum):
    """What a log's stamps say: the time, an order, or only the order of the rows."""

    CLOCK = "clock"
    COUNTER = "counter"
    ROWS = "rows"


class Timeline(NamedTuple):
    """Each row's stamp, and its moment: a number that sorts the rows by student and stamp."""

    stamps: pd.Series
    moments: np.ndarray
    kind: Stamps
    seconds_per_unit: float = 1


def in_row_order(who: np.ndarray) -> Timeline:
    """Each student's rows follow one another."""
    rows = np.arange(len(who))
    return Timeline(pd.Series(rows), who * len(who) + rows, Stamps.ROWS)


def unordered(log: Any, who: np.ndarray, has_outcome: np.ndarray) -> Timeline:
    """A student's attempts are simultaneous, and the rows to predict follow them."""
    if np.bincount(who[has_outcome], minlength=1).max() > 1:
        warn(
            "The log has no column 'timestamp', so its attempts have no order and none sees "
            f"another. If one of {list(log.columns)} holds stamps, name it with time=. If each "
            "student's rows are in the order of answering, with feedback between them, pass "
            "time=None."
        )
    return Timeline(pd.Series(np.zeros_like(who)), 2 * who + ~has_outcome, Stamps.COUNTER)


def read_timeline(
    column: pd.Series, time_format: str | None, who: np.ndarray, has_outcome: np.ndarray
) -> Timeline:
    """From a log's column of stamps, which only a row to predict may leave blank."""
    is_next = is_blank(column)
    if (is_missing := is_next & has_outcome).any():
        refuse(column, is_missing, "a missing stamp", "Only a row without outcomes may lack one.")
    if is_next.all():
        return Timeline(pd.Series(np.zeros_like(who)), who, Stamps.COUNTER)
    if is_next.any():
        filled = np.where(is_next, is_next.argmin(), np.arange(len(who)))
        column = column.iloc[filled].set_axis(column.index)
    stamps = read_stamps(column, time_format)
    timeline = by_stamps(stamps, who, is_next)
    if time_format == NUMBER:
        return Timeline(timeline.stamps, timeline.moments, Stamps.COUNTER)
    check_one_clock(stamps[~is_next])
    if is_datetime64_any_dtype(stamps):
        _warn_of_days(stamps, timeline.moments[has_outcome])
    return timeline


def by_stamps(stamps: pd.Series, who: np.ndarray, is_next: np.ndarray) -> Timeline:
    """A row that ``is_next`` follows its student's last row, and takes its stamp."""
    stamps = stamps.reset_index(drop=True)
    ranks = _rank(stamps, int(who.max()) + 1)
    n_ranks = ranks.max() + 2
    moments = who * n_ranks + np.where(is_next, n_ranks - 1, ranks)
    if is_next.any():
        latest = stamps.mask(is_next, stamps.min()).groupby(who).transform("max")
        stamps = stamps.mask(is_next, latest)
    if is_datetime64_any_dtype(stamps):
        return Timeline(stamps, moments, Stamps.CLOCK)
    first, last = stamps.min(), stamps.max()
    for unit in _SECONDS_PER_UNIT:
        if _EPOCH_SECONDS[0] <= first * unit <= last * unit <= _EPOCH_SECONDS[1]:
            return Timeline(stamps, moments, Stamps.CLOCK, unit)
    return Timeline(stamps, moments, Stamps.COUNTER)


def _rank(stamps: pd.Series, n_students: int) -> np.ndarray:
    """Whole numbers in the stamps' order, small enough to be multiplied by ``n_students``."""
    if stamps.dtype.kind in "iM":
        ticks = stamps.astype("int64").to_numpy()
        if (int(ticks.max()) - int(ticks.min()) + 2) * n_students < 2**63:
            return ticks - ticks.min()
    return pd.factorize(stamps, sort=True)[0]


def _warn_of_days(stamps: pd.Series, moments: np.ndarray) -> None:
    """Ties are expected of a quiz's questions, but in a log of dates they hide the day's work."""
    if (stamps_as_floats(stamps) % _DAY).any():
        return
    if (n_tied := len(moments) - len(pd.unique(moments))) > max(_MANY_TIES, len(moments) / 2):
        warn(
            f"The stamps have no time of day, so {n_tied} of {len(moments)} attempts share a stamp "
            "with another of their student's and will not see each other. Export the times too, "
            "or pass time= a column that numbers the attempts."
        )
