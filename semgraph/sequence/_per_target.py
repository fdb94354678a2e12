"""Ordinary regressors on targets that have blanks."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, MetaEstimatorMixin, RegressorMixin, clone
from sklearn.metrics import r2_score
from sklearn.utils import Tags, _safe_indexing, check_consistent_length, indexable
from sklearn.utils.validation import check_is_fitted

from semgraph._core.columns import as_frame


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


class PerTargetRegressor(MetaEstimatorMixin, RegressorMixin, BaseEstimator):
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
        (X,), targets = indexable(X), target_table(y)
        self.target_names_ = list(targets)
        self._is_flat = np.ndim(y) == 1
        self.estimators_ = []
        for name, column in targets.items():
            if not (known := np.flatnonzero(column.notna())).size:
                raise ValueError(f"Every value of the target {name!r} is blank.")
            is_named = isinstance(self.estimator, Mapping)
            if is_named and name not in self.estimator:
                raise ValueError(f"estimator has no regressor for the target {name!r}.")
            regressor = clone(self.estimator[name] if is_named else self.estimator)
            self.estimators_.append(
                regressor.fit(_safe_indexing(X, known), column.to_numpy()[known])
            )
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
        check_is_fitted(self)
        predicted = np.column_stack([regressor.predict(X) for regressor in self.estimators_])
        return predicted[:, 0] if self._is_flat else predicted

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
        predicted = np.column_stack([self.predict(X)])
        truth = target_table(y)
        if set(self.target_names_) <= set(truth):
            truth = truth[self.target_names_]
        return mean_r2(truth.to_numpy(), predicted, sample_weight)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags
