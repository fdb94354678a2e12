"""Moodle's formats, in which a category holds for every question up to the next one.

So the questions stay in their order, and a category is named wherever it changes.
"""

import re
from collections.abc import Iterable, Iterator
from html import escape
from typing import Any
from xml.etree.ElementTree import Element

import pandas as pd

from semgraph._core.exceptions import warn
from semgraph.io._xml import parse_xml
from semgraph.io.questions.moodle._categories import Category, written_tag
from semgraph.io.questions.moodle._gift import CATEGORY, categorised_blocks
from semgraph.io.questions.moodle._xml import categorised_entries
from semgraph.io.questions.writing._edits import Edit, edited, find_spans, line_end, line_starts

#: A file cannot go back to having no category. This one is a default, so it is no label.
_NO_CATEGORY = "top/Default for imported questions"
_LONGEST_TAG = 50


def rewrite_xml(text: str, plan: pd.DataFrame) -> str:
    spans, rows = find_spans(text, ["question"], depth=1), _by_place(plan)
    elements = (
        parse_xml(span.of(text)) if span.attributes.get("type") == "category" else Element("")
        for span in spans
    )
    entries = [
        (entry.get("type") == "category", category, rows.get(place))
        for place, (entry, category) in enumerate(categorised_entries(elements))
    ]
    edits = []
    for span, (_, _, row), path in zip(spans, entries, _switches(entries), strict=True):
        if path:
            category = f"<category><text>{escape(path, quote=False)}</text></category>"
            entry = f'<question type="category">{category}</question>{span.indent(text)}'
            edits.append((span.start, span.start, entry))
        if row and not row.is_kept:
            edits.append(span.removal(text))
        elif row and row.new_tags:
            edits.append((span.start, span.stop, _with_tags(span.of(text), row.new_tags)))
    return edited(text, edits)


def _with_tags(question: str, names: Iterable[str]) -> str:
    """Moodle reads only a question's first list of tags."""
    tags = "".join(f"<tag><text>{escape(tag, quote=False)}</text></tag>" for tag in _tags(names))
    if lists := find_spans(question, ["tags"], depth=1):
        return edited(question, [lists[0].addition(question, tags)])
    whole = find_spans(question, ["question"])[0]
    return edited(question, [whole.addition(question, f"<tags>{tags}</tags>")])


def rewrite_gift(text: str, plan: pd.DataFrame) -> str:
    blocks, rows = list(categorised_blocks(text)), _by_place(plan)
    entries = [(not block.body, block.category, rows.get(block.lines.start)) for block in blocks]
    starts, end = line_starts(text), line_end(text)
    edits: list[Edit] = []
    for block, (_, _, row), path in zip(blocks, entries, _switches(entries), strict=True):
        start = starts[block.lines.start]
        is_apart = not text[starts[block.lines.start - 1] : start].strip()
        if path:
            # Moodle takes these for escapes, and does not put them back in a category's name.
            written = re.sub(r"\\(?=[\\:#={}~n])", r"\\\\", path)
            gap = "" if is_apart else end
            edits.append((start, start, f"{gap}{CATEGORY} {written}{end}{end}"))
        if row and not row.is_kept:
            edits.append((start, starts[block.lines.stop + is_apart], ""))
        elif row and row.new_tags:
            names = (
                tag.replace("]", "\\]") + " " * tag.endswith("\\") for tag in _tags(row.new_tags)
            )
            edits.append((start, start, f"// {' '.join(f'[tag:{name}]' for name in names)}{end}"))
    return edited(text, edits)


def rewrite_aiken(text: str, plan: pd.DataFrame) -> str:
    """A question goes with its notes, and with the empty lines under it."""
    starts = line_starts(text)
    stops = [*(starts[line] for line in plan["place"][1:]), len(text)]
    spans = zip(plan["place"], stops, plan["is_kept"], strict=True)
    return edited(text, [(starts[line], stop, "") for line, stop, is_kept in spans if not is_kept])


def _by_place(plan: pd.DataFrame) -> dict[int, Any]:
    return {row.place: row for row in plan.itertuples()}


def _switches(entries: list[tuple[bool, Category, Any]]) -> Iterator[str | None]:
    """The category to name before each entry, if any.

    An entry says whether it is a category, which one holds there, and any row of the plan.
    """
    known = {category.label: category.path for _, category, _ in reversed(entries)}
    current = ""
    for is_category, category, row in entries:
        wanted = category.path
        if row and not row.is_kept:
            wanted = current
        elif row and row.new_label:
            wanted = known.get(row.new_label) or category.beside(row.new_label)
        yield None if is_category or wanted == current else wanted or _NO_CATEGORY
        current = wanted


def _tags(names: Iterable[str]) -> Iterator[str]:
    for name in names:
        if len(name) > _LONGEST_TAG:
            warn(f"Some tags have over {_LONGEST_TAG} characters, where an older Moodle cuts them.")
        yield written_tag(name)
