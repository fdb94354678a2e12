"""True copies of a question, of which all but one can go without losing anything."""

import warnings
from collections.abc import Callable, Hashable
from functools import cache
from itertools import compress
from typing import Any, Literal
from xml.etree.ElementTree import Element

import pandas as pd
from xxhash import xxh3_128_hexdigest

from semgraph.io._files import Source, read_bytes, unpack
from semgraph.io._xml import parse_xml
from semgraph.io.questions._columns import find_columns
from semgraph.io.questions._read import FoundBank, find_bank
from semgraph.io.questions.moodle._gift import categorised_blocks, without_title
from semgraph.io.questions.writing._edits import Original, find_spans
from semgraph.io.tables._table import Names

#: What names a question or files it, and the marks by which QTI's rules refer to its parts.
_NOT_CONTENT = {"name", "idnumber", "tags", "coursetags"}
_NOT_CONTENT_FIELDS = {"assessment_question_identifierref", "original_answer_ids"}
_NOT_CONTENT_ATTRIBUTES = {"ident", "title", "linkrefid", "respident"}
_NAME_COLUMNS = ("name", "title", "questionname", "questiontitle")


def find_copies(
    source: Source,
    *,
    text: str | None = None,
    label: str | Literal[False] | None = None,
    id: str | Literal[False] | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    sep: str | None = None,
) -> pd.DataFrame:
    """Find the questions of a file that have the same text and options as another.

    Parameters
    ----------
    source : str, path or binary file
        Any file that :func:`read_questions` reads.
    text, label, id, sheet, encoding, sep : str, default=None
        As for :func:`read_questions`.

    Returns
    -------
    copies : DataFrame
        By id, the first question that is ``alike`` in text and options, and the ``original``. That
        is the first that also has its feedback, its pictures and all else but its name, label and
        tags. If any of those alike have different keys, ``has_conflict`` is true, and each is its
        own original.

    Examples
    --------
    >>> from io import BytesIO
    >>> from semgraph.io import find_copies
    >>> find_copies(BytesIO(b"id,text,hint\\na,Why?,\\nb,Why?,\\nc,Why?,Think.\\nd,How?,"))
       alike original  has_conflict
    id
    a      a        a         False
    b      a        a         False
    c      a        c         False
    """
    original = Original(read_bytes(source), encoding)
    names: Names = {"text": text, "label": label, "id": id}
    with warnings.catch_warnings(action="ignore"):  # they are for whoever reads the labels
        found = find_bank(unpack(original.data, encoding), names, sheet, encoding, sep)
    bank = found.bank.reindex(columns=["text", "options", "answer", "type", "member", "place"])
    options = [tuple(sorted(cell)) if isinstance(cell, tuple) else () for cell in bank["options"]]
    bank["alike"] = _firsts(bank.index, list(zip(bank["text"], options, strict=True)))
    bank = bank[bank["alike"].duplicated(keep=False)]
    keys = bank["answer"].astype(object).fillna("").map(lambda key: frozenset(key.split(" | ")))
    has_conflict = keys.groupby(bank["alike"]).transform("nunique") > 1
    content = _content_reader(original, found, names)
    identities = [
        (row.alike, str(row.answer), str(row.type), content(row.member, row.place))
        if not conflicts
        else row.Index
        for row, conflicts in zip(bank.itertuples(), has_conflict, strict=True)
    ]
    return bank[["alike"]].assign(
        original=_firsts(bank.index, identities), has_conflict=has_conflict
    )


def _firsts(ids: pd.Index, values: list[Any]) -> list[Any]:
    first: dict[Any, Any] = {}
    return [first.setdefault(value, key) for key, value in zip(ids, values, strict=True)]


def _content_reader(
    original: Original, found: FoundBank, names: Names
) -> Callable[[str, int], Hashable]:
    """All that a file holds for the question at a place, and that `read_questions` may not give."""
    if table := found.table:
        at = find_columns(table, names, needs_text=True)
        filing = [at[role] for role in ("id", "label", "tags") if role in at]
        cells = table.texts.drop(columns=[*filing, *table.matching(_NAME_COLUMNS, at.values())])
        rows = dict(zip(cells.index, cells.to_numpy(object, na_value=""), strict=True))
        return lambda _, place: tuple(rows[place])
    if found.format == "GIFT":
        bodies = {block.lines.start: block.body for block in categorised_blocks(original.text())}
        return lambda _, place: " ".join(without_title(bodies[place])[1].split())
    if found.format != "XML":  # which have nothing more
        return lambda _, place: None

    @cache
    def questions(member: str) -> list[str]:
        text = original.documents[member]
        return [span.of(text) for span in find_spans(text, ["question", "item"])]

    # An item of QTI 2 has its pictures in files beside it, so it is taken for no other's copy.
    return lambda member, place: (
        _digest(parse_xml(questions(member)[place])) if questions(member) else member
    )


def _digest(question: Element) -> str:
    """A question apart from its names, its layout in the file, and the order of mere choices.

    Any other order may be the key, as that of the steps to be sorted is.
    """
    choice = "answer" if question.get("type") == "multichoice" else "response_label"
    options: dict[str | None, str] = {}

    def digest(element: Element) -> str:
        attributes = sorted(p for p in element.items() if p[0] not in _NOT_CONTENT_ATTRIBUTES)
        is_kept = [not _is_filing(child, element is question) for child in element]
        parts = [(child.tag, digest(child)) for child in compress(element, is_kept)]
        children = [part for part in parts if part[0] != choice]
        children += sorted(part for part in parts if part[0] == choice)
        text, tail = (element.text or "").strip(), (element.tail or "").strip()
        text = options.get(text, text) if element.tag == "varequal" else text
        return xxh3_128_hexdigest(repr((element.tag, attributes, text, tail, children)).encode())

    options |= {label.get("ident"): digest(label) for label in question.iter("response_label")}
    return digest(question)


def _is_filing(element: Element, is_outermost: bool) -> bool:
    """Deeper down, a ``name`` is content, such as that of a variable."""
    is_name = is_outermost and element.tag in _NOT_CONTENT
    is_id = element.tag == "bbmd_asi_object_id"
    return is_name or is_id or element.findtext("fieldlabel") in _NOT_CONTENT_FIELDS
