"""What is to change in a file, and the check that nothing else did."""

import re
import warnings
from collections import Counter
from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any, Literal

import pandas as pd

from semgraph._core.ids import check_ids
from semgraph.io._files import Source, read_bytes, unpack
from semgraph.io._writing import write_file
from semgraph.io.questions._columns import find_columns
from semgraph.io.questions._question import join_path, joined_tags, split_path
from semgraph.io.questions._read import FoundBank, find_bank
from semgraph.io.questions.writing._edits import Original, root_tag
from semgraph.io.questions.writing._moodle import rewrite_aiken, rewrite_gift, rewrite_xml
from semgraph.io.questions.writing._qti import rewrite_qti
from semgraph.io.questions.writing._sheet import rewrite_sheet
from semgraph.io.questions.writing._tables import TableChange, rewrite_csv, rewrite_json
from semgraph.io.tables._table import Names, Table

_NOT_IN_FILES = re.compile("[\0-\x08\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_LINE_BREAKS = re.compile(r"\s*[\t\n\v\f\r]\s*")
_CONTENT = ("text", "options", "answer", "type")
_PACKAGE_SUFFIXES = (".zip", ".imscc")
_OTHER_FORMAT = "Export the bank as Moodle XML, GIFT, a table or Canvas's QTI 1.2."


def write_questions(
    source: Source,
    out: str | PathLike[str],
    labels: Mapping[Any, Any] | pd.Series | None = None,
    keep: Iterable[Any] | None = None,
    as_tags: bool = False,
    *,
    text: str | None = None,
    label: str | Literal[False] | None = None,
    id: str | Literal[False] | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    sep: str | None = None,
) -> Path:
    """Write a bank's own file again, with other labels or fewer questions.

    Feedback, pictures and all that semgraph does not understand stay exactly as they were. The
    result is read back first, and nothing is written unless it has just the changes asked for.
    :doc:`/apply` has each format's rules, and how to import the file.

    Parameters
    ----------
    source : str, path or binary file
        Moodle XML, GIFT, a table, or Canvas's QTI 1.2. Aiken and other QTI can only lose questions.
    out : str or path
        The file to write, in the same format. One document of QTI 1.2 becomes a package if this
        ends in ``.zip``. An existing file is kept under another name, with a warning.
    labels : dict or Series, default=None
        New labels, by the ids that :func:`read_questions` gives. ``"Algebra > Lines"`` is a
        category inside another, and a list is several tags. A question without one stays as it is.
    keep : list, default=None
        The ids of the questions to keep. By default, all are kept.
    as_tags : bool, default=False
        Whether to add the labels to the questions' tags, and to leave their categories alone.
    text, label, id, sheet, encoding, sep : str, default=None
        As for :func:`read_questions`. A table without a column of labels gains one, and so does
        any table with ``label=False``.

    Returns
    -------
    path : Path
        The file that was written.

    Examples
    --------
    >>> from io import BytesIO
    >>> from pathlib import Path
    >>> from tempfile import TemporaryDirectory
    >>> from semgraph.io import write_questions
    >>> bank = BytesIO(b"::half:: What is half of 8? {=4 ~2 #Try again.}")
    >>> with TemporaryDirectory() as folder:
    ...     out = write_questions(bank, Path(folder, "new.gift"), {"half": "Number > 1/2"})
    ...     print(out.read_text())
    $CATEGORY: top/Number/1//2
    <BLANKLINE>
    ::half:: What is half of 8? {=4 ~2 #Try again.}
    """
    out = Path(out).expanduser()
    if (
        isinstance(source, str | PathLike)
        and out.exists()
        and out.samefile(Path(source).expanduser())
    ):
        raise ValueError(f"out is {str(out)!r}, the source itself. Write a new file instead.")
    original = Original(read_bytes(source), encoding)
    names: dict[str, Any] = {"text": text, "label": label, "id": id}

    def read(data: bytes) -> FoundBank:
        with warnings.catch_warnings(action="ignore"):  # they are for whoever reads the labels
            return find_bank(unpack(data, encoding), names, sheet, encoding, sep)

    found = read(original.data)
    if label is False and not found.table:  # which has no column to spare
        names["label"] = None
        found = read(original.data)
    plan = _plan(found, labels, keep, as_tags)
    is_changed = any(plan["new_tags"]) or plan["new_label"].notna().any()
    data = original.data
    if is_changed or not plan["is_kept"].all():
        data = _rewritten(original, found, plan, names, out.suffix.lower() in _PACKAGE_SUFFIXES)
        if label is False and found.table and plan["new_label"].notna().any():
            names["label"] = _new_name(found.table, "label")
        _check_result(plan, read(data).bank)
    write_file(out, data, seal=False)
    return out


def _plan(found: FoundBank, labels: Any, keep: Any, as_tags: bool) -> pd.DataFrame:
    """The bank, with whether each question ``is_kept``, and any ``new_label`` or ``new_tags``."""
    bank = found.bank.set_axis(found.bank.index.astype(str))
    if "tags" not in bank:
        bank["tags"] = [()] * len(bank)
    if not (labels is None or isinstance(labels, Mapping | pd.Series)):
        raise TypeError(f"labels must be a dict or a Series of labels by id; got {labels!r:.60}.")
    cells = {} if labels is None else dict(labels.items())
    if labels is not None and len(cells) < len(labels):
        raise ValueError("labels has an id twice. Give each question's tags as one list.")
    given = dict(zip(_known_ids(cells, bank, "labels"), map(_names, cells.values()), strict=True))
    is_kept = bank.index.isin(bank.index if keep is None else _known_ids(keep, bank, "keep"))
    if not is_kept.any():
        raise ValueError("keep is empty, so the file would hold no question.")
    new_labels, new_tags = [], []
    for key, old, tags, stays in zip(bank.index, bank["label"], bank["tags"], is_kept, strict=True):
        names = given.get(key, ()) * bool(stays)
        new = None if as_tags else _one_label(names, key, is_table=found.table is not None)
        new_labels.append(None if new == old else new)
        new_tags.append(tuple(name for name in names if as_tags and name not in tags))
    new_label = pd.Series(new_labels, bank.index, object)
    return bank.assign(is_kept=is_kept, new_label=new_label, new_tags=new_tags)


def _known_ids(ids: Iterable[Any], bank: pd.DataFrame, name: str) -> list[str]:
    keys = check_ids(ids if isinstance(ids, str) else list(ids), name).astype(str)
    if unknown := keys[~pd.Index(keys).isin(bank.index)].tolist():
        raise ValueError(
            f"{name} has the id {unknown[0]!r}, which is not in the file ({len(unknown)} such ids; "
            f"the file's look like {bank.index[0]!r}). Use the ids that read_questions gives."
        )
    return keys.tolist()


def _names(cell: Any) -> tuple[str, ...]:
    """A cell's labels, each trimmed and on one line."""
    values = cell if pd.api.types.is_list_like(cell) else [cell]
    texts = (f"{v:.15g}" if isinstance(v, float) else str(v) for v in values if not pd.isna(v))
    names = tuple(dict.fromkeys(filter(None, (_LINE_BREAKS.sub(" ", t).strip() for t in texts))))
    if bad := next(filter(_NOT_IN_FILES.search, names), None):
        raise ValueError(f"The label {bad!r} has a character that no file may hold. Retype it.")
    return names


def _one_label(names: tuple[str, ...], key: str, is_table: bool) -> str | None:
    if is_table:
        return joined_tags(names)
    if len(names) > 1:
        raise ValueError(
            f"The question {key!r} has the labels {list(names)}, but can be in only one category. "
            "Keep one, or for Moodle pass as_tags=True to write them as tags."
        )
    return join_path(split_path(names[0])) if names else None


def _rewritten(
    original: Original, found: FoundBank, plan: pd.DataFrame, names: Names, as_package: bool
) -> bytes:
    has_tags, has_labels = any(plan["new_tags"]), plan["new_label"].notna().any()
    if table := found.table:
        change = _table_change(table, plan, names, fills_column=found.format == "workbook")
        if found.format == "workbook":
            return rewrite_sheet(original, table, change)
        if found.format == "JSON":
            return original.with_texts(
                {"": rewrite_json(original.text(), names["text"] or None, change)}
            )
        return original.with_texts({"": rewrite_csv(original.text(), table, change)})
    if found.format == "GIFT":
        return original.with_texts({"": rewrite_gift(original.text(), plan)})
    if found.format == "Aiken" and not (has_tags or has_labels):
        return original.with_texts({"": rewrite_aiken(original.text(), plan)})
    if found.format != "XML":
        raise ValueError(f"semgraph cannot make this change in {found.format}. {_OTHER_FORMAT}")
    texts = original.documents
    if root_tag(texts[plan["member"].iloc[0]]) == "quiz":
        parts = plan.groupby("member")
        return original.with_texts({name: rewrite_xml(texts[name], rows) for name, rows in parts})
    if has_tags:
        raise ValueError("QTI has no tags. Give each question one label, which becomes its bank.")
    return rewrite_qti(original, plan, as_package)


def _table_change(
    table: Table, plan: pd.DataFrame, names: Names, fills_column: bool
) -> TableChange:
    role = "tags" if any(plan["new_tags"]) else "label"
    column = find_columns(table, names, needs_text=True).get(role, len(table.header))
    rows = plan.set_index("place")
    if role == "tags":
        cells = (rows["tags"] + rows["new_tags"])[rows["new_tags"].map(bool)].map(joined_tags)
    else:
        cells = rows["new_label"].dropna()
    if fills_column:  # with the labels that merged cells gave to the rows below their first
        old = rows["label"] if role == "label" else rows["tags"].map(joined_tags)
        is_merged = table.texts.reindex(index=rows.index, columns=[column])[column].isna()
        cells = pd.concat([old[is_merged].dropna(), cells])
    name = [*table.header, _new_name(table, role)][column]
    return TableChange(column, name, dict(cells.items()), set(rows.index[~rows["is_kept"]]))


def _new_name(table: Table, role: str) -> str:
    return f"new {role}" if table.matching([role]) else role


def _check_result(plan: pd.DataFrame, result: pd.DataFrame) -> None:
    """Ids are left out, since those that go by place change when a question is dropped."""
    kept = plan[plan["is_kept"]]
    labels = kept["new_label"].where(kept["new_label"].notna(), kept["label"].astype(object))
    planned = kept.assign(label=labels, tags=kept["tags"] + kept["new_tags"])
    # A table's one column may give both its labels and its tags, so only one is compared.
    changed = "tags" if any(kept["new_tags"]) else "label"

    def rows(bank: pd.DataFrame) -> Counter[tuple[Any, ...]]:
        cells = bank.reindex(columns=[*_CONTENT, changed])
        if changed == "tags":
            cells["tags"] = [tuple(sorted(tags)) for tags in cells["tags"]]
        return Counter(map(tuple, cells.to_numpy(object, na_value=None)))

    wanted, got = rows(planned), rows(result)
    if wrong := next(iter((wanted - got) + (got - wanted)), None):
        raise ValueError(
            f"Nothing was written, since the question {wrong[0][:60]!r} would not be read back "
            f"with the {changed} {wrong[-1]!r}. If that means something else in this format, "
            "choose another name."
        )
