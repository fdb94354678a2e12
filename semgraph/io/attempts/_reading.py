"""An account of how a file of results was read."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from semgraph.io.attempts._families import grouped
from semgraph.io.tables._table import Table

_LONGEST_NAME, _MOST_NAMED = 50, 60
#: A family of more columns than this is shown by its ends.
_SHORT_FAMILY = 4
#: What each role is called, in the order in which they are shown.
_ROLES = {
    **{"student": "students", "detail": "namesakes", "name": "names", "group": "groups"},
    **{"version": "versions", "time": "stamps", "finished": "ends", "activity": "questions"},
    **{"id": "questions", "text": "texts", "score": "marks", "mark": "marks"},
    **{"override": "changed marks", "maximum": "full marks", "max_score": "full marks"},
    **{"response": "responses", "match": "choices", "key": "keys", "seconds": "durations"},
    **{"skill": "skills", "total": "totals", "out_of": "full total"},
}


@dataclass(frozen=True)
class Reading:
    """Which columns and rows of a file :func:`read_attempts` took, and which it left.

    Printing it gives the lines that ``semgraph report`` shows.

    Attributes
    ----------
    layout : str
        The kind of table, such as "Moodle's grades report".
    taken : dict of str to list of str
        The headers of the columns that were read, by their role, such as ``"marks"``.
    left : list of str
        The headers of the other columns.
    left_rows : list of int
        The file's numbers of the rows that hold no attempt, such as averages.
    notes : list of str
        What was checked against the file, and what the file cannot show. They name no student.

    Examples
    --------
    >>> from io import BytesIO
    >>> from semgraph.io import read_attempts
    >>> file = BytesIO(b"Student,Room,Q1,Q2,Total\\ns01,12,1,0,1\\ns02,14,1,1,2")
    >>> attempts, reading = read_attempts(file, return_reading=True)
    >>> reading.taken["marks"], reading.left
    (['Q1', 'Q2'], ['Room'])
    """

    layout: str
    taken: dict[str, list[str]]
    left: list[str]
    left_rows: list[int]
    notes: list[str]

    def __str__(self) -> str:
        lines = [f"Read as {self.layout}, from these columns:"]
        lines += [f"  {role}: {_in_short(names)}" for role, names in self.taken.items()]
        lines.append(f"Columns left out: {_in_short(self.left) or 'none'}")
        if self.left_rows:
            rows = f"row{'s' * (len(self.left_rows) > 1)} {listing(self.left_rows)}"
            lines.append(f"Left out, as no student's attempt: {rows}")
        return "\n".join([*lines, *self.notes])


def account(
    layout: str,
    table: Table,
    at: Mapping[str, list[int]],
    left_rows: Iterable[int] = (),
    notes: Iterable[str] = (),
) -> Reading:
    """Columns that only helped to know the layout count as left."""
    taken = {label: at[role] for role, label in _ROLES.items() if at.get(role)}
    used = {i for columns in taken.values() for i in columns}
    left = [name for i, name in enumerate(table.header) if name and i not in used]
    headers = {role: [table.header[i] for i in columns] for role, columns in taken.items()}
    return Reading(layout, headers, left, list(left_rows), list(filter(None, notes)))


def listing(names: Sequence[str | int], most: int = _MOST_NAMED) -> str:
    """The first names for a message, and how many there are if that is not all."""
    return _first_of(list(map(_quoted, names[:most])), len(names))


def _first_of(shown: list[str], n: int) -> str:
    return ", ".join(shown) + (f" and {n - len(shown):,} more" if n > len(shown) else "")


def _quoted(name: str | int) -> str:
    if isinstance(name, str) and len(name) > _LONGEST_NAME:
        name = f"{name[: _LONGEST_NAME // 2]}...{name[-_LONGEST_NAME // 2 :]}"
    return repr(name)


def _in_short(names: list[str]) -> str:
    """Every name, but for those of a long family such as Q1 to Q40."""
    shown: list[str] = []
    for family in grouped(names):
        if len(family) <= _SHORT_FAMILY:
            shown += map(_quoted, dict.fromkeys(family))
        else:
            ends = " to ".join(map(_quoted, dict.fromkeys([family[0], family[-1]])))
            shown.append(f"{ends} ({len(family):,} columns)")
    return _first_of(shown[:_MOST_NAMED], len(shown))
