"""The map of a bank, and one prediction's place on it."""

from textwrap import fill
from typing import Any
from unicodedata import east_asian_width

import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection
from matplotlib.markers import MarkerStyle
from mpl_toolkits.mplot3d import proj3d
from mpl_toolkits.mplot3d.art3d import Line3DCollection

from semgraph._core.parameters import check_count
from semgraph.graph._edges import edge_list
from semgraph.plot._layout import landmarks, map_table
from semgraph.plot._style import Display, axes, legend, literal, look, shorten

_MAX_EDGES = 20_000
_MAX_LEGEND = 80
_BADGE = {
    "boxstyle": "circle,pad=0.2",
    "facecolor": (1, 1, 1, 0.75),
    "edgecolor": "0.2",
    "linewidth": 0.7,
}


def semantic_map(
    model: Any,
    *,
    n_components: int = 2,
    labels: Any = None,
    edges: bool = True,
    n_centroids: int = 30,
    coordinates: Any = None,
    ax: Any = None,
) -> Display:
    """Draw a bank's rows by label, with the graph's edges and numbered community centroids.

    Parameters
    ----------
    model : LeidenClassifier or LeidenClustering
        A fitted bank.
    n_components : {2, 3}, default=2
        Dimensions of the map.
    labels : array-like of shape (n_samples,), default=None
        What to colour by. By default the labels, or else the communities. The legend is left
        out beyond 80 values.
    edges : bool, default=True
        Draw the edges, or an even sample of 20,000 of them.
    n_centroids : int, default=30
        Number the largest communities, but for any that would cover another's number.
    coordinates : array-like of shape (n_samples, n_components), default=None
        Where the rows lie. By default, :func:`layout`.
    ax : Axes, default=None
        Where to draw; for three dimensions, with ``projection="3d"``.

    Returns
    -------
    display : Display
        With the artists ``"points"`` (by label), ``"centroids"`` (by id) and ``"edges"``.

    Examples
    --------
    >>> from semgraph import LeidenClassifier, datasets, plot
    >>> clf = LeidenClassifier().fit(*datasets.load_questions(return_X_y=True))
    >>> plot.semantic_map(clf).artists_["points"]["history"].set_color("crimson")
    """
    check_count("n_centroids", n_centroids, minimum=0)
    points, table = map_table(model, n_components, coordinates, labels)
    n_labels, is_3d = table["label"].nunique(), n_components == 3
    n_columns = 0 if n_labels > _MAX_LEGEND else -(-n_labels // 40)
    size = (7.2 + 2.5 * n_columns, 6.2 if n_labels <= 24 else 7.6)
    ax = axes(ax, size=size, subplot_kw={"projection": "3d"} if is_3d else {})
    if (ax.name == "3d") != is_3d:
        raise ValueError(f"ax has the projection {ax.name!r}, but n_components={n_components}.")
    artists: dict[str, Any] = {"points": _scatter(ax, points, table["label"], alpha=0.8)}
    if edges:
        pairs, _ = edge_list(model.graph_)
        segments = points[pairs[:: len(pairs) // _MAX_EDGES + 1]]
        style = {
            "colors": "0.5",
            "linewidths": 0.3,
            "alpha": min(0.3, 8 / (1 + len(segments)) ** 0.5),
        }
        lines = (Line3DCollection if is_3d else LineCollection)(segments, zorder=0, **style)
        artists["edges"] = ax.add_collection(lines, autolim=False)
    if is_3d:
        ax.computed_zorder = False
        ax.set_anchor("W")  # its box is square, and centred it would push the legend off the page
    on_page = (
        np.column_stack(proj3d.proj_transform(*points.T, ax.get_proj())[:2]) if is_3d else points
    )
    shown = landmarks(on_page, table["community"], n_centroids, room=0.11 if is_3d else 0.055).index
    artists["centroids"] = {
        i: ax.text(
            *np.median(points[table["community"] == i], axis=0),
            str(i),
            ha="center",
            va="center",
            size=8,
            bbox=_BADGE,
            zorder=5,
        )
        for i in shown
    }
    if n_columns:
        box = legend(
            ax,
            artists["points"],
            loc="upper left",
            bbox_to_anchor=(1.02 if is_3d else 1, 1),
            ncols=n_columns,
            fontsize=10 if n_labels <= 24 else 8,
        )
        for handle in box.legend_handles:
            handle.set(sizes=[36], alpha=1)
    return Display(ax, artists)


def explanation(
    model: Any, query: Any, *, n_neighbors: int = 5, coordinates: Any = None, ax: Any = None
) -> Display:
    """Show one query's place on the map, beside its ranked neighbours.

    The query is drawn at the mean of its neighbours, weighted towards the nearest.

    Parameters
    ----------
    model : LeidenClassifier or LeidenClustering
        A fitted bank.
    query : str or array-like of shape (n_features,)
        One text or vector.
    n_neighbors : int, default=5
        Neighbours to show.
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
    points, table = map_table(model, 2, coordinates, None)
    if np.ndim(query) == 1 and isinstance(query[0], str):
        raise TypeError("query must be one text or one vector, not a list of texts.")
    X = [query] if np.ndim(query) < 2 else query
    found = model.explain(X, n_neighbors)
    rows = pd.Index(table["id"]).get_indexer(found["id"])
    left, right = pair = axes(ax, 2, (12, max(4.8, 1.2 + 0.75 * len(rows))), width_ratios=[1, 1.15])

    scatters = _scatter(left, points, table["label"], alpha=0.35)
    place = np.average(points[rows], axis=0, weights=np.exp(20 * found["similarity"]))
    left.add_collection(
        LineCollection([[place, p] for p in points[rows]], colors="k", linewidths=0.8)
    )
    numbers = {label: number for number, label in enumerate(scatters)}
    colours = [look(numbers[label])["color"] for label in table["label"][rows]]
    neighbors = left.scatter(*points[rows].T, s=45, c=colours, edgecolors="k", zorder=3)
    star = left.scatter(*place, s=240, c="white", marker=MarkerStyle("*"), edgecolors="k", zorder=4)
    left.set_title(f"Predicted: {shorten(model.predict(X)[0], 40)}", loc="left", **literal())

    bars = right.barh(found["rank"], found["similarity"].clip(lower=0), height=0.16, color=colours)
    for neighbor, label in zip(found.itertuples(), table["label"][rows], strict=True):
        text = neighbor.text if isinstance(neighbor.text, str) else f"id {neighbor.id}"
        caption = {"va": "bottom", "size": 9, **literal()}
        right.text(0.01, neighbor.rank - 0.11, _wrap(text, 78), **caption)
        note = f"{neighbor.similarity:.2f}  {shorten(label, 40)}"
        right.text(0.01, neighbor.rank + 0.11, note, **caption | {"va": "top", "color": "0.35"})
    right.set(xlim=(0, 1), ylim=(len(rows) + 0.5, 0.35), yticks=found["rank"])
    right.set(xlabel="Similarity", ylabel="Rank")
    right.set_title(
        _wrap(query if isinstance(query, str) else "Nearest rows", 58), loc="left", **literal()
    )
    return Display(pair, {"points": scatters, "query": star, "neighbors": neighbors, "bars": bars})


def _scatter(ax: Any, points: np.ndarray, labels: Any, alpha: float) -> dict[Any, Any]:
    size = float(np.clip(1100 / len(points) ** 0.6, 2, 36))
    style = {"s": size, "alpha": alpha, "linewidths": 0, "rasterized": len(points) > 5000}
    groups = labels.groupby(labels).indices
    scatters = {
        label: ax.scatter(*points[rows].T, **look(number), **style)
        for number, (label, rows) in enumerate(groups.items())
    }
    ax.set(xticks=[], yticks=[], xlabel="UMAP 1", ylabel="UMAP 2")
    if ax.name == "3d":
        ax.set(zticks=[], zlabel="UMAP 3")
        for axis in (ax.xaxis, ax.yaxis, ax.zaxis):
            axis.labelpad = -10
    return scatters


def _wrap(text: str, width: int) -> str:
    """At most two lines. Chinese characters are twice as wide as Latin ones."""
    wide = np.mean([east_asian_width(character) in "WF" for character in text[:200] or " "])
    width = int(width / (1 + wide))
    return fill(shorten(text, 2 * width - 12), width, max_lines=2, placeholder="…")
