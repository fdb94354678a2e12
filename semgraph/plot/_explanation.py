"""One prediction's place on the map."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection
from matplotlib.markers import MarkerStyle
from sklearn.base import is_classifier

from semgraph.plot._bank_map import map_bank
from semgraph.plot._key import UNLABELLED
from semgraph.plot._map import draw_rows
from semgraph.plot._style import Display, axes, write
from semgraph.plot._words import readable, spell, wrap, wrap_question
from semgraph.text._vectors import to_dense

#: A neighbour pulls on the query with ``exp(this · similarity)``, which keeps it out of the gaps.
_PULL = 20


def explanation(
    model: Any, query: Any, *, n_neighbors: int = 5, coordinates: Any = None, ax: Any = None
) -> Display:
    """Show one query's place on the map, beside its ranked neighbours.

    The query is drawn as a star at the mean of its neighbours, weighted towards the nearest.

    Parameters
    ----------
    model : LeidenClassifier or LeidenClustering
        A fitted bank.
    query : str or array-like of shape (n_features,)
        One text or vector.
    n_neighbors : int, default=5
        The number of neighbours to show.
    coordinates : array-like of shape (n_samples, 2), default=None
        Where the bank's rows lie. By default, :func:`layout`.
    ax : pair of Axes, default=None
        Where to draw the map and the ranking.

    Returns
    -------
    display : Display
        With the artists ``"points"`` (by label), ``"query"``, ``"neighbors"`` and ``"bars"``.

    Examples
    --------
    >>> from semgraph import LeidenClassifier, datasets, plot
    >>> clf = LeidenClassifier().fit(*datasets.load_questions(return_X_y=True))
    >>> len(plot.explanation(clf, "What is inflation?").artists_["bars"])
    5
    """
    bank = map_bank(model, 2, coordinates, labels=None, level=None, separator=None)
    if np.ndim(query) == 1 and isinstance(next(iter(query)), str):
        raise TypeError("query must be one text or one vector, not a list of texts.")
    X = [query] if np.ndim(query) < 2 else query
    found = model.explain(X, n_neighbors)
    rows = pd.Index(bank.rows["id"]).get_indexer(found["id"])
    left, right = pair = axes(ax, 2, (12, max(4.8, 1.2 + 0.9 * len(rows))), width_ratios=[1, 1.15])

    scatters, points = draw_rows(left, bank, alpha=0.35), bank.points[rows]
    place = np.average(points, axis=0, weights=np.exp(_PULL * found["similarity"]))
    left.add_collection(LineCollection([[place, p] for p in points], colors="k", linewidths=0.8))
    colours = [bank.looks[group]["color"] for group in bank.key.group_of_row[rows]]
    neighbors = left.scatter(*points.T, s=45, c=colours, edgecolors="k", zorder=3)
    star = left.scatter(*place, s=240, c="white", marker=MarkerStyle("*"), edgecolors="k", zorder=4)
    write(left.set_title("", loc="left"), wrap(_verdict(model, X), 56, max_lines=3))

    bars = right.barh(found["rank"], found["similarity"].clip(lower=0), height=0.14, color=colours)
    for neighbor, label in zip(found.itertuples(), bank.rows["label"].iloc[rows], strict=True):
        text = readable(neighbor.text) or f"id {neighbor.id}"
        name = f"community {neighbor.community}" if bank.by_community else spell(label)
        above = right.text(0.01, neighbor.rank - 0.1, "", va="bottom", size=9)
        below = right.text(0.01, neighbor.rank + 0.1, "", va="top", size=8, color="0.35")
        write(above, wrap_question(text, 80))
        write(below, f"{neighbor.similarity:.2f}  {wrap(name or UNLABELLED, 90, max_lines=2)}")
    right.set(xlim=(0, 1), ylim=(len(rows) + 0.5, 0.4), yticks=found["rank"])
    right.set(xlabel="Similarity", ylabel="Rank")
    title = wrap_question(readable(query) or "Nearest rows", 58)
    write(right.set_title("", loc="left"), title)
    return Display(pair, {"points": scatters, "query": star, "neighbors": neighbors, "bars": bars})


def _verdict(model: Any, X: Any) -> str:
    """The prediction in words. Tags come back in the form that they were given in."""
    if not is_classifier(model):
        return f"Predicted: community {model.predict(X)[0]}"
    if not len(model.classes_):
        return "The bank has no labels yet"
    predicted: Any = to_dense(model.predict(X))
    if getattr(predicted, "ndim", 1) == 2:
        predicted = [model.classes_[np.asarray(predicted, bool)[0]].tolist()]
    return f"Predicted: {spell(next(iter(predicted))) or UNLABELLED}"
