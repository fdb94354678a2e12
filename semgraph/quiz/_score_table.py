"""A table of scores from 0 to 1, with students as rows and questions as columns."""

from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils import column_or_1d

from semgraph._core.arrays import row_blocks
from semgraph._core.ids import match_columns
from semgraph._core.state import immutable
from semgraph.logs._pairs import Edges, Pairs, Shape
from semgraph.logs._values import read_scores, refuse

#: A share may pass 0 or 1 by this much, from rounding.
_ROUNDING = 1e-6
#: From this share of filled cells, dense products are faster than sparse ones.
_DENSE_SHARE = 0.15
#: The posteriors of this many students fit in a processor's cache.
_STUDENTS_PER_BLOCK = 1024


def read_shares(X: Any, y: Any) -> np.ndarray:
    """Each row's share of full marks, or NaN if it is blank. Without ``y``, ``X`` holds them."""
    if y is not None:
        if names := match_columns(y, "score"):  # the targets from make_histories
            y = y[names[0]]
        column = _as_column(y, "y")
        shares = read_scores(column)
        remedy = "Divide points by their maximum, or leave y out if X has score and max_score."
    elif names := match_columns(X, "score"):
        column = _as_column(X[names[0]], "score")
        shares = _share_of_maximum(read_scores(column), X)
        remedy = "Give each activity's full marks in a column called max_score."
    else:
        raise ValueError("y is None, so X must be a frame with a column called 'score'.")
    if (is_negative := shares < -_ROUNDING).any():
        remedy = "Make it 0 if it is a wrong answer, or blank if the question was skipped."
        refuse(column, is_negative, "a negative score", remedy)
    if (is_over := shares > 1 + _ROUNDING).any():
        refuse(column, is_over, "a score above full marks", f"{remedy} Clip any bonus marks.")
    return shares.clip(0, 1)


def _share_of_maximum(points: np.ndarray, X: Any) -> np.ndarray:
    if not (names := match_columns(X, "max_score")):
        return points
    column = _as_column(X[names[0]], "max_score")
    maximum = read_scores(column)
    if (is_unusable := ~(maximum > 0) & (points > 0)).any():
        refuse(column, is_unusable, "no positive maximum for a score", "Fill in the full marks.")
    # A question that is worth nothing, such as a survey's, has no right answer.
    return points / np.where(maximum > 0, maximum, np.nan)


def _as_column(values: Any, name: str) -> pd.Series:
    if isinstance(values, pd.Series):
        return values.rename(name)
    cells = np.asarray(values, object if isinstance(values, list | tuple) else None)
    return pd.Series(column_or_1d(cells, warn=True), name=name).infer_objects()


class StudentBlock(NamedTuple):
    """Some students' rows: ones where they answered, and their scores. Dense or CSR."""

    answered: Any
    scores: Any


@immutable
class ScoreTable:
    """At most one edge per pair, sorted by student. An edge's ``right`` is a share."""

    edges: Edges
    shape: Shape

    @classmethod
    def of(cls, pairs: Pairs, shares: np.ndarray, shape: Shape) -> Self:
        """Without the blanks, and with a student's attempts at one question averaged.

        Retries are far from independent, so together they count as one answer.
        """
        is_scored = ~np.isnan(shares)
        scored = pairs[is_scored]
        # One pass adds up each cell's shares, as the real part, and its attempts.
        cells = sparse.csr_array((shares[is_scored] + 1j, (scored.student, scored.question)), shape)
        student = np.repeat(np.arange(shape.n_students), np.diff(cells.indptr))
        means = cells.data.real / cells.data.imag
        return cls(Edges(student, cells.indices.astype(np.intp), means), shape)

    def by_student(self, values: np.ndarray | None = None) -> np.ndarray:
        """The sum of ``values`` over each student's edges, or the number of those."""
        return np.bincount(self.edges.student, values, self.shape.n_students)

    def by_question(self, values: np.ndarray | None = None) -> np.ndarray:
        """The sum of ``values`` over each question's edges, or the number of those."""
        return np.bincount(self.edges.question, values, self.shape.n_questions)

    @cached_property
    def blocks(self) -> list[StudentBlock]:
        edges = self.edges
        starts = np.append(0, self.by_student().cumsum())
        answered, scores = (
            sparse.csr_array((values, edges.question, starts), self.shape)
            for values in (np.ones(len(edges)), edges.right)
        )
        if len(edges) >= _DENSE_SHARE * self.shape.n_students * self.shape.n_questions:
            answered, scores = answered.toarray(), scores.toarray()
        # Each block also costs a pass over the questions, so it is at least as tall as it is wide.
        height = max(_STUDENTS_PER_BLOCK, self.shape.n_questions)
        blocks = row_blocks(self.shape.n_students, height)
        return [StudentBlock(answered[rows], scores[rows]) for rows in blocks]
