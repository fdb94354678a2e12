"""Durations: numbers in some unit, timedeltas, or texts such as "7 mins 43 secs" and "7:43"."""

import re

import numpy as np
import pandas as pd

from semgraph._core.cells import read_floats, refuse, without_arrow
from semgraph.logs._date_words import fold

SECONDS_PER_UNIT = {"s": 1, "ms": 1e-3, "us": 1e-6, "ns": 1e-9, "min": 60, "h": 3600}
#: The units in a text, each of which may also end in "s".
_WORDS = SECONDS_PER_UNIT | {"msec": 1e-3, "millisecond": 1e-3, "sec": 1, "second": 1}
_WORDS |= {"m": 60, "minute": 60, "hr": 3600, "hour": 3600, "d": 86_400, "day": 86_400}
_WORDS |= dict.fromkeys(["w", "wk", "week"], 604_800)
_AMOUNT = r"\d+(?:\.\d+)?"
#: Years and months have no fixed length, so they may only be zero.
_ISO_8601 = re.compile(
    rf"p(?=.*\d)(?:0+y)?(?:0+m)?(?:({_AMOUNT})w)?(?:({_AMOUNT})d)?"
    rf"(?:t(?:({_AMOUNT})h)?(?:({_AMOUNT})m)?(?:({_AMOUNT})s)?)?"
)
_ISO_SECONDS = (604_800, 86_400, 3600, 60, 1)
_CLOCK = re.compile(r"(?:(\d+):)?(\d+):([0-5]\d(?:\.\d+)?)$")
#: Before three digits, a comma may mark thousands.
_DECIMAL_COMMA = re.compile(r"(?<=\d),(?=\d\d?(?!\d))")
_TERM = re.compile(rf"({_AMOUNT}) ?({'|'.join(_WORDS)})s?(?:,? and |,? |,|(?=\d)|$)")


def read_seconds(column: pd.Series, unit: str = "s") -> np.ndarray:
    """Durations in seconds, with NaN for blanks. Only plain numbers are in ``unit``."""
    if unit not in SECONDS_PER_UNIT:
        raise ValueError(f"seconds_unit must be one of {list(SECONDS_PER_UNIT)}; got {unit!r}.")
    size = SECONDS_PER_UNIT[unit]
    if (column := without_arrow(column)).dtype.kind == "m":
        column, size = column.dt.total_seconds(), 1
    remedy = "Write a number with a decimal point, hh:mm:ss, or units as in '7 mins 43 secs'."
    seconds = read_floats(column, lambda texts: [_parse(t, size) for t in texts], remedy, size)
    if (seconds < 0).any():
        refuse(column, seconds < 0, "a negative duration", "Make it blank if it is unknown.")
    return seconds


def _parse(text: str, unit: float) -> float:
    """Seconds, or NaN. "7:43" is mm:ss, or hh:mm if ``unit`` is a minute or more."""
    text = _DECIMAL_COMMA.sub(".", " ".join(fold(text).split()))
    if text == "now":  # Moodle's word for no time at all
        return 0
    if iso := _ISO_8601.fullmatch(text.replace(",", ".")):
        return sum(float(n) * size for n, size in zip(iso.groups("0"), _ISO_SECONDS, strict=True))
    total = 0.0
    if clock := _CLOCK.search(text):
        hours, minutes, seconds = map(float, clock.groups("0"))
        total = (3600 * hours + 60 * minutes + seconds) * (1 if clock[1] or unit < 60 else 60)
        text = text[: clock.start()]
    if _TERM.sub("", text):
        return np.nan
    return total + sum(float(n) * _WORDS[name] for n, name in _TERM.findall(text))
