"""The common plug-ins of Moodle, each of which has its own marks in a question's text."""

import re
from collections.abc import Callable
from xml.etree.ElementTree import Element

from semgraph.io.questions._question import BLANK

#: A text without its plug-in's marks, and the right answers that stood in it, all as markup.
_Opened = tuple[str, list[str]]

_STACK_UNSEEN = re.compile(
    r"\[\[\s*+(comment|todo|javascript|jsxgraph)\b(?:(?!\[\[[\s/]*+\1).)*+\[\[[\s/]++\1\s*+\]\]"
    r"|\[\[\s*+(?:validation|feedback):\s*+\w++\s*+\]\]",
    re.DOTALL,
)
_STACK_INPUT = re.compile(r"\[\[\s*+input:\s*+\w++\s*+\]\]")
_COMBINED_INPUT = re.compile(r"\[\[\w++:[a-z]++(?::[^\[\]]*+)?\]\]")
_FORMULAS_INPUTS = re.compile(r"(?:\{_(?:\d++|u)(?:[:|][^{}]*+)?\})++")  # a number and its unit
_FORMULAS_PART = re.compile(r"\{(#\w++)\}")
_USUAL_DELIMITERS = "[]"


def _stack(markup: str, entry: Element) -> _Opened:
    return _STACK_INPUT.sub(BLANK, _STACK_UNSEEN.sub("", markup)), []


def _combined(markup: str, entry: Element) -> _Opened:
    return _COMBINED_INPUT.sub(BLANK, markup), []


def _formulas(markup: str, entry: Element) -> _Opened:
    """Each part stands where the text names it, or else after the text."""
    parts = {
        _field(part, "placeholder") or place: f"\n{_field(part, 'subqtext')}\n"
        for place, part in enumerate(entry.iterfind("answers"))
    }
    markup = _FORMULAS_PART.sub(lambda name: parts.pop(name[1], name[0]), markup)
    return _FORMULAS_INPUTS.sub(BLANK, markup + "".join(parts.values())), []


def _gapfill(markup: str, entry: Element) -> _Opened:
    gap = _between(*_delimiters(entry))
    return gap.sub(BLANK, markup), gap.findall(markup)


def _wordselect(markup: str, entry: Element) -> _Opened:
    """The words stay in the text. If some have double delimiters, only those are right."""
    left, right = _delimiters(entry)
    words = _between(2 * left, 2 * right).findall(markup) or _between(left, right).findall(markup)
    passage = markup.replace(left, "").replace(right, "")
    return f"{_field(entry, 'introduction')}\n{passage}", words


def _delimiters(entry: Element) -> tuple[str, str]:
    marks = _field(entry, "delimitchars") or _USUAL_DELIMITERS
    return marks[0], marks[-1]


def _between(left: str, right: str) -> re.Pattern[str]:
    left, right = re.escape(left), re.escape(right)
    return re.compile(f"{left}([^{left}{right}]++){right}")


def _field(parent: Element, tag: str) -> str:
    """Plug-ins differ in whether they put a value in an element ``text``."""
    return (parent.findtext(f"{tag}/text") or parent.findtext(tag, "")).strip()


PLUGINS: dict[str, Callable[[str, Element], _Opened]] = {
    "stack": _stack,
    "combined": _combined,
    "formulas": _formulas,
    "gapfill": _gapfill,
    "wordselect": _wordselect,
}
