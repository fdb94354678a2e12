"""What the plots share: colours, legends, axes, and the object that they return."""

from dataclasses import dataclass
from typing import Any

import matplotlib.pyplot as plt
import numpy as np

from semgraph.plot._fonts import literal
from semgraph.plot._words import wrap

#: Okabe and Ito's palette for colour-blind readers, with a darker yellow that shows on white.
COLOURS = ["#0072B2", "#E69F00", "#009E73", "#D55E00", "#56B4E9", "#CC79A7", "#333333", "#B8A800"]
MARKERS = "o^sDvP*X<>"
#: For whatever is background: unlabelled rows, and curves that were not asked for.
GREY = "#C4C4C4"
_LEGEND_WIDTH = 44


@dataclass(eq=False, repr=False)
class Display:
    """What a plot drew, to restyle.

    Attributes
    ----------
    ax_ : Axes, or ndarray of Axes
        Where it is drawn.
    artists_ : dict
        Its lines, points and texts, by name.

    Examples
    --------
    >>> from semgraph import plot
    >>> display = plot.framelet_filters(level=1)
    >>> display.artists_["low-pass"].set_linewidth(4)
    >>> display.figure_.set_size_inches(5, 3)
    """

    ax_: Any
    artists_: dict[Any, Any]

    @property
    def figure_(self) -> Any:
        """The figure."""
        return np.ravel(self.ax_)[0].figure


def look(number: int) -> dict[str, str]:
    """A colour and a marker, which together tell 80 series apart."""
    turn, colour = divmod(number, len(COLOURS))
    return {"color": COLOURS[colour], "marker": MARKERS[turn % len(MARKERS)]}


def legend(ax: Any, artists: dict[Any, Any], title: str = "", **options: Any) -> Any:
    """A legend to the right of the axes, whose entries are the user's words."""
    place = {"loc": "upper left", "bbox_to_anchor": (1, 1), "alignment": "left"}
    box = ax.legend(artists.values(), ["x"] * len(artists), frameon=False, **place | options)
    box.set_title(title, prop={"weight": "bold"})
    for text, name in zip([box.get_title(), *box.get_texts()], [title, *artists], strict=True):
        write(text, wrap(name, _LEGEND_WIDTH, max_lines=4))
    return box


def write(artist: Any, words: Any) -> Any:
    """Put the user's words in a Matplotlib text, such as a title."""
    artist.set(text=str(words), **literal(str(words)))
    return artist


def axes(ax: Any, n: int = 1, size: tuple[float, float] = (6.4, 4), **options: Any) -> Any:
    """The user's Axes, or new ones: a single one, or an array of ``n``."""
    if ax is None:
        options.setdefault("ncols", n)
        _, ax = plt.subplots(**options, figsize=size, layout="constrained")
        for one in np.ravel(ax):
            one.spines[["top", "right"]].set_visible(False)
    if np.size(ax) != n:
        raise ValueError(f"ax must be {n} Axes for this plot; got {np.size(ax)}.")
    return np.ravel(ax) if n > 1 else np.ravel(ax)[0]
