"""Columns that are known by their cells or their place, since their headers are translated."""

import re

import numpy as np

from semgraph.io.attempts._cells import NUMBER, SERIAL_DAYS, Cells, is_filled, is_stamp, share
from semgraph.io.attempts._names import name_columns

_GRADE = re.compile(rf".*[^\s/]/{NUMBER}")
#: An anonymous Canvas quiz has at most section, section_id and section_sis_id before its stamp.
_ANONYMOUS_COLUMNS = 3


def addresses(cells: Cells, free: list[int]) -> list[int]:
    return [i for i in free if share(cells[i], lambda cell: "@" in cell and " " not in cell) > 0.5][
        :1
    ]


def dates(cells: Cells, free: list[int]) -> list[int]:
    """Dates with a time, in whatever language, or as a spreadsheet's serial numbers."""

    def is_date(cell: str) -> bool:
        serial = re.fullmatch(r"(\d{5})[.,]\d+", cell)
        return SERIAL_DAYS[0] < int(serial[1]) < SERIAL_DAYS[1] if serial else is_stamp(cell)

    return [i for i in free if share(cells[i], is_date) > 0.5]


def points_out_of(cells: Cells, free: list[int]) -> list[int]:
    return [i for i in free if np.isfinite(cells.out_of(i)).mean() > 0.5][:1]


def names(cells: Cells, free: list[int]) -> list[int]:
    return name_columns(cells.table, set(cells.frame) - set(free))


def moodle_grade(cells: Cells, free: list[int]) -> list[int]:
    """Such as "Grade/9.00". A section's total looks the same, so the marks must add up to one."""
    found = [i for i in free if _GRADE.fullmatch(cells.table.header[i])]
    return sorted(found, key=lambda i: -np.nansum(cells.numbers(i)))


def moodle_start(cells: Cells, free: list[int]) -> list[int]:
    return _start_and_end(cells, free)[:1]


def moodle_end(cells: Cells, free: list[int]) -> list[int]:
    return _start_and_end(cells, free)[1:]


def moodle_names(cells: Cells, free: list[int]) -> list[int]:
    """The last name comes first."""
    found = names(cells, free)[::-1]
    return found if len(found) == 2 else _moodle_identity(cells, free)[:2] or found


def moodle_details(cells: Cells, free: list[int]) -> list[int]:
    """The site's other fields about a student, which matter only without addresses."""
    known = moodle_names(cells, free)
    identity = [] if addresses(cells, free) else _moodle_identity(cells, free)
    return [i for i in identity if i not in known]


def _start_and_end(cells: Cells, free: list[int]) -> list[int]:
    """An unfinished attempt has no end, and the end stands nearer to the grade."""
    if not (grade := moodle_grade(cells, free)) or len(found := dates(cells, free)) < 2:
        return []
    return sorted(found, key=lambda i: (-is_filled(cells[i]).sum(), -abs(i - grade[0])))[:2]


def _moodle_identity(cells: Cells, free: list[int]) -> list[int]:
    """The columns from the table's edge up to the attempt's state, which is beside its start."""
    if not (stamps := _start_and_end(cells, free)):
        return []
    start, end = stamps
    outer = [i for i in free if i < start] if start < end else [i for i in free if i > start][::-1]
    return [i for i in outer[: max(len(outer) - 1, 1)] if cells.table.header[i]]


def canvas_name(cells: Cells, free: list[int]) -> list[int]:
    return _canvas_identity(cells, free)[:1]


def canvas_id(cells: Cells, free: list[int]) -> list[int]:
    return _canvas_identity(cells, free)[1:2]


def canvas_score(cells: Cells, free: list[int]) -> list[int]:
    """The last of the three columns after the questions."""
    last = max(set(cells.frame) - set(free), default=0)
    return [last + 3] if last + 3 in free and _canvas_identity(cells, free) else []


def _canvas_identity(cells: Cells, free: list[int]) -> list[int]:
    stamps, first_question = dates(cells, free), min(set(cells.frame) - set(free), default=0)
    return free if stamps and _ANONYMOUS_COLUMNS < stamps[0] < first_question else []
