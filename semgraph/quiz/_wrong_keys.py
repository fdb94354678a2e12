"""The probability that a question is marked with the wrong key.

Students choose a right answer more often the abler they are, along a curve like those of the quiz's
other questions. The rest spread over the wrong answers. Each option is tried as the right one.

Arrays of ``counts`` have a column for each level of ability on the *other* questions.
"""

from typing import Self

import numpy as np
from scipy.special import betaln, expit, gammaln, log_softmax

from semgraph._core.arrays import row_blocks
from semgraph._core.state import immutable

LEVELS = np.linspace(-3, 3, 25)
#: How often a key is wrong, and how often a second option is right too, before any answer is seen.
_WRONG, _SECOND = 0.025, 0.005
#: A right answer's slope as multiples of the quiz's typical one, and how common each is.
_SLOPES, _SLOPE_WEIGHTS = [0.1, 0.4, 0.7, 1.0, 1.4, 2.0], [0.02, 0.11, 0.26, 0.32, 0.21, 0.08]
#: Its intercept, in standard deviations of the quiz's, which are taken to be at least so large.
_INTERCEPTS, _LEAST_SPREAD = np.linspace(-3.5, 3.5, 21), 1.0
#: How often even the weakest students are right, with and without luck, and how common each is.
_LUCK, _LUCK_WEIGHTS = np.array([0.2, 0]), [0.9, 0.1]
#: The Dirichlet priors on how students spread over the wrong options, and over two right ones.
_EVENNESS, _TWIN_EVENNESS = 1.5, 3.0
#: The share of the students without the right answer who choose a given wrong one, and how common
#: each is. It is 1 for true or false.
_APPEAL, _APPEAL_WEIGHTS = [0.1, 0.25, 0.4, 0.6, 0.8, 1.0], [0.18, 0.27, 0.23, 0.12, 0.05, 0.15]
#: A key can be one of two right answers only if its choosers are abler than the class by so many
#: standard errors.
_HOLDS_UP = 2.0
#: These keep a logarithm finite, and an exponential from being subnormal, which is slow.
_MAX_LOGIT, _NEGLIGIBLE = 20, -60
_ROWS_PER_BLOCK = 512


def level_of(ability: np.ndarray) -> np.ndarray:
    step = LEVELS[1] - LEVELS[0]
    return ((ability - LEVELS[0]) / step).round().clip(0, len(LEVELS) - 1).astype(np.intp)


@immutable
class RightCurves:
    """The curves that a right answer may follow: a row of ``chances`` by level, and its weight."""

    chances: np.ndarray
    log_weights: np.ndarray

    @classmethod
    def like(cls, slope: float, intercepts: np.ndarray) -> Self:
        heights = np.median(intercepts) + max(intercepts.std(), _LEAST_SPREAD) * _INTERCEPTS
        logits = np.multiply.outer(slope * np.array(_SLOPES), LEVELS)[:, None] + heights[:, None]
        weights = np.add.outer(np.log(_SLOPE_WEIGHTS), log_softmax(-(_INTERCEPTS**2) / 2))
        chances = expit(logits.clip(-_MAX_LOGIT, _MAX_LOGIT)).reshape(-1, len(LEVELS))
        chances = chances + np.multiply.outer(_LUCK, 1 - chances)
        weights = np.add.outer(np.log(_LUCK_WEIGHTS), weights)
        return cls(chances.reshape(-1, len(LEVELS)), weights.ravel())

    def evidence(self, counts: np.ndarray, totals: np.ndarray) -> np.ndarray:
        """For each row, the log-probability of these choices among the ``totals``."""
        logs = np.vstack([np.log(self.chances.T), np.log1p(-self.chances.T)])
        both, found = np.hstack([counts, totals - counts]), np.empty(len(counts))
        for rows in row_blocks(len(both), _ROWS_PER_BLOCK):
            terms = both[rows] @ logs + self.log_weights
            peak = terms.max(axis=1, keepdims=True)
            found[rows] = peak[:, 0] + np.log(
                np.exp((terms - peak).clip(min=_NEGLIGIBLE)).sum(axis=1)
            )
        return found


def from_marks(curves: RightCurves, right: np.ndarray, totals: np.ndarray) -> np.ndarray:
    """Each question's probability of a wrong key, when only right and wrong are known."""
    chances = np.multiply.outer(_APPEAL, 1 - curves.chances).reshape(-1, len(LEVELS))
    weights = np.add.outer(np.log(_APPEAL_WEIGHTS), curves.log_weights).ravel()
    wrong = RightCurves(chances, weights)
    ratio = wrong.evidence(right, totals) - curves.evidence(right, totals)
    return expit(ratio + np.log(_WRONG / (1 - _WRONG)))


def from_choices(
    curves: RightCurves, question: np.ndarray, counts: np.ndarray, keyed: np.ndarray
) -> np.ndarray:
    """Each wrong option's probability of being the one right answer to its ``question``.

    ``keyed`` has a row of counts for each question's key.
    """
    totals = keyed.copy()
    np.add.at(totals, question, counts)
    n_questions, keyed, totals = len(keyed), keyed[question], totals[question]
    n_wrong = np.bincount(question)[question]

    def evidence(right: np.ndarray, wrong: np.ndarray) -> np.ndarray:
        """All other options have the same factors under each hypothesis, which are left out."""
        spread = _spread(n_wrong, (totals - right).sum(axis=1)) - _spread(1, wrong.sum(axis=1))
        return curves.evidence(right, totals) + spread

    split = betaln(counts.sum(axis=1) + _TWIN_EVENNESS, keyed.sum(axis=1) + _TWIN_EVENNESS)
    split -= betaln(_TWIN_EVENNESS, _TWIN_EVENNESS)
    split += _spread(n_wrong - 1, (totals - counts - keyed).sum(axis=1))
    may_share = (n_wrong > 1) & _holds_up(keyed, totals)
    both = np.where(may_share, curves.evidence(counts + keyed, totals) + split, -np.inf)
    # Both rivals are log-odds against the stated key.
    stated = evidence(keyed, counts) + np.log(n_wrong * (1 - _WRONG - _SECOND))
    alone, both = evidence(counts, keyed) + np.log(_WRONG) - stated, both + np.log(_SECOND) - stated
    in_all = np.zeros(n_questions)
    np.logaddexp.at(in_all, question, np.logaddexp(alone, both))
    return np.exp(alone - in_all[question])


def _holds_up(keyed: np.ndarray, totals: np.ndarray) -> np.ndarray:
    """The score test of a trend with ability."""
    n = totals.sum(axis=1)
    share, excess = keyed.sum(axis=1) / n, LEVELS - (totals @ LEVELS / n)[:, None]
    variance = (share * (1 - share)).clip(min=0) * (totals * excess**2).sum(axis=1)
    return (keyed * excess).sum(axis=1) > _HOLDS_UP * np.sqrt(variance)


def _spread(n_options: np.ndarray | int, n_students: np.ndarray) -> np.ndarray:
    """A Dirichlet-multinomial's log-probability, without the factors of the single options."""
    prior = _EVENNESS * np.maximum(n_options, 1)
    return gammaln(prior) - gammaln(prior + n_students)
