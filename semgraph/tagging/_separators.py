"""What separates the tags in a cell: the mark that a user or a workbook states, or else " | "."""

import re
import warnings
from ast import literal_eval
from collections.abc import Iterator
from itertools import product
from typing import Literal

from semgraph import DataWarning
from semgraph.io import split_tags

#: A mark, or False if every cell is one label, or None if nobody has said.
Separator = str | Literal[False] | None

USUAL_SEPARATOR = " | "
# A workbook remembers how it is read by one of these sentences, so their words are format.
_SEVERAL_TAGS = "A question may have several tags, with {} between them."
_ONE_LABEL = "A question has one label, whatever marks it holds."
#: What a split leaves of a formula such as "y = | x | + 1".
_LOOSE_END = re.compile(r"^[=<>≤≥+|]\s|\s[=<>≤≥+|]$")


def describe_separator(separator: str | Literal[False]) -> str:
    return _SEVERAL_TAGS.format(repr(separator)) if separator else _ONE_LABEL


def stated_separator(read_me: list[str]) -> Separator:
    """What `describe_separator` said, unless it is the usual mark."""
    for line in read_me:
        if found := re.fullmatch(_SEVERAL_TAGS.format("""('[^']+'|"[^"]+")"""), line):
            return None if (mark := literal_eval(found[1])) == USUAL_SEPARATOR else mark
        if line == _ONE_LABEL:
            return False
    return None


def read_tags(
    cells: set[str], separator: Separator, listed: set[str], is_own_workbook: bool
) -> dict[str, list[str]]:
    """Each cell's tags. Unless a separator is stated, a cell that is ``listed`` is one label."""
    if separator is not None:
        return {cell: _tags(cell, separator) if separator else [cell] for cell in cells}
    tags = {cell: _tags(cell, USUAL_SEPARATOR) for cell in sorted(cells - listed)}
    if doubt := next(_doubts(tags, listed), None):
        cell, mark = doubt
        advice = f"If it is several tags, pass tag_separator={mark!r}."
        # Commas are common in names, and a workbook has told its user which mark to type.
        if mark == "," or (is_own_workbook and mark != USUAL_SEPARATOR):
            warnings.warn(f"{cell!r} was read as one label. {advice}", DataWarning, stacklevel=3)
        else:
            usual = f", or tag_separator={USUAL_SEPARATOR!r} to split only at that mark"
            raise ValueError(
                f"{cell!r} may be one label or several tags. {advice} If it is one, pass "
                f"tag_separator=False to keep every cell whole{usual * (mark != USUAL_SEPARATOR)}."
            )
    return tags | {cell: [cell] for cell in cells & listed}


def is_plain(cells: set[str]) -> bool:
    """Whether each of these cells is read as one label, in any file and with no option."""
    tags = {cell: _tags(cell, USUAL_SEPARATOR) for cell in cells}
    is_split = any(len(given) > 1 for given in tags.values())
    return not is_split and all(mark == "," for _, mark in _doubts(tags, set()))


def _doubts(tags: dict[str, list[str]], listed: set[str]) -> Iterator[tuple[str, str]]:
    """Each text and mark where a split seems to cut a formula, or a mark sets off a known label."""
    for cell, given in tags.items():
        if len(given) > 1 and any(map(_LOOSE_END.search, given)):
            yield cell, USUAL_SEPARATOR
    known = listed.union(*tags.values())
    for mark, tag in product("|;,", sorted(known - listed)):
        if known.intersection(_tags(tag, mark)) - {tag}:
            yield tag, mark


def _tags(cell: str, separator: str) -> list[str]:
    return list(filter(None, split_tags(cell, separator)))
