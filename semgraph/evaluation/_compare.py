"""Several estimators over repeated seeds, with the papers' significance test."""

from collections.abc import Mapping
from time import perf_counter
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import permutation_test
from sklearn.base import clone, is_classifier
from sklearn.metrics import check_scoring
from sklearn.model_selection import GroupShuffleSplit, ShuffleSplit, StratifiedShuffleSplit
from sklearn.utils import _safe_indexing, get_tags, indexable
from sklearn.utils.parallel import Parallel, delayed

from semgraph._core.parameters import check_count, check_option


def compare(
    estimators: Mapping[str, Any],
    X: Any,
    y: Any,
    *,
    scoring: Any = None,
    eval_set: tuple[Any, Any] | None = None,
    groups: Any = None,
    test_size: float = 0.2,
    n_seeds: int = 10,
    reference: str | None = None,
    n_jobs: int | None = None,
) -> pd.DataFrame:
    """Fit and score estimators over repeated seeds, and test each against a reference.

    A seed sets every ``random_state`` within each estimator and, without ``eval_set``, draws a
    split that they all share. The p-value is from a two-sided paired permutation test over the
    seeds. It says whether a difference is steady on this data, not that it holds on other data,
    and needs six seeds to fall below 0.05.

    Parameters
    ----------
    estimators : dict of str to estimator
        The estimators by name. They are cloned.
    X, y : array-like
        The data.
    scoring : str, callable, list or dict, default=None
        As in scikit-learn's ``cross_validate``. By default, each estimator's ``score``.
    eval_set : tuple of (X, y), default=None
        Fixed test rows, as in the papers. Otherwise each seed holds out ``test_size`` of the
        rows, stratified for classifiers.
    groups : array-like of shape (n_samples,), default=None
        Hold out whole groups, such as students, instead.
    test_size : float, default=0.2
        The share to hold out.
    n_seeds : int, default=10
        Number of repeats.
    reference : str, default=None
        The estimator to test against. By default, the best on each metric.
    n_jobs : int, default=None
        Fits to run at once.

    Returns
    -------
    table : DataFrame
        One row an estimator. For each metric ``m``: ``m`` as the text "mean ± deviation", and
        the numbers ``m_mean``, ``m_std`` and ``m_p``. Last, the mean ``fit_seconds``.

    Examples
    --------
    >>> from sklearn.dummy import DummyClassifier
    >>> from semgraph import RaschClassifier, datasets
    >>> from semgraph.evaluation import compare
    >>> X, y, _ = datasets.make_answers()
    >>> models = {"rasch": RaschClassifier(), "constant": DummyClassifier()}
    >>> table = compare(models, X, y, scoring="roc_auc")
    >>> table.loc["constant", "roc_auc"], float(table.loc["constant", "roc_auc_p"].round(3))
    ('0.500 ± 0.000', 0.002)
    """
    check_estimators(estimators)
    if isinstance(groups, str):
        raise TypeError(f"groups must have one value a row, such as X[{groups!r}].")
    check_count("n_seeds", n_seeds, minimum=2)
    check_option("reference", reference, [None, *estimators])
    if not isinstance(scoring, list | tuple | set | dict):
        scoring = {scoring if isinstance(scoring, str) else "score": scoring}
    splitter = (
        StratifiedShuffleSplit if all(map(is_classifier, estimators.values())) else ShuffleSplit
    )

    X, y, groups = indexable(X, y, groups)

    def split(seed: int, estimator: Any) -> tuple[Any, ...]:
        if eval_set is not None:
            return X, y, *eval_set
        kind = splitter if groups is None else GroupShuffleSplit
        train, test = next(kind(1, test_size=test_size, random_state=seed).split(X, y, groups))
        is_pairwise = get_tags(estimator).input_tags.pairwise  # its columns are rows too
        columns = _safe_indexing(X, train, axis=1) if is_pairwise else X
        return tuple(_safe_indexing(data, rows) for rows in (train, test) for data in (columns, y))

    results = Parallel(n_jobs)(
        delayed(_run)(estimator, seed, scoring, *split(seed, estimator))
        for seed in range(n_seeds)
        for estimator in estimators.values()
    )
    runs = pd.DataFrame(results, pd.MultiIndex.from_product([range(n_seeds), list(estimators)]))
    table = pd.DataFrame(index=pd.Index(list(estimators), name="estimator"))
    for metric in runs.columns.drop("fit_seconds"):
        scores = pd.DataFrame(runs[metric].to_numpy().reshape(n_seeds, -1), columns=table.index)
        against = scores[scores.mean().idxmax() if reference is None else reference]
        table[metric] = [f"{runs.mean():.3f} ± {runs.std():.3f}" for _, runs in scores.items()]
        table[f"{metric}_mean"] = scores.mean()
        table[f"{metric}_std"] = scores.std()
        table[f"{metric}_p"] = scores.sub(against, axis=0).apply(_p_value).drop(against.name)
    table["fit_seconds"] = runs["fit_seconds"].groupby(level=1).mean()
    return table


def check_estimators(estimators: Any) -> None:
    """Require estimators by name."""
    if not isinstance(estimators, Mapping) or not estimators:
        raise TypeError(f"estimators must be a dict of estimators by name; got {estimators!r:.60}.")


def _run(estimator: Any, seed: int, scoring: Any, X: Any, y: Any, *test: Any) -> dict[str, float]:
    seeds = {name: seed for name in estimator.get_params() if name.endswith("random_state")}
    model = clone(estimator).set_params(**seeds)
    start = perf_counter()
    model.fit(X, y)
    return {"fit_seconds": perf_counter() - start, **check_scoring(model, scoring)(model, *test)}


def _p_value(differences: pd.Series) -> float:
    sample = (differences.to_numpy(),)
    return permutation_test(sample, np.mean, permutation_type="samples", rng=0).pvalue
