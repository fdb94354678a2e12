"""The map of a bank, as a picture."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D
from matplotlib.transforms import Affine2D
from mpl_toolkits.mplot3d import proj3d
from mpl_toolkits.mplot3d.art3d import Line3DCollection

from semgraph._core.parameters import check_count
from semgraph.graph._edges import edge_list
from semgraph.plot._bank_map import BankMap, map_bank, name_regions
from semgraph.plot._colours import MOST_LOOKS
from semgraph.plot._key import UNLABELLED
from semgraph.plot._placement import Room
from semgraph.plot._style import COLOURS, Display, axes, legend, write
from semgraph.plot._words import wrap

_MAX_EDGES = 20_000
_LEGEND_ROWS = 40
_POINTS_PER_INCH = 72
_NAME_STYLE = {
    "ha": "center",
    "va": "center",
    "size": 8,
    "zorder": 5,
    "textcoords": "offset points",
    "annotation_clip": False,
    "in_layout": False,
    "bbox": {"boxstyle": "round,pad=0.15", "facecolor": "white", "alpha": 0.7, "linewidth": 0},
}
_POINTER = {"arrowstyle": "-|>", "color": "0.25", "linewidth": 0.6, "shrinkA": 0, "shrinkB": 2}


def semantic_map(
    model: Any,
    *,
    n_components: int = 2,
    labels: Any = None,
    level: int | None = None,
    path_separator: str | None = None,
    edges: bool = True,
    n_centroids: int = 30,
    coordinates: Any = None,
    ax: Any = None,
) -> Display:
    """Draw a bank's rows by label, with the graph's edges and the names of its regions.

    A region is a community. It is named by its distinctive words, or by its commonest label where
    the colours cannot tell every label apart. Unlabelled rows are grey, and a row with several
    tags is drawn as the rarest of them.

    Parameters
    ----------
    model : LeidenClassifier or LeidenClustering
        A fitted bank.
    n_components : {2, 3}, default=2
        Dimensions of the map.
    labels : array-like of shape (n_samples,), default=None
        What to colour by, in the order of the bank's rows. By default the labels, or the
        communities if there are none. The legend is left out beyond 80 entries, and where it has
        no room beside a given ``ax``.
    level : int, default=None
        The depth at which paths such as ``"course > chapter > lesson"`` are coloured, where 1 is
        the top. By default, the first at which they differ.
    path_separator : str, default=None
        Reads the labels as paths, such as with ``" > "``. The model's own labels have the model's
        ``path_separator`` by default.
    edges : bool, default=True
        Draw the edges, or an even sample of 20,000 of them.
    n_centroids : int, default=30
        The most regions to name, with large and far-flung ones first. One is passed over if its
        name is already there, or would cover another name or a small group of rows.
    coordinates : array-like of shape (n_samples, n_components), default=None
        Where the rows lie. By default, :func:`layout`.
    ax : Axes, default=None
        Where to draw; for three dimensions, with ``projection="3d"``.

    Returns
    -------
    display : Display
        With the artists ``"points"`` (by label), ``"centroids"`` (the names, by community id) and
        ``"edges"``.

    Examples
    --------
    >>> from semgraph import LeidenClassifier, datasets, plot
    >>> clf = LeidenClassifier().fit(*datasets.load_questions(return_X_y=True))
    >>> plot.semantic_map(clf).artists_["points"]["history"].set_color("crimson")
    """
    check_count("n_centroids", n_centroids, minimum=0)
    bank = map_bank(model, n_components, coordinates, labels, level, path_separator)
    is_3d, is_own_figure = n_components == 3, ax is None
    size = (8, 6.4) if len(bank.points) < 1000 else (11, 8.5)
    ax = axes(ax, size=size, subplot_kw={"projection": "3d"} if is_3d else {})
    if (ax.name == "3d") != is_3d:
        raise ValueError(f"ax has the projection {ax.name!r}, but n_components={n_components}.")
    artists: dict[str, Any] = {"points": draw_rows(ax, bank, alpha=0.85), "centroids": {}}
    if edges:
        artists["edges"] = _draw_edges(ax, bank.points, model.graph_)
    if is_3d:
        ax.computed_zorder = False
        ax.set_anchor("W")  # its box is square, and centred it would push the legend off the page
    is_named = n_centroids > 0
    regions = name_regions(model, bank) if is_named else None
    entries = _legend_entries(bank, regions)
    if len(entries) <= (len(COLOURS) if bank.by_community and is_named else MOST_LOOKS):
        _draw_legend(ax, entries, bank.key.title, is_own_figure)
    if regions is not None:
        artists["centroids"] = _draw_names(ax, bank, regions, n_centroids)
    return Display(ax, artists)


def draw_rows(ax: Any, bank: BankMap, alpha: float) -> dict[Any, Any]:
    """One scatter per label, over one of the unlabelled rows."""
    points, key = bank.points, bank.key
    size = float(np.clip(1400 / len(points) ** 0.6, 2, 36))
    style = {"s": size, "alpha": alpha, "linewidths": 0, "rasterized": len(points) > 5000}
    names, groups = [*key.labels, UNLABELLED], [*key.group_of_label, -1]
    scatters = {
        names[code]: ax.scatter(*points[rows].T, **bank.looks[groups[code]], **style)
        for code, rows in bank.rows.groupby(key.label_of_row).indices.items()
    }
    ax.set(xticks=[], yticks=[])
    if ax.name == "3d":
        ax.set(zticks=[])
    else:
        ax.margins(0.08)
        ax.spines[:].set_visible(False)
    return scatters


def _draw_edges(ax: Any, points: np.ndarray, graph: Any) -> Any:
    pairs, _ = edge_list(graph)
    segments = points[pairs[:: len(pairs) // _MAX_EDGES + 1]]
    alpha = min(0.3, 6 / (1 + len(segments)) ** 0.5)
    kind = Line3DCollection if ax.name == "3d" else LineCollection
    lines = kind(segments, zorder=0, colors="0.5", linewidths=0.3, alpha=alpha)
    return ax.add_collection(lines, autolim=False)


def _legend_entries(bank: BankMap, regions: pd.DataFrame | None) -> dict[str, Line2D]:
    names, drawn = bank.group_names(regions), np.unique(bank.key.group_of_row)
    return {
        names[group]: Line2D([], [], linestyle="", **bank.looks[group])
        for group in np.roll(drawn, -np.count_nonzero(drawn < 0))  # unlabelled rows come last
    }


def _draw_legend(ax: Any, entries: dict[str, Line2D], title: str, is_own_figure: bool) -> None:
    """Draw the whole legend or none of it. Our own figure grows, and the user's axes give way."""
    n_columns = -(-len(entries) // _LEGEND_ROWS)
    size = 10 if len(entries) <= _LEGEND_ROWS / 2 else 8
    box = legend(ax, entries, title, ncols=n_columns, fontsize=size, handletextpad=0.2)
    figure, frame = ax.get_figure(root=True), ax.get_window_extent()
    needed = box.get_window_extent().padded(
        box.borderaxespad * size * figure.dpi / _POINTS_PER_INCH
    )
    if is_own_figure:
        width, height = figure.get_size_inches()
        legend_width, legend_height = needed.size / figure.dpi
        figure.set_size_inches(width + legend_width, max(height, legend_height + 1))
        # Constrained layout starts from here, and gives up if the legend is far off the page.
        ax.get_gridspec().update(
            right=1 - needed.width / figure.bbox.width, left=0, top=1, bottom=0
        )
    elif needed.height > frame.y1 or needed.width > 0.6 * frame.width:
        box.remove()
    elif figure.get_layout_engine() is None:
        ax.set_position(ax.get_position().shrunk(1 - needed.width / frame.width, 1))


def _draw_names(ax: Any, bank: BankMap, regions: pd.DataFrame, n_names: int) -> dict[Any, Any]:
    figure = ax.get_figure(root=True)
    if engine := figure.get_layout_engine():
        engine.execute(figure)
    ax.apply_aspect()
    ax.autoscale_view()
    frame, scale = ax.get_window_extent(), _POINTS_PER_INCH / figure.dpi
    on_page = (ax.transData.transform(_flatten(ax, bank.points)) - frame.min) * scale
    room = Room(frame.size * scale, on_page, bank.rows["community"].to_numpy())
    names: dict[Any, Any] = {}
    for community, name, row in regions.drop_duplicates("name").itertuples():
        if len(names) == n_names:
            break
        text = write(_annotate(ax, bank.points[row]), wrap(name, 26, max_lines=4))
        offset = room.take(on_page[row], text.get_window_extent().size * scale)
        if offset is None:
            text.remove()
        else:
            text.set_position(offset)
            names[community] = text
    return names


def _annotate(ax: Any, point: np.ndarray) -> Any:
    """An empty name that points at ``point``, and follows it when a 3-D map is turned."""
    style = {"xytext": (0, 0), "arrowprops": _POINTER, **_NAME_STYLE}
    if ax.name == "3d":
        return ax.annotate("", (0, 0), xycoords=partial(_origin_at, ax, point), **style)
    return ax.annotate("", point, **style)


def _origin_at(ax: Any, point: np.ndarray, renderer: Any) -> Any:
    return Affine2D().translate(*_flatten(ax, point[None])[0]) + ax.transData


def _flatten(ax: Any, points: np.ndarray) -> np.ndarray:
    if ax.name != "3d":
        return points
    return np.column_stack(proj3d.proj_transform(*points.T, ax.get_proj())[:2])
