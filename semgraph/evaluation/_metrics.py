"""Metrics and scorers for targets that have blanks."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from sklearn import metrics
from sklearn.pipeline import Pipeline
from sklearn.utils import check_array

from semgraph._core.pairing import check_pairing
from semgraph._core.parameters import check_option
from semgraph.sequence._per_target import target_table


def smape(y_true: Any, y_pred: Any) -> float:
    """Symmetric mean absolute percentage error, from 0 to 200.

    Each error is ``|y − ŷ| / ((|y| + |ŷ|) / 2)``, and 0/0 counts as 0.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (n_samples,) or (n_samples, n_targets)
        True and predicted values.

    Returns
    -------
    smape : float
        The mean over rows and targets, in percent.

    Examples
    --------
    >>> from semgraph.evaluation import smape
    >>> smape([0, 10], [0, 30])
    50.0
    """
    truth, guess = (
        np.column_stack([check_array(y, ensure_2d=False, dtype=float)]) for y in (y_true, y_pred)
    )
    if truth.shape != guess.shape:
        raise ValueError(f"y_true has shape {truth.shape}, but y_pred has {guess.shape}.")
    size = (np.abs(truth) + np.abs(guess)) / 2
    return float(100 * np.mean(np.abs(truth - guess) / np.where(size > 0, size, 1)))


_METRICS: dict[str, Callable[..., float]] = {
    "roc_auc": metrics.roc_auc_score,
    "r2": metrics.r2_score,
    "neg_mean_absolute_error": metrics.mean_absolute_error,
    "neg_mean_squared_error": metrics.mean_squared_error,
    "neg_root_mean_squared_error": metrics.root_mean_squared_error,
    "neg_median_absolute_error": metrics.median_absolute_error,
    "neg_log_loss": metrics.log_loss,
    "neg_smape": smape,
}
#: scikit-learn documents that its metrics with the first ending are gains, and the others losses.
_ENDINGS = ("_score", "_error", "_loss", "_deviance")
_SHORT_NAMES = {
    "auc": "roc_auc",
    "mae": "neg_mean_absolute_error",
    "rmse": "neg_root_mean_squared_error",
    "smape": "neg_smape",
}


def final_step(estimator: Any) -> Any:
    """The estimator that predicts, inside any searches and pipelines."""
    estimator = getattr(estimator, "best_estimator_", estimator)
    return final_step(estimator[-1]) if isinstance(estimator, Pipeline) else estimator


def predicted_targets(estimator: Any, default: list[Any]) -> list[Any]:
    """The names of the columns that an estimator predicts."""
    return getattr(final_step(estimator), "target_names_", default)


@dataclass(eq=False)
class TargetScorer:
    """What `target_scorer` returns. A metric is kept by its name, so that it can be saved."""

    target: str | int
    metric: str | Callable[..., float]
    sign: int

    def __call__(self, estimator: Any, X: Any, y: Any) -> float:
        check_pairing(X=X, y=y)
        truth = target_table(y)
        predicted = np.column_stack([estimator.predict(X)])
        column = truth.to_numpy()[:, self._position(list(truth))]
        if predicted.shape[1] != len(predicted_targets(estimator, list(truth))):
            raise ValueError("y must have every target that the estimator was fitted on.")
        guesses = predicted[:, self._position(predicted_targets(estimator, list(truth)))]
        known = ~np.isnan(column)
        if self.metric == "roc_auc" and len(np.unique(column[known])) > 2:
            raise ValueError(f"AUC needs right or wrong, but {self.target!r} has partial credit.")
        metric = _METRICS[self.metric] if isinstance(self.metric, str) else self.metric
        return self.sign * float(metric(column[known], guesses[known]))

    def _position(self, names: list[Any]) -> int:
        if self.target in names:
            return names.index(self.target)
        if self.target in range(len(names)):
            return int(self.target)
        if names in ([0], [0, 1]) and self.target in ("score", "seconds"):  # a bare array
            return 0 if self.target == "score" else -1
        raise ValueError(f"There is no target {self.target!r}; the targets are {names}.")


def target_scorer(
    target: str | int, metric: str | Callable[..., float], *, greater_is_better: bool | None = None
) -> Callable[..., float]:
    """Make a ``scoring=`` argument that judges one target of a regressor on its non-blank rows.

    As everywhere in scikit-learn, higher is better, so errors come out negated.

    Parameters
    ----------
    target : str or int
        A column of ``y``, such as ``"score"`` or ``"seconds"``.
    metric : str or callable
        ``"roc_auc"``, ``"r2"``, ``"mae"``, ``"rmse"``, ``"smape"``, ``"neg_log_loss"``,
        scikit-learn's ``"neg_…_error"`` names for the mean and median errors, or a
        function of ``(y_true, y_pred)``.
    greater_is_better : bool, default=None
        Whether a higher value of the metric is better. This is known for :func:`smape` and
        for scikit-learn's metrics on numbers and probabilities. Any other function needs it.

    Returns
    -------
    scorer : callable
        Takes ``(estimator, X, y)``.

    Examples
    --------
    >>> from semgraph.evaluation import target_scorer
    >>> scoring = {"auc": target_scorer("score", "roc_auc"), "mae": target_scorer("seconds", "mae")}
    """
    if not callable(metric):
        check_option("metric", metric, [*_METRICS, *_SHORT_NAMES])
        metric = _METRICS[_SHORT_NAMES.get(metric, metric)]
    if greater_is_better is None:
        greater_is_better = _is_gain(metric)
    names = {function: name for name, function in _METRICS.items()}
    return TargetScorer(target, names.get(metric, metric), 1 if greater_is_better else -1)


def _is_gain(metric: Callable[..., float]) -> bool:
    function = metric.func if isinstance(metric, partial) else metric
    name = getattr(function, "__name__", "")
    is_declared = getattr(metrics, name, None) is function and name.endswith(_ENDINGS)
    if not is_declared and function is not smape:
        raise ValueError(
            f"It is not known whether a higher value of the metric {metric!r} is better. "
            "Pass greater_is_better=True, or False for an error or a loss."
        )
    return name.endswith("_score")
