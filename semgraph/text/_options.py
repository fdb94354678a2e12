"""A question's options, and the one text that they make with its stem."""

import html
import json
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from string import ascii_lowercase
from typing import Any

import pandas as pd

from semgraph.text._markup import plain_text
from semgraph.text._reading import one_line, visible_text

Options = tuple[str, ...]

_STRING = re.compile(r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\"""")
_STRINGS = rf"(?:(?:{_STRING.pattern}),?\s*+)*+"
#: How pandas saves a list, a tuple or an array of strings.
_PYTHON_LIST = re.compile(rf"\[{_STRINGS}\]|\({_STRINGS}\)")
_LETTER = re.compile(r"\(?([a-zA-Z])[.)]\s+(.+)", re.DOTALL)
_ESCAPE = re.compile(r"""\\([\\'"nt]|x[0-9a-f]{2})""")


def split_options(cell: str) -> Options:
    """A list, or texts between bars or on their own lines."""
    if (entries := written_list(cell)) is not None:
        return entries
    separator = next((mark for mark in (" | ", "\n") if mark in cell), "|")
    return tuple(filter(None, map(str.strip, cell.split(separator))))


def written_list(cell: str) -> tuple[str, ...] | None:
    """The entries of a list as JSON or Python writes it, or ``None`` for any other cell."""
    if cell.startswith('["'):
        with suppress(ValueError, RecursionError):
            return tuple(map(str, json.loads(cell)))
    if not _PYTHON_LIST.fullmatch(cell):
        return None
    return tuple(_ESCAPE.sub(_unescaped, string[1:-1]) for string in _STRING.findall(cell))


def _unescaped(escape: re.Match[str]) -> str:
    return escape[0].encode().decode("unicode_escape")


def read_options(cell: Any) -> Options:
    """The options in a cell, without any blank ones. A mapping's keys are their letters."""
    if isinstance(cell, str):
        cell = split_options(cell)
    elif isinstance(cell, Mapping):
        cell = cell.values()
    elif not isinstance(cell, Iterable):
        cell = [cell]
    written = (str(option) for option in cell if pd.isna(option) is not True)
    return tuple(whole_characters(option) for option in written if option.strip())


def without_letters(options: Options) -> Options:
    """A question's options without the letters that only tell their places.

    Parameters
    ----------
    options : tuple of str
        The options, in their order.

    Returns
    -------
    options : tuple of str
        Unchanged, unless they begin with A, B, C and so on, each before a bracket or a full stop.

    Examples
    --------
    >>> from semgraph.text import without_letters
    >>> without_letters(("A) Paris", "B) Lyon"))
    ('Paris', 'Lyon')
    """
    found = [match for option in options if (match := _LETTER.fullmatch(option))]
    letters = "".join(match[1] for match in found).lower()
    is_lettered = len(options) > 1 and letters == ascii_lowercase[: len(options)]
    return tuple(match[2] for match in found) if is_lettered else options


def whole_characters(text: str) -> str:
    """Half of an emoji, as JavaScript leaves when it cuts a string, becomes "?"."""
    return text.encode(errors="replace").decode()


def whole_question(stem: str, options: Options) -> str:
    """The stem, and on the next line its options, sorted so that their order does not matter.

    On training rows of OpenStax, this did better than any sum of separate vectors.
    """
    if not options:
        return stem
    # Each part has its own markup: one may be HTML while another asks about a tag.
    ordered = sorted(map(visible_text, options), key=lambda option: (one_line(option), option))
    whole = f"{visible_text(stem)}\n{'; '.join(ordered)}"
    return whole if plain_text(whole) == whole else f"<pre>{html.escape(whole, quote=False)}</pre>"
