"""Labels as people type them: several in one cell, or one in several spellings."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from unicodedata import normalize

from semgraph._core.exceptions import warn

#: Besides brackets, where a mark separates nothing: "solve |x| = 3" and "R&amp;D".
_ONE_PIECE = (
    r"(?<![^\s=<>≤≥])\|[^|\s](?:[^|]*[^|\s])?\|(?!\w)"
    r"|&(?:amp|[lg][te]|quot|apos|nbsp|#\w+);"
)
_BRACKETS = r"(?P<opening>[(\[{⟨\uff08])|(?P<closing>[)\]}⟩\uff09])"
#: What a lookup that failed leaves in a spreadsheet's cell. It is no label.
SPREADSHEET_ERRORS = ("#N/A", "#REF!", "#VALUE!", "#NAME?", "#DIV/0!", "#NUM!", "#NULL!", "#NV")
_DATASHOP_SEPARATOR = "~~"  # no name holds it, even between brackets


def split_tags(cell: str, separator: str) -> list[str]:
    """The trimmed parts of a cell between separators. As with ``str.split``, some may be empty.

    A separator in brackets, an absolute value or an HTML entity belongs to its tag.

    Examples
    --------
    >>> from semgraph.io import split_tags
    >>> split_tags("P(A | B) | |x| < 3", " | ")
    ['P(A | B)', '|x| < 3']
    """
    if separator == _DATASHOP_SEPARATOR:
        return [tag.strip() for tag in cell.split(separator)]
    mark = r"\s".join(map(re.escape, separator.split(" ")))  # pasted text has no-break spaces
    edges, opened = [0], []
    for found in re.finditer(f"{_ONE_PIECE}|(?P<cut>{mark})|{_BRACKETS}", cell):
        if found["cut"]:
            edges += found.span()
        elif found["opening"]:
            opened.append(len(edges))
        elif found["closing"] and opened:  # of any shape, as in the interval "[0; 1)"
            del edges[opened.pop() :]
    edges.append(len(cell))
    return [cell[start:end].strip() for start, end in zip(edges[::2], edges[1::2], strict=True)]


def merge_spellings(labels: Iterable[str]) -> dict[str, str]:
    """Map labels that differ only in case or spaces to the commonest of them, with a warning."""
    groups = defaultdict(list)
    for label, _ in Counter(labels).most_common():
        groups["".join(normalize("NFC", label).casefold().split())].append(label)
    merged = {other: first for first, *others in groups.values() for other in others}
    if merged:
        listing = ", ".join(f"{other!r} into {first!r}" for other, first in merged.items())
        warn(
            f"Labels that differ only in case or spaces were merged: {listing}. "
            "Pass merge_labels=False to keep them apart."
        )
    return merged


def number_repeats(ids: list[str]) -> list[str]:
    """Distinct ids, such as "Question" and "Question (2)"."""
    taken, copies = set(ids), Counter[str]()
    distinct = []
    for key in ids:
        copies[key] += 1
        while copies[key] > 1 and f"{key} ({copies[key]})" in taken:
            copies[key] += 1
        distinct.append(key if copies[key] == 1 else f"{key} ({copies[key]})")
    return distinct
