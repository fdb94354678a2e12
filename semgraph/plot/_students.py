"""Pictures of students: one history, a log's outcomes, and abilities against difficulties."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter, StrMethodFormatter

from semgraph._core.ids import check_ids, id_keys
from semgraph.evaluation._metrics import predicted_targets
from semgraph.plot._style import COLOURS, Display, axes, legend, write
from semgraph.plot._words import shorten

#: Odds of 400 to 1. A question that does not discriminate can have any difficulty at all.
_LOG_ODDS_SHOWN = 6


def student(model: Any, X: pd.DataFrame, y: Any, student: Any, *, ax: Any = None) -> Display:
    """Draw one student's actual and predicted scores and times, attempt by attempt.

    Parameters
    ----------
    model : regressor
        Fitted on rows from :func:`~semgraph.make_histories`. If it has ``predict_interval``,
        the 90% bounds on seconds are shaded.
    X, y : DataFrame
        The tables from :func:`~semgraph.make_histories`, with the model's targets.
    student : str or int
        The student's id.
    ax : Axes, or one per target, default=None
        Where to draw.

    Returns
    -------
    display : Display
        With, for each target, the artists ``"actual"``, ``"predicted"`` and any ``"90% interval"``.

    Examples
    --------
    >>> from semgraph import STGNNRegressor, datasets, make_histories, plot
    >>> X, y = make_histories(datasets.make_student_log().log)
    >>> model = STGNNRegressor().fit(X[40:], y[40:])
    >>> list(plot.student(model, X, y, student=0).artists_)
    ['score', 'seconds']
    """
    rows = np.flatnonzero(id_keys(check_ids(X["student"])) == id_keys(check_ids([student])))
    if not rows.size:
        raise ValueError(f"student={student!r} has no rows in X.")
    rows = rows[X["time"].iloc[rows].argsort(kind="stable")]
    X, actual = X.iloc[rows], pd.DataFrame(y).iloc[rows]
    names = predicted_targets(model, list(actual))
    predicted = np.column_stack([model.predict(X)])
    attempts = np.arange(1, len(rows) + 1)
    ax = axes(ax, len(names), (9, 2.6 * len(names)), ncols=1, nrows=len(names), sharex=True)
    artists = {}
    for panel, name, guesses in zip(np.ravel(ax), names, predicted.T, strict=True):
        drawn = {
            "actual": panel.plot(attempts, actual[name], "o", color=COLOURS[6], markersize=3.5)[0],
            "predicted": panel.plot(attempts, guesses, color=COLOURS[0], linewidth=1.2)[0],
        }
        if name == "seconds" and hasattr(model, "predict_interval"):
            bounds = model.predict_interval(X).T
            drawn["90% interval"] = panel.fill_between(
                attempts, *bounds, color=COLOURS[4], alpha=0.3, linewidth=0
            )
        write(panel.yaxis.label, str(name).capitalize())
        panel.xaxis.set_major_locator(MaxNLocator(integer=True))
        legend(panel, drawn)
        artists[name] = drawn
    write(np.ravel(ax)[0].set_title("", loc="left"), f"Student {shorten(student, 60)}")
    np.ravel(ax)[-1].set_xlabel("Attempt")
    return Display(ax, artists)


def distributions(y: Any, *, ax: Any = None) -> Display:
    """Draw histograms of a log's scores and seconds. Seconds are on a log scale.

    Parameters
    ----------
    y : DataFrame or Series
        The second table from :func:`~semgraph.make_histories`, or one of its columns.
    ax : Axes, or one per target, default=None
        Where to draw.

    Returns
    -------
    display : Display
        With each target's bars.

    Examples
    --------
    >>> from semgraph import datasets, make_histories, plot
    >>> _, y = make_histories(datasets.make_student_log().log)
    >>> list(plot.distributions(y).artists_)
    ['score', 'seconds']
    """
    table = pd.DataFrame(y)
    table = table[[name for name in ("score", "seconds") if name in table] or list(table)]
    ax = axes(ax, table.shape[1], (4.5 * table.shape[1], 3.4))
    artists = {}
    for panel, (name, column) in zip(np.ravel(ax), table.items(), strict=True):
        values = column.dropna().astype(float)
        bins: Any = 20
        if name == "seconds" and values[values > 0].nunique() > 1:
            values = values.clip(lower=values[values > 0].min())  # zero has no logarithm
            bins = np.geomspace(values.min(), values.max(), 40)
            panel.set_xscale("log")
            subs = (1, 2, 5) if values.max() < 1000 * values.min() else (1,)
            panel.xaxis.set(major_locator=LogLocator(subs=subs), minor_formatter=NullFormatter())
            panel.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
        artists[name] = panel.hist(values, bins, color=COLOURS[0])[2]
        write(panel.xaxis.label, str(name).capitalize())
        panel.set_ylabel("Attempts")
    return Display(ax, artists)


def ability_difficulty(model: Any, *, ax: Any = None) -> Display:
    """Draw the students' abilities above the questions' difficulties, on their common scale.

    A student has even odds on the questions directly below them, and better odds to the left.
    Values beyond ±6 are counted in the outermost bars.

    Parameters
    ----------
    model : estimator
        A fitted :class:`~semgraph.ItemResponseModel`, :class:`~semgraph.RaschClassifier` or
        :class:`~semgraph.SheafletSignedClassifier`.
    ax : Axes, default=None
        Where to draw.

    Returns
    -------
    display : Display
        With the bars ``"Student ability"`` and ``"Question difficulty"``.

    Examples
    --------
    >>> from semgraph import RaschClassifier, datasets, plot
    >>> X, y, _ = datasets.make_answers()
    >>> list(plot.ability_difficulty(RaschClassifier().fit(X, y)).artists_)
    ['Student ability', 'Question difficulty']
    """
    sides = {"Student ability": model.ability_, "Question difficulty": model.difficulty_}
    sides = {name: side.clip(-_LOG_ODDS_SHOWN, _LOG_ODDS_SHOWN) for name, side in sides.items()}
    ax = axes(ax, size=(7.5, 4))
    bins = np.histogram_bin_edges(pd.concat(sides), 36)
    bars = {}
    for (name, values), sign, colour in zip(sides.items(), (1, -1), COLOURS, strict=False):
        shares = np.full(len(values), sign / len(values))
        _, _, bars[name] = ax.hist(values, bins, weights=shares, color=colour)
    ax.axhline(0, color="k", linewidth=0.8)
    ax.yaxis.set_major_formatter(lambda share, _: f"{100 * abs(share):g}%")
    ax.set(xlabel="Log-odds", ylabel="Share")
    legend(ax, bars)
    return Display(ax, bars)
