"""The signed graph: who answered what, and whether they were right."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from semgraph._core.ids import Roster, check_ids, match_columns
from semgraph._core.state import State
from semgraph.graph._catalogue import Catalogue


def read_pairs(X: Any) -> tuple[np.ndarray, np.ndarray]:
    """The student and activity ids of a frame with those columns, or of two columns."""
    names = list(getattr(X, "columns", []))
    matches = [match_columns(X, side) for side in ("student", "activity")]
    if all(matches):
        columns = [X[match[0]] for match in matches]
    elif np.shape(X)[1:] != (2,) or any(isinstance(name, str) for name in names):
        found = f"the columns {names}" if names else f"shape {np.shape(X)}"
        raise ValueError(
            "X must be a frame with the columns 'student' and 'activity', or an array of two "
            f"columns in that order; got {found}."
        )
    elif isinstance(X, pd.DataFrame):
        columns = [X.iloc[:, 0], X.iloc[:, 1]]
    else:
        columns = list((np.array(X, object) if isinstance(X, list | tuple) else np.asarray(X)).T)
    if not len(columns[0]):
        raise ValueError("X has no rows.")
    return check_ids(columns[0], "Column 'student'"), check_ids(columns[1], "Column 'activity'")


@dataclass(eq=False, repr=False)
class Edges:
    """Answers, by the positions of their students and questions."""

    student: np.ndarray
    question: np.ndarray
    right: np.ndarray

    def __len__(self) -> int:
        return len(self.student)

    def __getitem__(self, which: Any) -> Self:
        return type(self)(self.student[which], self.question[which], self.right[which])


@dataclass(eq=False, repr=False)
class Answers(State):
    """All that a model has been told. Students keep their positions as more arrive."""

    student_ids: np.ndarray
    student_keys: np.ndarray
    edges: Edges

    @classmethod
    def empty(cls) -> Self:
        none = np.empty(0, np.int64)
        return cls(none, none.astype(np.uint64), Edges(none, none, none.astype(bool)))

    @cached_property
    def roster(self) -> Roster:
        return Roster(self.student_ids, self.student_keys, "student")

    def extended(self, students: np.ndarray, questions: np.ndarray, right: np.ndarray) -> Self:
        """With more answers, put in an order that does not depend on theirs."""
        new_ids, new_keys, positions = self.roster.admit(students)
        ids = np.concatenate([self.student_ids, new_ids]) if len(new_ids) else self.student_ids
        keys = np.concatenate([self.student_keys, new_keys])
        new, old = Edges(positions, questions, right), self.edges
        new = new[np.lexsort([right, questions, positions])]
        joined = (np.concatenate([vars(old)[name], part]) for name, part in vars(new).items())
        return type(self)(ids, keys, Edges(*joined))

    def shape(self, catalogue: Catalogue) -> tuple[int, int]:
        """Each side has one node more than it has ids: a blank, for any id that is unknown."""
        return len(self.student_ids) + 1, len(catalogue) + 1

    def locate(self, X: Any, catalogue: Catalogue) -> tuple[np.ndarray, np.ndarray]:
        students, activities = read_pairs(X)
        *_, student = self.roster.admit(students)
        _, question = catalogue.locate(activities)
        return student.clip(max=len(self.student_ids)), question.clip(max=len(catalogue))
