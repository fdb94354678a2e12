"""Students and questions as numbered nodes, and answers as the edges between them."""

from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from semgraph._core.ids import Roster, check_ids, match_columns
from semgraph._core.state import immutable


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
            f"columns in that order; got {found}. Give one row per answer: rename the columns, "
            "or melt a table of students by questions."
        )
    elif isinstance(X, pd.DataFrame):
        columns = [X.iloc[:, 0], X.iloc[:, 1]]
    else:
        columns = list((np.array(X, object) if isinstance(X, list | tuple) else np.asarray(X)).T)
    if not len(columns[0]):
        raise ValueError("X has no rows.")
    return check_ids(columns[0], "Column 'student'"), check_ids(columns[1], "Column 'activity'")


class Nodes(Roster):
    """One side's ids, which keep their positions as more arrive.

    One more node follows them: a blank, which stands for any id that is unknown.
    """

    @classmethod
    def empty(cls, kind: str) -> Self:
        return cls(np.empty(0, np.int64), kind)

    def __len__(self) -> int:
        return len(self.ids)

    def including(self, ids: np.ndarray) -> tuple[Self, np.ndarray]:
        """Nodes that include ``ids``, and their positions, which do not depend on their order."""
        new, positions = self.admit(ids)
        return self.extended(new) if len(new) else self, positions

    def locate(self, ids: np.ndarray) -> np.ndarray:
        """The positions of ``ids``, or the blank's."""
        return self.admit(ids)[1].clip(max=len(self))


def by_id(values: np.ndarray, ids: np.ndarray, side: str) -> Any:
    """The rows of ``values`` that have ``ids``, as a Series or DataFrame that is sorted by them."""
    kind = pd.Series if values.ndim == 1 else pd.DataFrame
    order = np.argsort(ids.astype(str) if ids.dtype == object else ids)
    return kind(values[order], pd.Index(ids[order], name=side))


class Shape(NamedTuple):
    """The numbers of nodes on each side, with the blanks."""

    n_students: int
    n_questions: int


@immutable
class Pairs:
    """The positions of students and of questions."""

    student: np.ndarray
    question: np.ndarray

    def __len__(self) -> int:
        return len(self.student)

    def __getitem__(self, which: Any) -> Self:
        return type(self)(*(column[which] for column in vars(self).values()))


@immutable
class Edges(Pairs):
    """Pairs that were answered."""

    right: np.ndarray

    def joined(self, more: Self) -> Self:
        columns = zip(vars(self).values(), vars(more).values(), strict=True)
        return type(self)(*map(np.concatenate, columns))
