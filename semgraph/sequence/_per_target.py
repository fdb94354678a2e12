"""Ordinary regressors on targets that have blanks."""

from collections.abc import Mapping
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import MetaEstimatorMixin, RegressorMixin, clone
from sklearn.metrics import r2_score
from sklearn.utils import Tags, _safe_indexing, check_consistent_length, indexable

from semgraph._core.cells import as_frame
from semgraph._core.estimator import Estimator, fitted_attribute
from semgraph._core.pairing import check_pairing
from semgraph._core.state import Record, immutable


def target_table(y: Any) -> pd.DataFrame:
    """Targets as float columns, by name if they have names and by position otherwise."""
    return as_frame(y).astype("Float64").astype(float)


def mean_r2(truth: np.ndarray, predicted: np.ndarray, sample_weight: Any = None) -> float:
    """The mean of the columns' R², each over its non-blank rows."""
    scores = []
    for column, guesses in zip(truth.T, predicted.T, strict=True):
        if (known := ~np.isnan(column)).any():
            weights = None if sample_weight is None else np.asarray(sample_weight)[known]
            scores.append(r2_score(column[known], guesses[known], sample_weight=weights))
    if not scores:
        raise ValueError("There is nothing to score: every target in y is blank.")
    return float(np.mean(scores))


@immutable
class FittedRegressors(Record):
    """One fitted regressor per target. ``is_flat`` says that ``y`` had one dimension."""

    VERSION: ClassVar[int] = 1

    names: list[Any]
    regressors: list[Any]
    is_flat: bool

    def predict(self, X: Any) -> np.ndarray:
        return np.column_stack([regressor.predict(X) for regressor in self.regressors])


def _fit_target(estimator: Any, X: Any, target: pd.Series) -> Any:
    if not (known := np.flatnonzero(target.notna())).size:
        raise ValueError(f"Every value of the target {target.name!r} is blank.")
    if isinstance(estimator, Mapping):
        if target.name not in estimator:
            raise ValueError(f"estimator has no regressor for the target {target.name!r}.")
        estimator = estimator[target.name]
    return clone(estimator).fit(_safe_indexing(X, known), target.to_numpy()[known])


class PerTargetRegressor(MetaEstimatorMixin, RegressorMixin, Estimator[FittedRegressors]):
    """Fit one regressor a target, each on the rows where that target is not blank.

    Parameters
    ----------
    estimator : regressor, or dict of target name to regressor
        Cloned for each target.

    Attributes
    ----------
    estimators_ : list of regressors
        One a target.
    target_names_ : list
        The columns of ``y``: their names, or their positions.

    Examples
    --------
    >>> from sklearn.linear_model import LinearRegression
    >>> from semgraph import PerTargetRegressor
    >>> y = [[1, 10], [2, float("nan")], [3, 30]]
    >>> PerTargetRegressor(LinearRegression()).fit([[1], [2], [3]], y).predict([[4]]).round()
    array([[ 4., 40.]])
    """

    _fitted_type = FittedRegressors

    estimators_ = fitted_attribute("regressors")
    target_names_ = fitted_attribute("names")

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    def fit(self, X: Any, y: Any) -> Self:
        """Fit each target's regressor.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Whatever the regressor takes.
        y : array-like of shape (n_samples,) or (n_samples, n_targets)
            The targets, with NaN for blanks.

        Returns
        -------
        self : object
            The fitted wrapper.
        """
        check_consistent_length(X, y)
        check_pairing(X=X, y=y)
        (X,), targets = indexable(X), target_table(y)
        regressors = [_fit_target(self.estimator, X, target) for _, target in targets.items()]
        self._fitted = FittedRegressors(list(targets), regressors, np.ndim(y) == 1)
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Predict every target.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The rows.

        Returns
        -------
        targets : ndarray of shape (n_samples, n_targets), or (n_samples,) if ``y`` was
            In the order of ``target_names_``.
        """
        fitted = self._fitted
        predicted = fitted.predict(X)
        return predicted[:, 0] if fitted.is_flat else predicted

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the mean of the targets' R², each over its non-blank rows.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The rows.
        y : array-like of shape (n_samples,) or (n_samples, n_targets)
            Their targets.
        sample_weight : array-like of shape (n_samples,), default=None
            The rows' weights.

        Returns
        -------
        r2 : float
            At most 1.
        """
        check_pairing(X=X, y=y, sample_weight=sample_weight)
        fitted, truth = self._fitted, target_table(y)
        if set(fitted.names) <= set(truth):
            truth = truth[fitted.names]
        return mean_r2(truth.to_numpy(), fitted.predict(X), sample_weight)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags
