"""A simple estimate of the score, which stands in for the network while evidence is thin."""

from typing import Self

import numpy as np
from scipy.special import expit, logit

from semgraph._core.state import Record, immutable
from semgraph.sequence.features._statistics import LogStatistics

#: With this many scores, the network and the simple estimate have an equal say. It is about
#: the best for classes of 7 to 120 training students, drawn from five logs.
_EVEN_AT = 2000
#: Below this many, the simple estimate has a say of more than a fiftieth.
THIN_BELOW = 50 * _EVEN_AT
_SUREST = 0.98
#: The terms after the intercept, with the prior mean and deviation of each one's coefficient.
#: The first two make a Rasch model. The rest are summaries, and zero where there are none.
_TERMS = {
    "easiness": (1.0, 0.3),
    "ability": (1.0, 0.3),
    "recent_score_residual": (0.0, 0.5),
    "same_activity_log_count": (0.5, 0.5),
    "same_activity_score_residual": (0.5, 0.5),
    "related_score_residual": (0.5, 0.5),
    "skill_score_residual": (0.5, 0.5),
}
N_TERMS = 1 + len(_TERMS)
_INTERCEPT_DEVIATION = 1.5
_N_STEPS, _LONGEST_STEP = 12, 1.0


def simple_terms(columns: dict[str, np.ndarray], stats: LogStatistics) -> np.ndarray:
    """An intercept and `_TERMS` for each row, from its summaries."""
    usual, overall = (
        stats.scale.places(scores).clip(1 - _SUREST, _SUREST)
        for scores in (columns["activity_score"], stats.tally.means[0])
    )
    terms = {
        name: columns[name] / (stats.scale.width if name.endswith("residual") else 1)
        for name in {*_TERMS, "all_score_residual"} & set(columns)
    }
    count = np.expm1(columns["log_count"])
    terms["easiness"] = logit(usual) - logit(overall)
    # One Newton step from zero, under a standard normal prior.
    total = terms["all_score_residual"] * (count + 1)
    terms["ability"] = total / (count * overall * (1 - overall) + 1)
    zeros = np.zeros(len(count))
    return np.stack([zeros + 1, *(terms.get(name, zeros) for name in _TERMS)], 1, dtype=np.float32)


@immutable
class Fallback(Record):
    """A logistic regression on `simple_terms`, as a normal posterior that new rows can update."""

    mean: np.ndarray
    precision: np.ndarray
    n_scores: int

    @classmethod
    def prior(cls) -> Self:
        mean, deviation = np.array([(0, _INTERCEPT_DEVIATION), *_TERMS.values()]).T
        return cls(mean, np.diag(deviation**-2.0), 0)

    def updated(self, terms: np.ndarray, shares: np.ndarray) -> Self:
        terms, shares = terms[~np.isnan(shares)].astype(float), shares[~np.isnan(shares)]
        mean = self.mean
        for _ in range(_N_STEPS):
            chance = expit(terms @ mean)
            slope = terms.T @ (shares - chance) - self.precision @ (mean - self.mean)
            precision = self.precision + (terms.T * (chance * (1 - chance))) @ terms
            step = np.linalg.solve(precision, slope)
            mean = mean + step / max(1, np.abs(step).max() / _LONGEST_STEP)
        return type(self)(mean, precision, self.n_scores + len(shares))

    def blend(self, log_odds: np.ndarray, terms: np.ndarray) -> np.ndarray:
        """Between the network's log-odds and the simple ones, by the weight of evidence."""
        trust = self.n_scores / (self.n_scores + _EVEN_AT)
        return trust * log_odds + (1 - trust) * (terms @ self.mean)
