"""A table of scores from 0 to 1, with students as rows and questions as columns."""

from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from scipy import sparse

from semgraph._core.arrays import row_blocks
from semgraph._core.cells import refuse
from semgraph._core.ids import match_columns
from semgraph._core.labels import as_column, check_length
from semgraph._core.state import immutable
from semgraph.logs._codes import ask_about, find_strays
from semgraph.logs._pairs import Edges, Pairs, Shape
from semgraph.logs._scores import Marks, read_scores

#: A share may pass 1 by this much, from rounding.
_ROUNDING = 1e-6
#: From this share of filled cells, dense products are faster than sparse ones.
_DENSE_SHARE = 0.15
#: The posteriors of this many students fit in a processor's cache.
_STUDENTS_PER_BLOCK = 1024


def read_marks(
    X: Any,
    y: Any,
    students: np.ndarray,
    activities: np.ndarray,
    is_fit: bool,
    may_be_blank: bool = False,
) -> Marks:
    """Points from the column ``score`` of ``y``, or of ``X`` without it. Other ``y`` are shares."""
    table = X if y is None else y
    if not (names := match_columns(table, "score")) and y is None:
        raise ValueError("y is None, so X must be a frame with a column called 'score'.")
    column = _as_series(table[names[0]], "score") if names else _as_series(y, "y")
    check_length(column.array, len(activities), "y")
    if names:
        maxima = [_as_series(X[name], "max_score") for name in match_columns(X, "max_score")]
        marks = Marks.read(column, students, activities, maxima[0] if maxima else None)
    else:
        if (is_over := (shares := read_scores(column)) > 1 + _ROUNDING).any():
            remedy = "Divide points by their maximum, or leave y out if X has score and max_score."
            refuse(column, is_over, "a share above full marks", remedy)
        # A share is out of 1, so only a negative one may be a code. A fitted scale asks by itself.
        is_code = is_fit & find_strays(shares.clip(max=0), np.zeros(len(shares), int))
        ask_about(shares, activities, is_code, "is unlike the other scores", "clip y at 0")
        marks = Marks(shares, activities, np.where(shares < 0, np.nan, 1))
    if np.isnan(marks.scores).all() and not may_be_blank:
        raise ValueError("Every score in y is blank. Give at least one finished attempt.")
    return marks


def _as_series(values: Any, name: str) -> pd.Series:
    if isinstance(values, pd.Series):
        return values.rename(name)
    return pd.Series(as_column(values), name=name).infer_objects()


class StudentBlock(NamedTuple):
    """Some students' rows: ones where they answered, and their scores. Dense or CSR."""

    answered: Any
    scores: Any
    group: np.ndarray


@immutable
class ScoreTable:
    """At most one edge per pair, sorted by student. An edge's ``right`` is a share.

    ``group`` has each student's group, as a number from 0.
    """

    edges: Edges
    shape: Shape
    group: np.ndarray

    @classmethod
    def of(
        cls, pairs: Pairs, shares: np.ndarray, shape: Shape, group: np.ndarray | None = None
    ) -> Self:
        """Without the blanks, and with a student's attempts at one question averaged.

        Retries are far from independent, so together they count as one answer. To the model, an
        answer with a penalty is wrong, and one with a bonus is right.
        """
        is_scored = ~np.isnan(shares)
        scored = pairs[is_scored]
        # One pass adds up each cell's shares, as the real part, and its attempts.
        cells = sparse.csr_array(
            (shares[is_scored].clip(0, 1) + 1j, (scored.student, scored.question)), shape
        )
        student = np.repeat(np.arange(shape.n_students), np.diff(cells.indptr))
        means = cells.data.real / cells.data.imag
        group = np.zeros(shape.n_students, np.intp) if group is None else group
        return cls(Edges(student, cells.indices.astype(np.intp), means), shape, group)

    @cached_property
    def n_groups(self) -> int:
        return int(self.group.max()) + 1

    @cached_property
    def cell(self) -> np.ndarray:
        """Each edge's flat place in a table of groups by questions."""
        return self.group[self.edges.student] * self.shape.n_questions + self.edges.question

    def by_cell(self, values: np.ndarray | None = None) -> np.ndarray:
        """The sum of ``values`` for each group and question, or the number of edges there."""
        sums = np.bincount(self.cell, values, self.n_groups * self.shape.n_questions)
        return sums.reshape(self.n_groups, -1)

    def by_student(self, values: np.ndarray | None = None) -> np.ndarray:
        """The sum of ``values`` over each student's edges, or the number of those."""
        counts = np.diff(self._starts)
        if values is None:
            return counts
        sums = np.zeros(len(counts))
        sums[counts > 0] = np.add.reduceat(values, self._starts[:-1][counts > 0], dtype=float)
        return sums

    @cached_property
    def _starts(self) -> np.ndarray:
        """Where each student's edges start, and where the last one's end."""
        return self.edges.student.searchsorted(np.arange(self.shape.n_students + 1))

    def by_question(self, values: np.ndarray | None = None) -> np.ndarray:
        """The sum of ``values`` over each question's edges, or the number of those."""
        return np.bincount(self.edges.question, values, self.shape.n_questions)

    @cached_property
    def blocks(self) -> list[StudentBlock]:
        edges = self.edges
        answered, scores = (
            sparse.csr_array((values, edges.question, self._starts), self.shape)
            for values in (np.ones(len(edges)), edges.right)
        )
        if len(edges) >= _DENSE_SHARE * self.shape.n_students * self.shape.n_questions:
            answered, scores = answered.toarray(), scores.toarray()
        # Each block also costs a pass over the questions, so it is at least as tall as it is wide.
        height = max(_STUDENTS_PER_BLOCK, self.shape.n_questions)
        blocks = row_blocks(self.shape.n_students, height)
        return [StudentBlock(answered[rows], scores[rows], self.group[rows]) for rows in blocks]
