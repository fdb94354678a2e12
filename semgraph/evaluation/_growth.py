"""The paper's simulation of a platform whose bank keeps growing."""

from collections.abc import Collection, Iterator, Mapping
from itertools import pairwise
from time import perf_counter
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.metrics import accuracy_score, f1_score
from sklearn.utils import _safe_indexing, check_consistent_length, indexable

from semgraph._core.parameters import check_count
from semgraph.evaluation._compare import check_estimators


def simulate_growth(
    estimators: Mapping[str, Any],
    X: Any,
    y: Any,
    *,
    eval_set: tuple[Any, Any],
    n_initial: int | None = None,
    block_size: int = 1000,
    refit: Collection[str] = (),
) -> pd.DataFrame:
    """Feed rows to classifiers in blocks: predict a block, then learn its true labels.

    A classifier learns by ``partial_fit`` if it has one, and is otherwise fitted again on all
    rows so far. Embed texts beforehand, or the first classifier pays for them all.

    Parameters
    ----------
    estimators : dict of str to classifier
        The classifiers by name. They are cloned.
    X : texts, or {array-like, sparse matrix} of shape (n_samples, n_features)
        The rows, in the order in which they arrive.
    y : array-like of shape (n_samples,)
        Their labels.
    eval_set : tuple of (X, y)
        Rows that are scored after each round and never learnt.
    n_initial : int, default=None
        Rows to learn in round 0. By default, one block.
    block_size : int, default=1000
        Rows in each later round.
    refit : list of str, default=()
        Names of classifiers to fit again each round although they have ``partial_fit``.

    Returns
    -------
    rounds : DataFrame
        One row a classifier and round: ``estimator``, ``round``, ``n_samples`` learnt so far,
        the block's ``predict_seconds`` and ``fit_seconds``, their running sum
        ``total_seconds``, the ``block_accuracy`` before learning the block, and ``accuracy``
        and ``macro_f1`` on ``eval_set``.

    Examples
    --------
    >>> from semgraph import LeidenClassifier
    >>> from semgraph.datasets import load_questions
    >>> from semgraph.evaluation import simulate_growth
    >>> X, y = load_questions(return_X_y=True)
    >>> rounds = simulate_growth(
    ...     {"leiden": LeidenClassifier()}, X[:300], y[:300],
    ...     eval_set=(X[300:], y[300:]), block_size=100,
    ... )
    >>> rounds["n_samples"].tolist()
    [100, 200, 300]
    """
    check_estimators(estimators)
    if unknown := set(refit) - set(estimators):
        raise ValueError(f"refit must list names in estimators; got {sorted(unknown)}.")
    if not isinstance(eval_set, tuple | list) or len(eval_set) != 2:
        raise TypeError("eval_set must be one pair, (X, y).")
    check_consistent_length(*eval_set)
    check_count("block_size", block_size)
    n_initial = block_size if n_initial is None else n_initial
    check_count("n_initial", n_initial)
    X, y = indexable(X, y)
    borders = [0, *range(n_initial, len(y), block_size), len(y)]
    rounds = pd.DataFrame(
        {"estimator": name, **record}
        for name, estimator in estimators.items()
        for record in _grow(clone(estimator), X, np.asarray(y), borders, eval_set, name in refit)
    )
    spent = rounds["fit_seconds"] + rounds["predict_seconds"]
    rounds.insert(5, "total_seconds", spent.groupby(rounds["estimator"]).cumsum())
    return rounds


def _grow(
    model: Any, X: Any, y: np.ndarray, borders: list[int], eval_set: tuple[Any, Any], refit: bool
) -> Iterator[dict[str, float]]:
    is_incremental = hasattr(model, "partial_fit") and not refit
    classes = np.unique(y)
    for number, (start, stop) in enumerate(pairwise(borders)):
        block = _safe_indexing(X, slice(start, stop))
        so_far = _safe_indexing(X, slice(stop))
        began = perf_counter()
        guesses = model.predict(block) if start else None
        predicted = perf_counter()
        try:
            if is_incremental:
                model.partial_fit(block, y[start:stop], classes=classes)
            else:
                model.fit(so_far, y[:stop])
        except ValueError as error:
            hint = "" if number else " A larger n_initial, or shuffled rows, may help."
            error.add_note(f"In round {number} of {type(model).__name__}.{hint}")
            raise
        fitted = perf_counter()
        answers = model.predict(eval_set[0])
        yield {
            "round": number,
            "n_samples": stop,
            "predict_seconds": predicted - began if start else 0.0,
            "fit_seconds": fitted - predicted,
            "block_accuracy": accuracy_score(y[start:stop], guesses) if start else np.nan,
            "accuracy": accuracy_score(eval_set[1], answers),
            "macro_f1": f1_score(eval_set[1], answers, average="macro"),
        }
