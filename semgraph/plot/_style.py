"""What the plots share: colours, literal text, and the object that they return."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib import font_manager

#: Okabe and Ito's palette for colour-blind readers, with a darker yellow that shows on white.
COLOURS = ["#0072B2", "#E69F00", "#009E73", "#D55E00", "#56B4E9", "#CC79A7", "#333333", "#B8A800"]
MARKERS = "o^sDvP*X<>"
_CJK_FONTS = [
    "Noto Sans CJK JP",
    "Noto Sans CJK SC",
    "Microsoft YaHei",
    "PingFang SC",
    "Hiragino Sans GB",
]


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


def literal() -> dict[str, Any]:
    """Text properties under which ``$5 and $10`` and Chinese appear as typed."""
    family = [*plt.rcParams["font.family"], *_installed_cjk_fonts()]
    return {"parse_math": False, "usetex": False, "fontfamily": family}


@cache
def _installed_cjk_fonts() -> list[str]:
    return [name for name in _CJK_FONTS if name in font_manager.get_font_names()]


def shorten(text: Any, width: int) -> str:
    """One line of at most ``width`` characters."""
    line = " ".join(str(text).split())
    return line if len(line) <= width else line[: width - 1] + "…"


def legend(ax: Any, artists: dict[Any, Any], **options: Any) -> Any:
    """A legend whose entries are the user's words."""
    box = ax.legend(artists.values(), ["x"] * len(artists), frameon=False, **options)
    for text, name in zip(box.get_texts(), artists, strict=True):
        text.set(text=shorten(name, 34), **literal())
    return box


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
