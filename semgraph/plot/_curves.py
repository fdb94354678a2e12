"""Curves: a growing bank's quality and time, the framelet filters, and a sweep of levels."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.ticker import StrMethodFormatter

from semgraph._core.parameters import check_count, check_option
from semgraph.plot._style import Display, axes, legend, look, write

_GROWTH_METRICS = {
    "macro_f1": "Macro-F1",
    "accuracy": "Accuracy",
    "block_accuracy": "Accuracy on the next block",
    "fit_seconds": "Seconds to learn a block",
    "predict_seconds": "Seconds to predict a block",
    "total_seconds": "Seconds so far",
}


def growth(rounds: pd.DataFrame, metric: str = "macro_f1", *, ax: Any = None) -> Display:
    """Draw one column of :func:`~semgraph.evaluation.simulate_growth` against the bank's size.

    Parameters
    ----------
    rounds : DataFrame
        The simulation's result.
    metric : str, default="macro_f1"
        ``"macro_f1"``, ``"accuracy"``, ``"block_accuracy"``, or, on a log scale,
        ``"fit_seconds"``, ``"predict_seconds"`` or ``"total_seconds"``.
    ax : Axes, default=None
        Where to draw.

    Returns
    -------
    display : Display
        With one line per estimator.

    Examples
    --------
    >>> from semgraph import LeidenClassifier, datasets, evaluation, plot
    >>> X, y = datasets.load_questions(return_X_y=True)
    >>> rounds = evaluation.simulate_growth(
    ...     {"leiden": LeidenClassifier()}, X[:300], y[:300],
    ...     eval_set=(X[300:], y[300:]), block_size=100,
    ... )
    >>> list(plot.growth(rounds).artists_)
    ['leiden']
    """
    check_option("metric", metric, _GROWTH_METRICS)
    curves = rounds.pivot_table(metric, "n_samples", "estimator", sort=False)
    is_time = metric.endswith("seconds")
    display = _lines(curves.where(curves > 0) if is_time else curves, ax)
    display.ax_.set(xlabel="Rows learnt", ylabel=_GROWTH_METRICS[metric])
    display.ax_.set_yscale("log" if is_time else "linear")
    display.ax_.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    return display


def framelet_filters(level: int = 2, *, ax: Any = None) -> Display:
    """Draw the share of each frequency that each framelet band keeps. The shares sum to one.

    Parameters
    ----------
    level : int, default=2
        Number of high-pass bands.
    ax : Axes, default=None
        Where to draw.

    Returns
    -------
    display : Display
        With one line per band.

    Examples
    --------
    >>> from semgraph import plot
    >>> list(plot.framelet_filters(level=2).artists_)
    ['low-pass', 'high-pass 1', 'high-pass 2']
    """
    from semgraph.signed import haar_responses  # which imports torch

    check_count("level", level)
    eigenvalues = np.linspace(0, 2, 201)
    names = ["low-pass", *(f"high-pass {band}" for band in range(1, level + 1))]
    shares = pd.DataFrame(haar_responses(eigenvalues, level).T ** 2, eigenvalues, names)
    display = _lines(shares, ax, marker="")
    display.ax_.set(xlabel="Eigenvalue of the sheaf Laplacian", ylabel="Squared response")
    return display


def level_sweep(scores: Any, metric: str = "AUC", *, ax: Any = None) -> Display:
    """Draw quality against the framelets' level.

    Parameters
    ----------
    scores : Series, DataFrame or dict
        Scores indexed by level, with one column per data set or model.
    metric : str, default="AUC"
        The scores' name.
    ax : Axes, default=None
        Where to draw.

    Returns
    -------
    display : Display
        With one line per column.

    Examples
    --------
    >>> from semgraph import plot
    >>> list(plot.level_sweep({"my course": {1: 0.74, 2: 0.75, 3: 0.75}}).artists_)
    ['my course']
    """
    is_one = isinstance(scores, dict) and not any(
        np.ndim(v) or isinstance(v, dict) for v in scores.values()
    )
    table = pd.DataFrame(pd.Series(scores) if is_one else scores).sort_index()
    display = _lines(table, ax, has_legend=list(table) != [0])
    display.ax_.set(xlabel="Level", xticks=table.index)
    write(display.ax_.yaxis.label, metric)
    return display


def _lines(table: pd.DataFrame, ax: Any, has_legend: bool = True, **style: Any) -> Display:
    ax = axes(ax, size=(7.5, 4))
    lines = {
        name: ax.plot(column.dropna(), markersize=4, **look(number) | style)[0]
        for number, (name, column) in enumerate(table.items())
    }
    if has_legend:
        legend(ax, lines)
    ax.grid(alpha=0.25)
    return Display(ax, lines)
