"""Where a table keeps each thing, whether a platform declares it or the table shows it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from semgraph.io.attempts._cells import Cells
from semgraph.io.attempts.layout._rows import Rows

#: Finds a role's columns among the free ones by their cells, where headers are translated.
Finder = Callable[[Cells, list[int]], list[int]]
Columns = Mapping[str, str | tuple[str | Finder, ...]]


@dataclass(frozen=True)
class Platform:
    """What the columns of one kind of export mean.

    Attributes
    ----------
    name : str
        The export, as a sentence would name it.
    family : dict
        A pattern for the header of each column that a question has, by its role: ``mark``,
        ``override`` (a mark that replaces it), ``maximum``, ``response``, ``key``, ``id`` or
        ``text``. Any other role only helps to know the export. A pattern is a regular expression in
        which ``{n}`` is the question's number, ``{id}`` its name, ``{text}`` its text and ``{max}``
        its full marks. Case does not matter, and a space is optional. A file with one row per
        answer has a single family, without numbers.
    columns : dict
        The headers of the other columns, between bars, by their role: ``student`` (the first one
        that is filled), ``name`` (joined), ``detail`` (tells namesakes apart), ``time``,
        ``finished``, ``total``, ``out_of``, ``version`` or ``group``. Again, any other only helps
        to know the export. Of a tuple of such lists or of `Finder` functions, the first that finds
        something counts.
    needs : tuple of str
        The roles, of either kind, that a file must have to be this export.
    in_runs : bool
        Whether a question's columns are known only by standing together, in the family's order.
    marks_state_maxima : bool
        Whether a column of marks is known by cells such as "1.00 / 2", as well as by its header.
    numbered : str
        The name of a question that has only a number.
    skips : {"zero", "blank", "drawn"}
        What an empty mark without a response means: a skipped question that earns nothing, nothing
        known, or a question that a quiz with random questions may not have asked.
    has_words : bool
        Whether a word, such as "Requires grading", may stand for a mark that is not there.
    no_id, no_response : str
        What the platform writes for an unknown student, and for a skipped question.
    test_student : str
        The name under which a teacher sees the course as a student would.
    adjusts_totals : bool
        Whether teachers may change some students' totals without changing their marks.
    numbers_slots : bool
        Whether a question goes by its place in the quiz, which means nothing in another quiz.
    caveat, advice : str
        What to say if the file has no texts, and if its marks are missing or do not add up.
    prepare : callable
        Restates the rows of a long table, given the columns that say whose attempt each is.
    """

    name: str
    family: Mapping[str, str] = field(default_factory=dict)
    columns: Columns = field(default_factory=dict)
    needs: tuple[str, ...] = ("mark", "total")
    in_runs: bool = False
    marks_state_maxima: bool = False
    numbered: str = "Q{}"
    skips: Literal["zero", "blank", "drawn"] = "zero"
    has_words: bool = False
    no_id: str = ""
    no_response: str = ""
    test_student: str = ""
    adjusts_totals: bool = False
    numbers_slots: bool = True
    caveat: str = ""
    advice: str = "Export it again, and read it as it comes."
    prepare: Callable[[Cells, list[int]], Cells] | None = None

    @property
    def is_known(self) -> bool:
        """A plain table has its columns found, and not declared."""
        return bool(self.columns)


@dataclass(frozen=True)
class Slot:
    """One question's columns by role, and what their headers say."""

    name: str
    at: Mapping[str, int]
    maximum: float = np.nan
    text: str | None = None


@dataclass(frozen=True)
class Layout:
    """A table's questions, its other columns by role, and its rows by kind."""

    platform: Platform
    slots: list[Slot]
    at: Mapping[str, list[int]]
    rows: Rows

    @property
    def is_long(self) -> bool:
        """Whether each row is one answer, and names its question."""
        return len(self.slots) == 1 and "id" in self.slots[0].at


def named_columns(at: Mapping[str, list[int]], cells: Cells) -> dict[str, list[int]]:
    """With the columns that the user named, and without those that they ruled out.

    Totals are those of all the questions, so they cannot check a choice of some.
    """
    names = dict(cells.choices.names)
    if cells.choices.questions is not None and names["total"] is None:
        names["total"] = False
    named = {role: [cells.table.find(role, name)] for role, name in names.items() if name}
    unwanted = {role for role, name in names.items() if name is False}
    unwanted |= {"detail"} if names["student"] else set()
    return {
        role: found for role, found in (dict(at) | named).items() if found and role not in unwanted
    }
