"""What each question of a bank adds to a form, and in what the forms should agree."""

from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.special import expit

from semgraph._core.exceptions import warn
from semgraph.quiz._estimates import FittedItemResponses
from semgraph.quiz._item_statistics import TOO_FEW
from semgraph.quiz._two_parameter import powers
from semgraph.quiz.forms._assembly import Traits

#: A weak, a middling and a strong student.
ABILITIES = np.array([-1.0, 0.0, 1.0])
#: A form's expected score may be off the forms' mean by this share of the marks, and its
#: information by this share of itself.
_SAME_SCORE, _SAME_INFORMATION = 0.0025, 0.02
#: Beyond that, one point in 100 costs 5% of the information. Even counts come before all else.
_COST_OF_SCORE, _COST_OF_INFORMATION, _COST_OF_COUNT = 5.0, 0.25, 100.0


class Measures(NamedTuple):
    """For each question. ``chances`` has a row for each of the `ABILITIES`."""

    difficulty: np.ndarray
    chances: np.ndarray
    information: np.ndarray
    points: np.ndarray
    is_new: np.ndarray
    is_flagged: np.ndarray

    @classmethod
    def alike(cls, n: int) -> Self:
        """Of questions that have no results."""
        none = np.zeros(n, bool)
        return cls(np.full(n, np.nan), np.empty((0, n)), np.ones(n), np.ones(n), none, none)

    @classmethod
    def of(cls, fitted: FittedItemResponses, ids: np.ndarray) -> Self:
        items = fitted.items
        place = items.nodes.find(ids)  # -1 is the blank, which is a typical question
        if not items.n[place].any():
            raise ValueError(
                f"irt has no answer to any question of the bank: their ids look like "
                f"{items.nodes.ids[:1].tolist()[0]!r} and {ids[:1].tolist()[0]!r}. Index the bank "
                "by the ids of the results."
            )
        if (place < 0).any():
            warn(
                f"{(place < 0).sum():,} of the bank's questions were not in the fit, and count as "
                "typical ones. To predict their difficulties, fit with activities=bank['text']."
            )
        slope, intercept = items.parameters[place].T
        chances = expit(items.parameters[place] @ powers(ABILITIES)).T
        information = items.trials[place] * slope**2 * (chances * (1 - chances)).mean(axis=0)
        flags, points = items.flags[place], fitted.scale.maxima_of(ids)
        is_flagged = ~np.isin(flags, ["", TOO_FEW])
        return cls(-intercept / slope, chances, information, points, flags == TOO_FEW, is_flagged)

    def traits(self, pool: pd.DataFrame, length: int, n_forms: int) -> Traits:
        """Of the ``pool``'s questions, for forms of a ``length``."""
        rows, is_required = pool["question"].to_numpy(), pool["is_required"].to_numpy()
        # Counts that are all within less than one of their mean differ by one at most.
        even = 1 - 1 / n_forms
        traits = [(self.is_new[rows], even, _COST_OF_COUNT), (is_required, even, _COST_OF_COUNT)]
        if len(self.chances):
            share = self.points[rows] / (length * self.points[rows].mean())
            scores = [*(self.chances[:, rows] * share), share]
            traits += [(score, _SAME_SCORE, _COST_OF_SCORE) for score in scores]
            precision = self.information[rows] / np.sort(self.information[rows])[-length:].sum()
            traits.append((precision, _SAME_INFORMATION, _COST_OF_INFORMATION))
        values, tolerance, cost = (np.array(part, float) for part in zip(*traits, strict=True))
        varies = np.ptp(values, axis=1) > 0
        return Traits(values[varies], tolerance[varies], cost[varies])
