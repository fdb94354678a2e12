"""From a read-out's scores to probabilities, and from those to a choice of labels."""

from collections.abc import Callable
from dataclasses import replace
from typing import ClassVar, NamedTuple, Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_softmax, softmax

from semgraph._core.state import immutable
from semgraph.community.labels._row_labels import RowLabels

#: Scores are about this noisy, so the logarithm is of a score plus this.
_SCORE_NOISE = 0.01
#: A few coefficients need few rows.
_MAX_ENTRIES = 400_000
_TINY = 1e-12


class CoefficientPrior(NamedTuple):
    """A Gaussian belief about coefficients, which decides where there is little to learn from."""

    mean: tuple[float, ...]
    deviation: tuple[float, ...]
    bounds: tuple[tuple[float | None, float | None], ...]


class Verdict(NamedTuple):
    """Each row's ``chosen`` labels as booleans, and the probability that the choice is right.

    ``doubt`` is the probability of the best other choice, as a share of that.
    """

    chosen: np.ndarray
    confidence: np.ndarray
    doubt: np.ndarray


# The priors were chosen on held-out training rows of six banks, with from one row per label to
# all of them, random and chosen. The first slope is in units of the scores' spread.
_SLOPES = CoefficientPrior((0.6, 2.75), (0.35, 1.2), ((0.01, None), (0, None)))
_SURPRISE = CoefficientPrior((-1.1, -5.0), (1.4, 0.5), ((None, None), (None, 0)))
_TAGS = CoefficientPrior(
    (4, 0.5, 4, -0.5), (5, 1, 5, 2), ((0.1, None), (0, None), (0, None), (None, None))
)
#: The first slope's mean is higher by this over the number of labels.
_FEW_LABELS_SLOPE = 2.5
#: Where most labels have one example, more labels are likely to be unseen. This share of them
#: raises the log-odds of a surprise by up to this much.
_UNSEEN_LOG_ODDS = 2.3
#: If every label has one example, held-out errors say nothing. Their weight falls by this power.
_LONE_POWER = 0.15
#: Folds lack a row of each label, so with n rows per label the slopes are raised by this over √n.
_MISSING_ROW_GAIN = 0.45
#: A few held-out rows cannot show how often a hard bank's surest suggestions are wrong. This was
#: the least factor at which those of 90% were right 85% of the time on every training set.
_CAUTION = 0.5
#: Up to this, a higher probability stays a higher one.
_MOST_CAUTION = 0.3
#: The caution is whole once this share of the bank is unlabelled.
_MUCH_UNLABELLED = 1 / 3


@immutable
class LabelCalibration:
    """``(1 − ε)·softmax(a·s + b·log s) + ε / K`` for K labels, which keeps the scores' order.

    ``ε = sigmoid(c + d·max s)`` is the chance of a surprise, such as a label that the bank has
    not seen. The logarithm suits noisy labels, where scores are nearly probabilities already.
    Then ``caution·(max p)²`` of the probability is spread evenly.
    """

    NAME: ClassVar[str] = "label"

    coefficients: np.ndarray
    caution: float = 0.0

    @classmethod
    def fit(cls, scores: np.ndarray, shares: np.ndarray, totals: np.ndarray) -> Self:
        """From held-out scores, those rows' shares of the labels, and each label's examples."""
        scores, shares = _thinned(scores, shares)
        # No model could get a label's only example right. Those tell of surprises, not of slopes.
        is_lone = shares @ (totals == 1) > 0
        lone_share = np.count_nonzero(totals == 1) / totals.sum()
        spread = max(float(np.sqrt(scores.var(axis=1).mean() * scores.shape[1])), _SCORE_NOISE)
        slopes = _fit_slopes(scores[~is_lone], shares[~is_lone], spread)
        slopes *= 1 + _MISSING_ROW_GAIN / max(totals.max(), 2) ** 0.5
        weights = np.where(is_lone, (1 - lone_share) ** _LONE_POWER, 1)
        return cls(np.append(slopes, _fit_surprise(scores, shares, slopes, weights, lone_share)))

    def cautious(self, held_out: np.ndarray, unlabelled: np.ndarray, share: float) -> Self:
        """For a bank with this ``share`` unlabelled, given the scores of both kinds of row."""
        ones = np.ones(held_out.shape[1])
        doubts = [
            1 - self.probabilities(s, ones).max(axis=1).mean() for s in (held_out, unlabelled)
        ]
        caution = _CAUTION * doubts[0] * doubts[1] * min(1, share / _MUCH_UNLABELLED)
        return replace(self, caution=min(float(caution), _MOST_CAUTION))

    def probabilities(self, scores: np.ndarray, weights: np.ndarray) -> np.ndarray:
        a, b, c, d = self.coefficients.tolist()
        surprise = expit(c + d * scores.max(axis=1, keepdims=True))
        mixed = (1 - surprise) * _sharpened(scores, a, b) + (surprise / scores.shape[1] + _TINY)
        if self.caution:
            mixed = diluted(mixed, 1 - self.caution * mixed.max(axis=1) ** 2, weights > 0)
        mixed *= weights
        return mixed / mixed.sum(axis=1, keepdims=True)

    def judge(self, probabilities: np.ndarray, labels: RowLabels) -> Verdict:
        """Of paths, the one is chosen that is expected to be right at the most levels."""
        utility = probabilities
        for level in labels.levels[:-1]:
            utility = utility + level.combine(probabilities, np.add)[:, level.of_class]
        best = np.arange(len(utility)), np.where(probabilities > 0, utility, 0).argmax(axis=1)
        chosen = np.zeros(probabilities.shape, bool)
        chosen[best] = True
        confidence = probabilities[best]
        rival = np.where(chosen, 0, probabilities).max(axis=1)
        return Verdict(chosen, confidence, (rival / confidence).clip(max=1))


@immutable
class TagCalibration:
    """``sigmoid(a·s + b·log s + c·(s − the row's best s) + d)``, alike for every tag."""

    NAME: ClassVar[str] = "tags"
    #: A set's confidence is the product of its tags', which is low enough as it is.
    caution: ClassVar[float] = 0.0

    coefficients: np.ndarray

    @classmethod
    def fit(cls, scores: np.ndarray, shares: np.ndarray, totals: np.ndarray) -> Self:
        """Minimise the log-loss of every tag, on held-out scores."""
        scores, shares = _thinned(scores, shares)
        terms, is_tagged = _tag_terms(scores).reshape(4, -1), shares.ravel()

        def loss(coefficients: np.ndarray) -> tuple[float, np.ndarray]:
            p = expit(np.einsum("t,tn->n", coefficients, terms))
            return _log_loss(p, is_tagged), np.einsum("tn,n->t", terms, p - is_tagged)

        return cls(_most_probable(loss, _TAGS))

    def probabilities(self, scores: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """A weight multiplies a tag's odds."""
        logits = np.einsum("t,tnk->nk", self.coefficients.astype(scores.dtype), _tag_terms(scores))
        odds = np.exp(logits.clip(-30, 15)) * weights
        return odds / (1 + odds)

    def judge(self, probabilities: np.ndarray, labels: RowLabels) -> Verdict:
        """The tags that are likelier than not, and the likeliest too if every row has a tag."""
        chosen = probabilities > 0.5
        chosen[np.arange(len(chosen)), probabilities.argmax(axis=1)] |= labels.every_row_has_a_tag
        right = np.where(chosen, probabilities, 1 - probabilities).clip(min=_TINY)
        doubt = ((1 - right) / right).max(axis=1).clip(max=1)
        return Verdict(chosen, right.prod(axis=1), doubt)


def diluted(probabilities: np.ndarray, kept: np.ndarray, is_possible: np.ndarray) -> np.ndarray:
    """Each row keeps a share of its probabilities. The rest goes evenly to the possible labels."""
    kept = kept[:, None].astype(probabilities.dtype)
    return kept * probabilities + (1 - kept) * is_possible / int(is_possible.sum())


def _fit_slopes(scores: np.ndarray, shares: np.ndarray, spread: float) -> np.ndarray:
    """The a and b that minimise the log-loss."""
    units = np.array([1 / spread, 1])
    terms = np.stack(_terms(scores)) * units[:, None, None]
    observed = np.einsum("tnk,nk->t", terms, shares)

    def loss(slopes: np.ndarray) -> tuple[float, np.ndarray]:
        logs = log_softmax(np.einsum("t,tnk->nk", slopes, terms), axis=1)
        return -(shares * logs).sum(), np.einsum("tnk,nk->t", terms, np.exp(logs)) - observed

    a, b = _SLOPES.mean
    prior = _SLOPES._replace(mean=(a + _FEW_LABELS_SLOPE / scores.shape[1], b))
    return _most_probable(loss, prior) * units


def _fit_surprise(
    scores: np.ndarray, shares: np.ndarray, slopes: np.ndarray, weights: np.ndarray, lone: float
) -> np.ndarray:
    """The c and d that minimise the weighted log-loss of whether the best label is right."""
    best = np.arange(len(scores)), scores.argmax(axis=1)
    sharp, is_right, chance = _sharpened(scores, *slopes)[best], shares[best], 1 / scores.shape[1]
    terms = np.stack([np.ones(len(scores)), scores[best]])

    def loss(coefficients: np.ndarray) -> tuple[float, np.ndarray]:
        surprise = expit(coefficients @ terms)
        p = (1 - surprise) * sharp + surprise * chance
        in_p = weights * (p - is_right) / (p * (1 - p) + _TINY)
        in_logit = in_p * (chance - sharp) * surprise * (1 - surprise)
        return _log_loss(p, is_right, weights), terms @ in_logit

    c, d = _SURPRISE.mean
    return _most_probable(loss, _SURPRISE._replace(mean=(c + _UNSEEN_LOG_ODDS * lone, d)))


def _sharpened(scores: np.ndarray, a: float, b: float) -> np.ndarray:
    linear, logarithm = _terms(scores)
    return softmax(a * linear + b * logarithm, axis=1)


def _terms(scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return scores, np.log(scores.clip(min=0) + _SCORE_NOISE)


def _tag_terms(scores: np.ndarray) -> np.ndarray:
    behind = scores - scores.max(axis=1, keepdims=True)
    return np.stack([*_terms(scores), behind, np.ones_like(scores)])


def _thinned(scores: np.ndarray, shares: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    every = 1 + scores.size // _MAX_ENTRIES
    return scores[::every].astype(np.float64), shares[::every]


def _log_loss(p: np.ndarray, truth: np.ndarray, weights: np.ndarray | float = 1.0) -> float:
    losses = truth * np.log(p + _TINY) + (1 - truth) * np.log(1 - p + _TINY)
    return -float(np.sum(weights * losses))


def _most_probable(
    loss: Callable[[np.ndarray], tuple[float, np.ndarray]], prior: CoefficientPrior
) -> np.ndarray:
    """The coefficients that minimise ``loss``, which also gives its gradient, under a prior."""
    mean, deviation = np.array(prior.mean, float), np.array(prior.deviation, float)

    def objective(coefficients: np.ndarray) -> tuple[float, np.ndarray]:
        value, gradient = loss(coefficients)
        offsets = (coefficients - mean) / deviation
        return value + offsets @ offsets / 2, gradient + offsets / deviation

    # L-BFGS-B would wake SciPy's own BLAS threads, which then spin against NumPy's.
    options = {"scale": deviation, "offset": mean}
    return minimize(
        objective, mean, jac=True, bounds=prior.bounds, method="TNC", tol=1e-4, options=options
    ).x
