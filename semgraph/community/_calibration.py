"""From a read-out's scores to probabilities."""

from typing import Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from semgraph._core.state import immutable

# A weak Gaussian prior, which decides when there are few rows or no errors to learn from.
_PRIOR_MEAN = np.array([4.0, 0.5])
_PRIOR_PRECISION = np.array([0.02, 0.5])
_MAX_ENTRIES = 400_000


@immutable
class Calibration:
    """``softmax(a·s + b·log s)`` with positive a and b, which keeps the order of the scores.

    Scores estimate probabilities already. The logarithm suits noisy labels, where they are
    nearly right, and the linear term sharpens them where the labels separate well.
    """

    coefficients: np.ndarray

    @classmethod
    def fit(cls, scores: np.ndarray, targets: np.ndarray) -> Self:
        """Minimise log-loss, given held-out scores and each row's true shares of the labels."""
        every = 1 + scores.size // _MAX_ENTRIES  # two coefficients need few rows
        scores, targets = scores[::every], targets[::every]
        terms = np.stack(_terms(scores.astype(np.float64)))
        observed = np.einsum("tnk,nk->t", terms, targets)

        def objective(coefficients: np.ndarray) -> tuple[float, np.ndarray]:
            log_proba = log_softmax(np.einsum("t,tnk->nk", coefficients, terms), axis=1)
            expected = np.einsum("tnk,nk->t", terms, np.exp(log_proba))
            offset = coefficients - _PRIOR_MEAN
            loss = (_PRIOR_PRECISION * offset**2).sum() / 2 - (targets * log_proba).sum()
            return loss, expected - observed + _PRIOR_PRECISION * offset

        bounds = [(0.1, None), (0, None)]
        # L-BFGS-B would wake SciPy's own BLAS threads, which then spin against NumPy's.
        return cls(
            minimize(objective, _PRIOR_MEAN, jac=True, bounds=bounds, method="TNC", tol=1e-4).x
        )

    def logits(self, scores: np.ndarray) -> np.ndarray:
        a, b = self.coefficients.tolist()
        linear, logarithm = _terms(scores)
        return a * linear + b * logarithm


def _terms(scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return scores, np.log(scores.clip(min=0) + 0.01)
