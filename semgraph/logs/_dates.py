"""Stamps that are written out.

pandas guesses the order of day and month cell by cell, reads GMT+8 as eight hours behind, and
knows only English. So a column is respelt as ISO 8601, with one order for all its cells, and
pandas reads that.
"""

import re
from contextlib import suppress
from datetime import date
from functools import cache
from typing import NamedTuple
from warnings import catch_warnings

import numpy as np
import pandas as pd

from semgraph._core.cells import refuse
from semgraph.logs._date_words import (
    AM,
    FILLER,
    NUMBERED_MONTH,
    PM,
    SHARED_ZONES,
    WORD,
    ZONES,
    fold,
    translate,
)

#: The places of the year, the month and the day among three numbers.
_YEAR_FIRST, _DAY_FIRST, _MONTH_FIRST = (0, 1, 2), (2, 1, 0), (2, 0, 1)
#: Short years below this are in the 2000s, as for ``strptime``.
_PIVOT = 69
_PASS_A_FORMAT = (
    "Pass time_format, such as '%d/%m/%Y %H:%M' or '%m/%d/%y %H:%M' (%y is a short year)."
)

_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d|\d{8}T\d")
_ISO_ZONE = r"[T ]\d[\d:.]* ?(?:Z|[+-]\d\d(?::?\d\d)?) *$"
_OFFSET = r"(?:GMT|UTC)? ?([+\-\N{MINUS SIGN}])(\d\d?):?(\d\d)?\b"
_NAMED_ZONE = "|".join(ZONES)
#: "9:15", or after the date, "9.15" as in Finnish and "9h15" as in French.
_CLOCK = re.compile(
    r"(?<![\d:])(\d\d?)(?::|(?<=\s\d)[.h]|(?<=\s\d\d)[.h])(\d\d)(?:[:.](\d\d)(?:[.,](\d+))?)?"
    rf"(?![\d.]\d|\d)(\s?[AP]\.?\s?M\b\.?|\s[^\d\s]+(?=\s(?:{_NAMED_ZONE})\b))?\s?"
    rf"(?:{_OFFSET}|({_NAMED_ZONE})\b)?(?: \([^)]*\)$)?",
    re.IGNORECASE,
)


class _Cell(NamedTuple):
    """A stamp's time of day and zone as ISO 8601, and the ``rest``, which has the date."""

    rest: str
    hour: int = 0
    minutes: str = "00"
    zone: str = ""


class _Day(NamedTuple):
    """The date in each order that makes one, and whether the time is ``AM`` or ``PM``."""

    dates: dict[tuple[int, ...], date]
    half: int = FILLER


def parse_iso(column: pd.Series) -> pd.Series | None:
    """The stamps in UTC if all are ISO 8601 and all or none have a zone. This is the fast way."""
    if not isinstance(first := column.iloc[0], str) or not _ISO_DATE.match(first):
        return None
    has_zone = bool(re.search(_ISO_ZONE, first))
    # Mixed zones are an error in pandas 3, and a warning before it.
    with suppress(ValueError), catch_warnings(action="ignore", category=FutureWarning):
        stamps = pd.to_datetime(column, format="ISO8601", utc=has_zone)
        if stamps.dtype.kind != "M" or stamps.hasnans:
            return None
        if not has_zone:
            return stamps.dt.tz_localize("UTC")
        if column.str.endswith("Z").all() or column.str.contains(_ISO_ZONE).all():
            return stamps
    return None


def parse_with_format(words: pd.Series, time_format: str) -> pd.Series:
    """The stamps in UTC, or NaT. ``%z`` also stands for a zone such as GMT+8."""
    if re.search(r"(?<!GMT)(?<!UTC)(?<!%Z)%z", time_format):
        words = words.str.replace(
            re.compile(rf"(?=GMT|UTC){_OFFSET}"), lambda zone: _offset(*zone.groups()), regex=True
        )
    return pd.to_datetime(words, format=time_format, utc=True, errors="coerce")


def parse_stamps(column: pd.Series, words: pd.Series) -> pd.Series:
    """The stamps in UTC, or NaT. ``words`` are the cells of ``column``, none of them blank."""
    codes, texts = pd.factorize(words.to_numpy(object))
    # A log has far fewer dates, and times of day, than stamps. So what follows a date is read once.
    split = cache(_split)
    starts = [0 if ":" in text[: (space := text.find(" "))] else max(space, 0) for text in texts]
    cells = [split(text[start:]) for text, start in zip(texts, starts, strict=True)]
    parts = zip(texts, starts, cells, strict=True)
    rest_codes, rests = pd.factorize(np.array([t[:i] + cell.rest for t, i, cell in parts], object))
    rests = [fold(rest) for rest in rests]
    meanings = translate(re.findall(WORD, " ".join(rests)))
    days = [_read_day(rest, meanings) for rest in rests]
    dates = _choose_order(column, days, rest_codes[codes])
    spelt = [
        _as_iso(cell, dates[code], days[code].half)
        for cell, code in zip(cells, rest_codes.tolist(), strict=True)
    ]
    stamps = pd.to_datetime(spelt, format="ISO8601", utc=True, errors="coerce")
    has_zone = np.array([bool(cell.zone) for cell in cells])[codes]
    if not stamps.hasnans and (is_odd := has_zone != has_zone[0]).any():
        refuse(column, is_odd, "stamps with and without a time zone", "Give all a zone, or none.")
    return pd.Series(stamps[codes], column.index, name=column.name)


def reorders_as_dates(numbers: pd.Series) -> bool:
    """Whether numbers such as 30012024 are all dates too, which come in another order."""
    if not 1_011_990 <= numbers.min() < numbers.max() <= 31_122_100:
        return False
    if not ((numbers % 10**4).between(1990, 2100) & (numbers % 1 == 0)).all():
        return False
    words = pd.Series(np.unique(numbers.astype(int))).astype(str).str.zfill(8)
    readings = (parse_with_format(words, order) for order in ("%d%m%Y", "%m%d%Y"))
    return any(not dates.hasnans and not dates.is_monotonic_increasing for dates in readings)


def _split(text: str) -> _Cell:
    if not (clock := _CLOCK.search(text)):
        return _Cell(text)
    hour, minute, second, fraction, half, sign, zone_hours, zone_minutes, name = clock.groups("")
    if name.upper() in SHARED_ZONES and not (second and half):  # Google's have both
        return _Cell(text)
    rest = f"{text[: clock.start()]} {half} {text[clock.end() :]}"
    minutes = f"{int(minute):02}:{int(second or 0):02}{fraction and '.'}{fraction}"
    named = name and f"{ZONES[name.upper()]:+03}:00"
    zone = _offset(sign, zone_hours, zone_minutes) if sign else named
    return _Cell(rest, int(hour), minutes, zone)


def _offset(sign: str, hours: str, minutes: str | None) -> str:
    return f"{'+' if sign == '+' else '-'}{int(hours):02}:{minutes or '00'}"


def _read_day(text: str, meanings: dict[str, int]) -> _Day:
    senses = [meanings.get(word) for word in re.findall(WORD, text)]
    numbers = re.findall(r"\d+", text)
    # The last name counts, since a weekday comes first and may be spelt as a month is.
    months = [str(sense) for sense in senses if sense and sense > 0][-1:]
    if not months and re.search(r"\d{4}", text) and (found := NUMBERED_MONTH.search(text)):
        months = [found[1] or found[2]]
        numbers = re.findall(r"\d+", f"{text[: found.start()]} {text[found.end() :]}")
    if None in senses or len(numbers + months) != 3:
        return _Day({})
    numbers[1:1] = months
    orders = [_DAY_FIRST, _MONTH_FIRST, _YEAR_FIRST]
    if len(numbers[0]) == 4:
        readings = dict.fromkeys(orders, _YEAR_FIRST)
    elif months:
        readings = dict.fromkeys(orders, _DAY_FIRST)
    else:
        readings = {order: order for order in orders}
    dates: dict[tuple[int, ...], date] = {}
    for order, places in readings.items():
        with suppress(ValueError):
            dates[order] = _as_date(*(numbers[place] for place in places))
    return _Day(dates, PM if PM in senses else AM if AM in senses else FILLER)


def _as_date(year: str, month: str, day: str) -> date:
    if len(year) not in (2, 4) or max(len(month), len(day)) > 2:
        raise ValueError("not a date")
    century = 0 if len(year) == 4 else 2000 if int(year) < _PIVOT else 1900
    return date(century + int(year), int(month), int(day))


def _choose_order(column: pd.Series, days: list[_Day], codes: np.ndarray) -> list[str]:
    """Each day as ISO 8601, in the one order that suits them all. An unreadable day is empty."""
    orders = {_YEAR_FIRST, _DAY_FIRST, _MONTH_FIRST}
    for code, day in enumerate(days):
        if day.dates and not (orders := orders & day.dates.keys()):
            problem = "the day or the month first, unlike the rows before it,"
            refuse(column, codes == code, problem, "Write all the dates in one order.")
    readings = [[day.dates.get(order) for day in days] for order in sorted(orders)]
    is_open = np.array([len(set(dates)) > 1 for dates in zip(*readings, strict=True)])
    if is_open.any():
        refuse(column, is_open[codes], "an ambiguous day and month", _PASS_A_FORMAT)
    return [str(day or "") for day in readings[0]]


def _as_iso(cell: _Cell, day: str, half: int) -> str:
    hour = cell.hour % 12 + 12 * (half == PM) if half and cell.hour <= 12 else cell.hour
    return day and f"{day}T{hour:02}:{cell.minutes}{cell.zone}"
