"""Other people's objects, such as a pipeline, with ours inside them.

skops stores those. Whatever we store ourselves is first taken out and replaced by a marker.
"""

import io
import pickle
from collections.abc import Callable
from typing import Any

_MARKER = "\0semgraph part "


def take_out(whole: Any, is_part: Callable[[Any], bool]) -> tuple[Any, list[Any]]:
    """A copy of ``whole`` with a marker for each part, and the parts."""
    parts: list[Any] = []
    markers: dict[int, str] = {}

    def mark(part: Any) -> str:
        if id(part) not in markers:
            markers[id(part)] = f"{_MARKER}{len(parts)}"
            parts.append(part)
        return markers[id(part)]

    return _substitute(whole, is_part, mark), parts


def put_back(shell: Any, parts: list[Any]) -> Any:
    """The inverse of `take_out`."""
    by_marker = {f"{_MARKER}{number}": part for number, part in enumerate(parts)}

    def is_marker(value: Any) -> bool:
        return type(value) is str and value in by_marker

    return _substitute(shell, is_marker, by_marker.__getitem__) if parts else shell


def _substitute(whole: Any, matches: Callable[[Any], bool], convert: Callable[[Any], Any]) -> Any:
    """A deep copy in which the objects that match are converted.

    pickle only serves to walk the object. Its bytes are made here and never leave memory.
    """
    found: list[Any] = []

    class Taker(pickle.Pickler):
        def persistent_id(self, value: Any) -> int | None:
            if not matches(value):
                return None
            found.append(value)
            return len(found) - 1

    class Giver(pickle.Unpickler):
        def persistent_load(self, number: int) -> Any:
            return convert(found[number])

    buffer = io.BytesIO()
    Taker(buffer, pickle.HIGHEST_PROTOCOL).dump(whole)
    buffer.seek(0)
    return Giver(buffer).load()
