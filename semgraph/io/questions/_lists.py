"""Several options or tags in one cell of a table."""

import json
import re
from contextlib import suppress

from semgraph.io._labels import split_tags
from semgraph.io.questions._question import TAG_SEPARATOR

_STRING = re.compile(r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\"""")
_STRINGS = rf"(?:(?:{_STRING.pattern}),?\s*+)*+"
#: How pandas saves a list, a tuple or an array of strings.
_PYTHON_LIST = re.compile(rf"\[{_STRINGS}\]|\({_STRINGS}\)")
_ESCAPE = re.compile(r"""\\([\\'"nt]|x[0-9a-f]{2})""")


def options_in(cell: str) -> tuple[str, ...]:
    """A list, or texts between bars or on their own lines."""
    if (entries := written_list(cell)) is not None:
        return entries
    separator = next((mark for mark in (" | ", "\n") if mark in cell), "|")
    return tuple(filter(None, map(str.strip, cell.split(separator))))


def tags_in(cell: str) -> tuple[str, ...]:
    entries = written_list(cell)
    return tuple(filter(None, split_tags(cell, TAG_SEPARATOR) if entries is None else entries))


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
