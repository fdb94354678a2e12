"""A question bank from any of the files that hold one."""

import re
from typing import Literal, NamedTuple

import pandas as pd

from semgraph._core.exceptions import warn
from semgraph.io._files import Archive, Source, load
from semgraph.io._labels import merge_spellings
from semgraph.io.attempts.platforms._known import CANVAS_CLASSIC
from semgraph.io.attempts.platforms._match import find_slots
from semgraph.io.questions._columns import USUAL
from semgraph.io.questions._formats import TEXT_READERS, text_format
from semgraph.io.questions._json import is_json, json_table
from semgraph.io.questions._package import is_xml, read_document, read_package
from semgraph.io.questions._question import Question, bank_frame, joined_tags
from semgraph.io.questions._table import read_table
from semgraph.io.questions._tag_sheet import own_questions
from semgraph.io.questions._workbook import open_bank_sheet
from semgraph.io.tables._excel import MergedRows
from semgraph.io.tables._open import open_table
from semgraph.io.tables._table import Names, Table, known_names

#: What people type for "no label", and what editors call a section until it is renamed.
_TYPED_PLACEHOLDER = re.compile(r"(?i)n/a|n\.a\.|null|tbd|[-\u2013\u2014?]++")
_SECTION_PLACEHOLDER = re.compile(r"(?i)(?:new |untitled )?section(?:[ -]?\d++)?")


class FoundBank(NamedTuple):
    """A file's questions, with the ``member`` and the ``place`` of each, and any table of them."""

    bank: pd.DataFrame
    format: str
    table: Table | None = None


def read_questions(
    path: Source,
    text: str | None = None,
    label: str | Literal[False] | None = None,
    id: str | Literal[False] | None = None,
    *,
    sheet: str | None = None,
    encoding: str | None = None,
    sep: str | None = None,
    merge_labels: bool = True,
    needs_text: bool = True,
) -> pd.DataFrame:
    """Read a question bank.

    The file may be a table (CSV, TSV, an ``.xlsx`` workbook or JSON lines), Moodle XML, GIFT,
    Aiken, QTI 1.2, 2 or 3 as one file or as a zip package, Blackboard's upload text, Anki's text
    export, or Canvas's student analysis. The format is recognised from the content, whatever the
    file's name. See :doc:`/questions` for each format's rules.

    Parameters
    ----------
    path : str, path or binary file
        The file to read.
    text, label, id : str, default=None
        The columns of a table that hold each question's text, label and id. By default, they are
        found by their usual names, such as "Question", "Topic" and "ID". With ``label=False``
        every question is unlabelled, and with ``id=False`` the questions are numbered from 0.
        In any format, ``label="tags"`` takes the tags, joined by ``" | "``, for the label.
    sheet : str, default=None
        The sheet of a workbook. By default, it is the first one with the usual column names, and a
        warning names any others that have questions.
    encoding : str, default=None
        The encoding of a text file that is not UTF-8 and has no byte-order mark.
    sep : str, default=None
        The character between the columns of a text file, if it is not a comma, a semicolon, a tab
        or a bar.
    merge_labels : bool, default=True
        Whether to merge the labels of a table or a GIFT file that differ only in case or spaces.
        A :class:`~semgraph.DataWarning` lists those that were merged.
    needs_text : bool, default=True
        With ``False``, a table may list questions by id and label alone, and may give a question
        a row or a column for each of its labels, as a Q-matrix does. Those become its ``tags``,
        and its text may be missing. A column such as "No." gives the ids if no other does.

    Returns
    -------
    questions : DataFrame
        One row per question, indexed by ``id``, with the columns ``text`` and ``label``. The label
        of an unlabelled question is missing, and a category is a path such as
        ``"Algebra > Lines"``. Where the file has them, ``options`` is a tuple of texts, ``answer``
        is the right answers joined by ``" | "``, ``type`` is the format's name for the question's
        type, and ``tags`` is a tuple of texts.

    Examples
    --------
    >>> from io import BytesIO
    >>> from semgraph.io import read_questions
    >>> file = BytesIO(b'''$CATEGORY: Algebra/Lines
    ...
    ... ::slope:: What is the slope of y = 2x? {=2 ~1 ~0}''')
    >>> read_questions(file).loc["slope"].to_dict()
    {'text': 'What is the slope of y = 2x?', 'label': 'Algebra > Lines',
     'options': ('2', '1', '0'), 'answer': '2', 'type': 'multichoice', 'tags': ()}
    """
    names = {"text": text, "label": label, "id": id}
    found = find_bank(load(path, encoding), names, sheet, encoding, sep, needs_text)
    bank, is_typed = found.bank.drop(columns=["member", "place"]), found.format != "XML"
    if is_typed and label is None:
        _warn_of_placeholders(bank["label"], _TYPED_PLACEHOLDER)
    if is_typed and merge_labels:
        merged = merge_spellings(bank["label"].dropna())
        bank["label"] = bank["label"].map(lambda label: merged.get(label, label))
    return bank


def find_bank(
    content: str | Archive,
    names: Names,
    sheet: str | None,
    encoding: str | None,
    sep: str | None,
    needs_text: bool = True,
) -> FoundBank:
    if sep is not None and (len(sep) != 1 or not sep.isascii() or sep in '"\r\n'):
        raise ValueError(f"sep={sep!r} cannot separate columns. Give one character, such as ';'.")
    if isinstance(content, Archive) and not content.is_workbook:
        bank = _as_asked(read_package(content, encoding), names)
        _warn_of_placeholders(bank["label"], _SECTION_PLACEHOLDER)
        return FoundBank(bank, "XML")
    if isinstance(content, str):
        if is_xml(content):
            return FoundBank(_as_asked(read_document(content), names), "XML")
        if is_json(content):
            table = json_table(content, names["text"] or None)
            return FoundBank(read_table(table, names, needs_text), "JSON", table)
        if name := text_format(content, names["text"] or None):
            return FoundBank(_as_asked(list(TEXT_READERS[name](content)), names), name)
    merged: MergedRows | None = None
    if sheet is None and (own := own_questions(content)):
        table = own
    elif isinstance(content, Archive):
        table, merged = open_bank_sheet(content, names, sheet)
    else:
        table = open_table(content, known_names(USUAL, names), sheet, sep)
    if names["text"] is None and (slots := find_slots(CANVAS_CLASSIC, table)):
        found = [Question(slot.name, slot.text or "") for slot in slots]
        bank = _as_asked(found, names)[["text", "label", "member", "place"]]
        return FoundBank(bank, "Canvas's student analysis")
    bank = read_table(table, names, needs_text, merged)
    return FoundBank(bank, "workbook" if isinstance(content, Archive) else "CSV", table)


def _warn_of_placeholders(labels: pd.Series, placeholder: re.Pattern[str]) -> None:
    """They stay, since "-" may be the topic of subtraction and "Section 1" that of a book."""
    if found := list(filter(placeholder.fullmatch, labels.dropna().unique())):
        warn(
            f"The labels {found[:10]} were kept, but may only stand for a missing one. If so, "
            "delete them in the file, or pass label=False to leave every question unlabelled."
        )


def _as_asked(questions: list[Question], names: Names) -> pd.DataFrame:
    """The bank of a format that has no columns to choose from."""
    for keyword, name in names.items():
        if name and name != keyword and (keyword, name) != ("label", "tags"):
            raise ValueError(f"{keyword}={name!r} names a column, but the file is not a table.")
    bank = bank_frame(questions)
    if names["label"] is False:
        bank["label"] = None
    elif names["label"] == "tags":
        bank["label"] = list(map(joined_tags, bank["tags"]))
    return bank.reset_index(drop=True).rename_axis("id") if names["id"] is False else bank
