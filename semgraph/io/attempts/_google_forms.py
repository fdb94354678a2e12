"""The responses to a Google Forms quiz, restated as a plain wide table.

Each question has three columns: the answer, "... [Score]" with cells such as "1.00 / 2", and
"... [Feedback]". An answer that is a number must not be taken for a score.
"""

import re
from dataclasses import replace

from semgraph.io.attempts._cells import NUMBER, Cells, header_number
from semgraph.io.tables._table import map_distinct

_SUFFIX = " [Score]"
_MARK = re.compile(rf"(?:({NUMBER})|--) / ({NUMBER})")  # "--" is not yet graded


def with_plain_marks(cells: Cells) -> Cells:
    """A quiz with its marks as numbers under "question /maximum". Other tables stay as they are."""
    header, frame = list(cells.table.header), cells.frame.copy(deep=False)
    for i, name in enumerate(cells.table.header):
        if not i or name != cells.table.header[i - 1] + _SUFFIX:
            continue
        marks = {cell: _MARK.fullmatch(cell) for cell in cells[i].dropna().unique()}
        points = {cell: found[1] for cell, found in marks.items() if found}
        maxima = {found[2] for found in marks.values() if found}
        if len(points) < len(marks) or len(maxima) != 1:
            continue
        maximum = maxima.pop()
        frame[i] = map_distinct(cells[i], points.get)
        # A column without a name is no question.
        header[i] = f"{header[i - 1]} /{maximum}" if header_number(maximum) else ""
        header[i - 1] = ""
    return Cells(replace(cells.table, header=header), frame, cells.choices)
