"""A question bank from any of the files that hold one."""

import json
import re
from contextlib import suppress
from typing import Literal

import pandas as pd

from semgraph._core.exceptions import warn
from semgraph.io._files import Archive, Source, load
from semgraph.io._labels import merge_spellings
from semgraph.io.attempts._canvas import canvas_questions
from semgraph.io.questions._package import is_xml, read_document, read_package
from semgraph.io.questions._question import Question, bank_frame, number_repeats
from semgraph.io.questions._tag_sheet import is_tag_sheet, own_questions, restore_cells
from semgraph.io.questions.moodle._gift import is_gift, read_gift
from semgraph.io.tables._open import open_table
from semgraph.io.tables._table import Names, Table, known_names, plain_name, without_point_zero

_USUAL = {
    "text": (
        "text",
        "questiontext itemtext stem questionstem prompt",
        "question questions frage pregunta pergunta domanda vraag",
    ),
    "label": ("label labels", "category topic subject tag tags skill skills kategorie thema tema"),
    "id": ("id", "questionid itemid activityid problemid qid activity", "item"),
    "options": ("options choices",),
    "answer": ("answer", "correctanswer rightanswer answerkey"),
    "type": ("type questiontype",),
}
_HEADER_CHARACTERS = 2000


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
) -> pd.DataFrame:
    """Read a question bank.

    The file may be a table (CSV, TSV or an ``.xlsx`` workbook), Moodle XML, GIFT, QTI 1.2 or
    QTI 2 as one file or as a zip package, or Canvas's student analysis. The format is recognised
    from the content, whatever the file's name. See :doc:`/exports` for each format's rules and
    for the limits on size.

    Parameters
    ----------
    path : str, path or binary file
        The file to read.
    text, label, id : str, default=None
        The columns of a table that hold each question's text, label and id. By default, they are
        found by their usual names, such as "Question", "Topic" and "ID". With ``label=False``
        every question is unlabelled, and with ``id=False`` the questions are numbered from 0.
    sheet : str, default=None
        The sheet of a workbook. By default, it is the first one with the usual column names.
    encoding : str, default=None
        The encoding of a text file that is not UTF-8 and has no byte-order mark.
    sep : str, default=None
        The character between the columns of a text file, if it is not a comma, a semicolon, a tab
        or a bar.
    merge_labels : bool, default=True
        Whether to merge the labels of a table or a GIFT file that differ only in case or spaces.
        A :class:`~semgraph.DataWarning` lists those that were merged.

    Returns
    -------
    questions : DataFrame
        One row per question, indexed by ``id``, with the columns ``text`` and ``label``. The label
        of an unlabelled question is missing, and a category is a path such as
        ``"Algebra > Lines"``. Where the file has them, ``options`` is a tuple of texts, ``answer``
        is the right answers joined by ``" | "``, and ``type`` is the format's name for the
        question's type.

    Examples
    --------
    >>> from io import BytesIO
    >>> from semgraph.io import read_questions
    >>> file = BytesIO(b'''$CATEGORY: Algebra/Lines
    ...
    ... ::slope:: What is the slope of y = 2x? {=2 ~1 ~0}''')
    >>> read_questions(file).loc["slope"].to_dict()
    {'text': 'What is the slope of y = 2x?', 'label': 'Algebra > Lines',
     'options': ('2', '1', '0'), 'answer': '2', 'type': 'multichoice'}
    """
    if sep is not None and (len(sep) != 1 or not sep.isascii() or sep in '"\r\n'):
        raise ValueError(f"sep={sep!r} cannot separate columns. Give one character, such as ';'.")
    content = load(path, encoding)
    names = {"text": text, "label": label, "id": id}
    is_typed = True
    if isinstance(content, Archive) and not content.is_workbook:
        bank, is_typed = _as_asked(read_package(content, encoding), names), False
    elif isinstance(content, str) and is_xml(content):
        bank, is_typed = _as_asked(read_document(content), names), False
    elif isinstance(content, str) and not _has_header(content, text) and is_gift(content):
        bank = _as_asked(list(read_gift(content)), names)
    else:
        own = own_questions(content) if sheet is None else None
        table = own or open_table(content, known_names(_USUAL, names), sheet, sep)
        bank = _from_table(table, names)
    if is_typed and merge_labels:
        merged = merge_spellings(bank["label"].dropna())
        bank["label"] = bank["label"].map(lambda label: merged.get(label, label))
    return bank


def _has_header(content: str, text: str | None) -> bool:
    """Whether a column of texts is named above the first brace, which rules GIFT out."""
    start = re.split(r"[{]|::|//|\$CATEGORY", content[:_HEADER_CHARACTERS], maxsplit=1)[0]
    text_names = known_names({"text": _USUAL["text"]}, {"text": text})
    return not text_names.isdisjoint(map(plain_name, re.split(r"[,;\t|\r\n]", start)[:-1]))


def _as_asked(questions: list[Question], names: Names) -> pd.DataFrame:
    """The bank of a format that has no columns to choose from."""
    for keyword, name in names.items():
        if name and name != keyword:
            raise ValueError(f"{keyword}={name!r} names a column, but the file is not a table.")
    bank = bank_frame(questions)
    if names["label"] is False:
        bank["label"] = None
    return bank.reset_index(drop=True).rename_axis("id") if names["id"] is False else bank


def _from_table(table: Table, names: Names) -> pd.DataFrame:
    if names["text"] is None and (questions := canvas_questions(table.header)):
        found = [Question(question.id, question.text) for question in questions]
        return _as_asked(found, {**names, "text": None})[["text", "label"]]
    if is_own := is_tag_sheet(table):  # the first round's names may be passed again
        names = {r: n for r, n in names.items() if not n or plain_name(n) in table.plain_header}
    at = table.find_all(_USUAL, names)
    if "text" not in at:
        raise ValueError(
            "The file is not Moodle XML, GIFT or QTI, and as a table it has no column named 'text' "
            f"or 'question'. Pass text= with one of its columns: {table.listing}."
        )
    if is_own and "label" not in at and names.get("label") is not False:
        raise ValueError(
            "This table of suggested labels has lost its column 'label'. Give the column that "
            f"heading again, or pass label= with one of its columns: {table.listing}."
        )
    cells = restore_cells(table) if is_own else table.cells()
    bank = pd.DataFrame({role: cells[i].astype(object) for role, i in at.items()})
    if "options" in bank:
        bank["options"] = [_split_options(cell) for cell in bank["options"].fillna("")]
    if "label" not in bank:
        bank.insert(1, "label", None)
    ids = _read_ids(bank.pop("id"), table.header[at["id"]]) if "id" in at else None
    has_text = bank["text"].notna().to_numpy()
    if not has_text.any():
        raise ValueError(f"The column {table.header[at['text']]!r} is empty. Pass another text=.")
    if not has_text.all():
        rows = bank.index[~has_text].tolist()
        warn(f"Rows with no text were left out ({len(rows)} in all), starting with {rows[:10]}.")
    index = pd.RangeIndex(len(bank), name="id") if ids is None else pd.Index(ids, name="id")
    return bank.where(bank.notna(), None).infer_objects().set_axis(index)[has_text]


def _read_ids(column: pd.Series, name: str) -> list[str]:
    if (repeated := column.duplicated() & column.notna()).any():
        value = column[repeated].iloc[0]
        raise ValueError(
            f"Column {name!r} has the id {value!r} in rows {column.index[column == value].tolist()}"
            ". Give each question its own id, name another column with id=, or pass id=False to "
            "number the questions."
        )
    given = iter(without_point_zero(column.dropna().tolist()))
    return number_repeats(
        [f"row {i}" if pd.isna(key) else next(given) for i, key in column.items()]
    )


def _split_options(cell: str) -> tuple[str, ...]:
    """A JSON list, or texts between bars or on their own lines."""
    if cell.startswith('["'):
        with suppress(ValueError, RecursionError):
            return tuple(map(str, json.loads(cell)))
    separator = next((mark for mark in (" | ", "\n") if mark in cell), "|")
    return tuple(filter(None, map(str.strip, cell.split(separator))))
