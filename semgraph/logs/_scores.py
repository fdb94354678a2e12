"""Scores as the platform gave them. Every number is a mark, unless the user calls it missing."""

from collections.abc import Iterable
from numbers import Real
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from semgraph._core.cells import as_words, read_floats, refuse, to_floats
from semgraph._core.exceptions import warn
from semgraph.logs._codes import ask_about, beyond_maxima, of_absentees

#: The words for a right answer, each with its opposite.
OPPOSITES = {"true": "false", "correct": "incorrect", "right": "wrong", "yes": "no"}
VERDICTS = dict.fromkeys(OPPOSITES, 1.0) | dict.fromkeys(OPPOSITES.values(), 0.0)


class Marks(NamedTuple):
    """Scores in their own points, their activities' ids, and the log's maxima if it has any."""

    scores: np.ndarray
    activities: np.ndarray
    maxima: np.ndarray | None

    @classmethod
    def read(
        cls, column: pd.Series, students: Any, activities: Any, full_marks: Any, missing: Any = ()
    ) -> Self:
        """``full_marks`` is a column, one number, or ``None``. None out of none is a blank."""
        points = read_scores(column, missing)
        why, otherwise = "is all that some students have, and only they", "leave those students out"
        ask_about(points, activities, of_absentees(points, students), why, otherwise)
        if full_marks is None:
            return cls(points, activities, None)
        maxima = read_maxima(full_marks, len(points))
        is_far = beyond_maxima(points, maxima)
        ask_about(points, activities, is_far, "is far beyond its max_score", "correct max_score")
        if (is_above := (points > maxima) & (maxima > 0)).any():
            row = int(is_above.argmax())
            warn(
                f"On activity {activities[[row]].tolist()[0]!r}, the score {points[row]:g} is "
                f"above its max_score of {maxima[row]:g} ({is_above.sum()} in all), and counts as "
                f"a bonus. If it is a code for 'no score', pass missing=[{points[row]:g}]."
            )
        return cls(np.where((points == 0) & (maxima == 0), np.nan, points), activities, maxima)

    def where(self, kept: np.ndarray) -> Self:
        maxima = None if self.maxima is None else self.maxima[kept]
        return type(self)(self.scores[kept], self.activities[kept], maxima)

    @property
    def is_undeclared(self) -> np.ndarray:
        """Which scores the log gives no maximum for."""
        return np.ones(len(self.scores), bool) if self.maxima is None else np.isnan(self.maxima)


def read_scores(column: pd.Series, missing: Iterable[Any] = ()) -> np.ndarray:
    """Numbers, booleans and `VERDICTS` as floats, with NaN for blanks and ``missing`` values."""
    check_missing(missing)
    codes = [str(value).strip().lower() for value in missing]
    if codes and column.dtype.kind not in "biuf":
        column = column.mask(as_words(column).str.lower().isin(codes))
    remedy = "Use a decimal point, and list any word that means 'no score' in missing=."
    scores = read_floats(column, lambda words: words.str.lower().map(VERDICTS), remedy)
    if codes:
        scores[np.isin(scores, to_floats(pd.Series(codes)))] = np.nan
    return scores


def check_missing(missing: Any) -> None:
    if not np.iterable(missing) or isinstance(missing, str):
        raise TypeError(f"missing must be a list of values, such as [999]; got {missing!r}.")


def read_maxima(given: Any, n_rows: int) -> np.ndarray:
    """Each row's full marks, from a column or one number."""
    if isinstance(given, pd.Series):
        if ((maxima := read_scores(given)) < 0).any():
            refuse(given, maxima < 0, "a negative maximum", "Make it blank if it is unknown.")
        return maxima
    if isinstance(given, bool) or not isinstance(given, Real) or not 0 < float(given) < np.inf:
        raise ValueError(f"max_score must be a column's name or a positive number; got {given!r}.")
    return np.full(n_rows, float(given))
