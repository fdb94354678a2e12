"""A workbook's sheet, edited in its XML, since openpyxl would lose its charts and its results."""

import re
from html import escape

from semgraph.io.questions.writing._edits import Edit, Original, Span, edited, find_spans
from semgraph.io.questions.writing._tables import TableChange
from semgraph.io.tables._table import Table

#: Whatever knows a row by its number. With any of these, the rows cannot move up.
_REFERS_TO_ROWS = re.compile(
    r"<(?:\w+:)?(?:f|mergeCell|hyperlink|drawing|legacyDrawing|tablePart|conditionalFormatting)\b"
)
_SHARED_FORMULA = re.compile(r"<(?:\w+:)?f\b[^>]*\bref=")
_STRINGS = "xl/sharedStrings.xml"
_SHARED_STRING = re.compile(r"""\st=["']s["'][^>]*>\s*<(?:\w+:)?v>\s*(\d+)""")
_ROW_NUMBER = re.compile(r"""(<(?:\w+:)?(?:row|c)\b[^>]*?\sr=["'][A-Z]*)\d+""")
#: The order in which Excel calculates. It makes that anew, but calls a stale one damage.
_CHAIN = re.compile(r"<[^<>]*calcChain\.xml[^<>]*/>")


def rewrite_sheet(original: Original, table: Table, change: TableChange) -> bytes:
    from openpyxl.utils import get_column_letter  # slow to import, and most files are text

    text, cells = original.text(table.part), change.with_heading(table)
    letter = get_column_letter(change.column + 1)
    can_move, n_gone = not _REFERS_TO_ROWS.search(text), 0
    edits, number = _unmerged(text, letter) if cells else [], 0
    for span in find_spans(text, ["row"]):
        row, number = span.of(text), int(span.attributes.get("r", number + 1))
        if number in change.dropped:
            _check_no_shared_formula(row, number)
            row = "" if can_move else f'<{_prefix(row)}row r="{number}" hidden="1"/>'
            n_gone += can_move
        elif number in cells:
            row = _with_cell(row, letter, number, cells[number])
        if n_gone:
            row = _ROW_NUMBER.sub(rf"\g<1>{number - n_gone}", row)
        edits.append((span.start, span.stop, row))
    # The sheet's stated size is optional, and may be wrong now.
    edits += [span.removal(text) for span in find_spans(text, ["dimension"], depth=1)]
    changed: dict[str, str | None] = {table.part: (sheet := edited(text, edits))}
    if change.dropped and _STRINGS in original.members:
        changed[_STRINGS] = _without_unused_strings(original, table.part, sheet)
    if "xl/calcChain.xml" in original.members:
        lists = ("[Content_Types].xml", "xl/_rels/workbook.xml.rels")
        changed |= {name: _CHAIN.sub("", original.text(name)) for name in lists}
        changed["xl/calcChain.xml"] = None
    return original.with_texts(changed)


def _without_unused_strings(original: Original, part: str, sheet: str) -> str:
    """The sheets share one list of texts, in which a dropped question's must not linger."""
    others = (n for n in original.members if n != part and re.search(r"sheets/[^/]+\.xml$", n))
    used = {
        int(n)
        for text in [sheet, *map(original.text, others)]
        for n in _SHARED_STRING.findall(text)
    }
    text = original.text(_STRINGS)
    unused = (span for n, span in enumerate(find_spans(text, ["si"])) if n not in used)
    return edited(text, [(s.content_start, s.content_stop, "") for s in unused])


def _with_cell(row: str, letter: str, number: int, label: str) -> str:
    """The cell keeps its style. As a string of its own, it is never a formula."""
    whole, cells, p = find_spans(row, ["row"])[0], find_spans(row, ["c"]), _prefix(row)
    later = [cell for cell in cells if _order(_column(cell)) >= _order(letter)]
    old = later[0] if later and _column(later[0]) == letter else None
    style = f' s="{escape(old.attributes["s"])}"' if old and "s" in old.attributes else ""
    words = escape(re.sub(r"_(?=x[0-9A-Fa-f]{4}_)", "_x005F_", label), quote=False)
    string = f"<{p}is><{p}t>{words}</{p}t></{p}is>"
    new = f'<{p}c r="{letter}{number}"{style} t="inlineStr">{string}</{p}c>'
    if old:
        _check_no_shared_formula(old.of(row), number)
        return edited(row, [(old.start, old.stop, new)])
    edit = (later[0].start, later[0].start, new) if later else whole.addition(row, new)
    return re.sub(r"""^([^>]*?) spans=["'][^"']*["']""", r"\1", edited(row, [edit]))


def _unmerged(text: str, letter: str) -> list[Edit]:
    """Without the merged cells of one column, whose rows each get their label."""
    own = re.compile(rf"{letter}\d+:{letter}\d+")
    edits: list[Edit] = []
    for span in find_spans(text, ["mergeCells"]):
        whole, name = span.of(text), f"{_prefix(span.of(text))}mergeCells"
        merged = find_spans(whole, ["mergeCell"])
        rest = "".join(m.of(whole) for m in merged if not own.fullmatch(m.attributes["ref"]))
        edits.append((span.start, span.stop, rest and f"<{name}>{rest}</{name}>"))
    return edits


def _check_no_shared_formula(cells: str, number: int) -> None:
    if _SHARED_FORMULA.search(cells):
        raise ValueError(
            f"Row {number} would change, but has a formula that was filled into other cells. "
            "Copy that column and paste it as values, or save the sheet as CSV."
        )


def _prefix(element: str) -> str:
    return "".join(re.findall(r"\A<(\w+:)", element))


def _column(cell: Span) -> str:
    return cell.attributes.get("r", "").rstrip("0123456789")


def _order(letters: str) -> tuple[int, str]:
    return len(letters), letters
