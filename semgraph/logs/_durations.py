"""Durations that are written out: "PT1.5M", "7 mins 43 secs", "7:43"."""

import re
from collections.abc import Sequence

import numpy as np

from semgraph.logs._languages import WORD, duration_words, fold, translate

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
_TERM = re.compile(rf"({_AMOUNT}) ?({WORD})(?:,? and |,? |,|(?=\d)|$)")


def parse_durations(texts: Sequence[str], unit: float) -> np.ndarray:
    """Each text in seconds, or NaN. "7:43" is mm:ss, or hh:mm if ``unit`` is a minute or more."""
    texts = [_DECIMAL_COMMA.sub(".", " ".join(fold(text).split())) for text in texts]
    spelt = (text for text in texts if not text.startswith("p"))
    names = (name for text in spelt for _, name in _TERM.findall(_CLOCK.sub("", text)))
    units = translate(names, duration_words)
    return np.array([_parse(text, units, 60 if unit >= 60 else 1) for text in texts], float)


def _parse(text: str, units: dict[str, float], last_place: int) -> float:
    if text == "now":  # Moodle's word for no time at all
        return 0
    if iso := _ISO_8601.fullmatch(text.replace(",", ".")):
        return sum(float(n) * size for n, size in zip(iso.groups("0"), _ISO_SECONDS, strict=True))
    total = 0.0
    if clock := _CLOCK.search(text):
        hours, minutes, seconds = map(float, clock.groups("0"))
        total = (3600 * hours + 60 * minutes + seconds) * (1 if clock[1] else last_place)
        text = text[: clock.start()]
    if _TERM.sub("", text):
        return np.nan
    return total + sum(float(n) * units.get(name, np.nan) for n, name in _TERM.findall(text))
