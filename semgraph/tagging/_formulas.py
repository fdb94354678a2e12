"""A person's formulas, which must mean the same once the rows of our sheets have moved."""

import re

from openpyxl import Workbook
from openpyxl.formula.tokenizer import Token, Tokenizer, TokenizerError
from openpyxl.worksheet.formula import ArrayFormula

#: By a sheet's title in lower case, where each row went. One that is gone went to ``None``.
Moves = dict[str, dict[int, int | None]]

_REFERENCE = re.compile(r"(\$?[A-Z]{1,3}\$?)(\d+)(?::(\$?[A-Z]{1,3}\$?)(\d+))?")


def follow_rows(book: Workbook, moves: Moves) -> None:
    """A reference to one row goes where that row went. One to a block of rows stays."""
    moves = {
        title: rows for title, rows in moves.items() if any(old != new for old, new in rows.items())
    }
    for sheet in book.worksheets if moves else []:
        for cell in sheet._cells.values():
            if cell.data_type != "f":
                continue
            if isinstance(cell.value, ArrayFormula):
                cell.value.text = _followed(cell.value.text, sheet.title, moves)
                cell.value.ref = _reference(cell.value.ref, sheet.title, moves)
            elif isinstance(cell.value, str):
                cell.value = _followed(cell.value, sheet.title, moves)


def _followed(formula: str, home: str, moves: Moves) -> str:
    try:
        tokens = Tokenizer(formula).items
    except TokenizerError:
        return formula
    parts = [
        _reference(token.value, home, moves) if token.subtype == Token.RANGE else token.value
        for token in tokens
    ]
    return formula if parts == [token.value for token in tokens] else "=" + "".join(parts)


def _reference(reference: str, home: str, moves: Moves) -> str:
    title, mark, cells = reference.rpartition("!")
    rows = moves.get((title.strip("'") or home).casefold(), {})
    if not (found := _REFERENCE.fullmatch(cells)):
        return reference
    start, first, end, last = found.groups()
    if last not in (None, first):
        return reference
    if (row := rows.get(int(first), first)) is None:
        return "#REF!"
    return f"{title}{mark}{start}{row}" + f":{end}{row}" * bool(end)
