"""Users' words, made ready to show: free of markup, wrapped, and in the order people expect."""

import re
from collections.abc import Iterable
from numbers import Real
from textwrap import fill
from typing import Any
from unicodedata import east_asian_width, normalize

import numpy as np
import pandas as pd

from semgraph.text._markup import MEDIA, plain_text

_DIGITS = re.compile(r"(\d{1,18})")
#: A script outside an editor's paragraphs, which is not an equation, is what a question asks about.
_QUOTES_SCRIPT = re.compile(r"(?!\s*<(?:p|div)\b)(?!.*math/tex).*</script>", re.I | re.S)


def readable(text: Any) -> str:
    """A question as its reader sees it, or nothing for a row that was given as a vector."""
    if not isinstance(text, str):
        return ""
    if ("<" not in text and "&" not in text) or _QUOTES_SCRIPT.match(text):
        return text
    return MEDIA.sub(lambda found: found[0].partition(":")[0] + "]", plain_text(text))


def spell(label: Any) -> str:
    """A label, or a row's several tags, as text. A missing or blank one gives no text."""
    if isinstance(label, list | tuple | set | frozenset | np.ndarray):
        return ", ".join(filter(None, map(spell, sort_naturally(label))))
    return "" if pd.isna(label) or not str(label).strip() else str(label)


def sort_naturally(values: Iterable[Any]) -> list[Any]:
    """Sort so that 1.2 comes before 1.10, and apple before Zebra."""
    return sorted(values, key=_natural_key)


def _natural_key(value: Any) -> list[Any]:
    if isinstance(value, Real):
        return ["", value]
    pieces = _DIGITS.split(normalize("NFKD", str(value)).casefold())
    return [int(piece) if place % 2 else piece for place, piece in enumerate(pieces)]


def shorten(text: Any, width: int) -> str:
    """One line of at most ``width`` characters."""
    line = " ".join(str(text).split())
    return line if len(line) <= width else line[: width - 1] + "…"


def wrap(text: Any, width: int, max_lines: int) -> str:
    """Lines about ``width`` Latin letters long. Chinese characters are twice as wide as those."""
    line = shorten(text, width * max_lines)
    return fill(line, _n_characters(line, width), max_lines=max_lines, placeholder="…")


def wrap_question(text: str, width: int) -> str:
    """Two lines at most. A long text loses its middle, since its end is where the question is."""
    line = " ".join(text.split())
    if (whole := wrap(line, width, max_lines=3)).count("\n") < 2:
        return whole
    end = line[-_n_characters(line[-width:], width) :]
    # Begin at a word, unless that costs half of the line, as in a script without spaces.
    end = end[end.find(" ", 0, len(end) // 2) + 1 :]
    return f"{shorten(line, _n_characters(line[:width], width))}\n{end}"


def _n_characters(line: str, width: int) -> int:
    """How many characters like this line's are as wide as ``width`` Latin letters."""
    n_wide = sum(east_asian_width(character) in "WF" for character in line)
    return max(width * len(line) // max(len(line) + n_wide, 1), 2)
