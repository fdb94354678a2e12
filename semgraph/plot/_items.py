"""Each question's chance of a right answer, by the student's ability."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection
from matplotlib.ticker import PercentFormatter
from scipy.special import expit

from semgraph._core.ids import Roster, check_ids
from semgraph.plot._style import COLOURS, GREY, Display, axes, legend

#: Abilities are standard normal, so this covers all but 3 students in 1,000.
_ABILITIES = np.linspace(-3, 3, 121)
_LINE_STYLES = ["-", "--", ":", "-."]


def item_curves(model: Any, activities: Any = None, *, ax: Any = None) -> Display:
    """Draw the score expected on each question against the student's ability.

    A good question's curve rises steeply. A flat one does not tell strong students from weak ones,
    and one that falls probably has a wrong key.

    Parameters
    ----------
    model : ItemResponseModel
        A fitted model.
    activities : array-like, default=None
        The ids of the questions to colour and name, with the others in grey behind them. By
        default there are eight: flagged ones first, and then others from easy to hard.
    ax : Axes, default=None
        Where to draw.

    Returns
    -------
    display : Display
        With one line per named question, by its id.

    Examples
    --------
    >>> from semgraph import ItemResponseModel, datasets, plot
    >>> X, y, _ = datasets.make_answers()
    >>> len(plot.item_curves(ItemResponseModel().fit(X, y)).artists_)
    8
    """
    if not hasattr(type(model), "items_"):
        raise TypeError(f"model must be a fitted ItemResponseModel; got {model!r:.60}.")
    items = model.items_
    named = _worth_naming(items) if activities is None else _locate(activities, items.index)
    slopes, difficulties = items[["discrimination", "difficulty"]].to_numpy().T[:, :, None]
    curves = expit(slopes * (_ABILITIES - difficulties))
    ax = axes(ax, size=(9, max(4.6, 0.25 * len(named))))
    others = np.stack(np.broadcast_arrays(_ABILITIES, np.delete(curves, named, axis=0)), axis=2)
    alpha = min(0.7, 5 / (1 + len(others)) ** 0.5)
    ax.add_collection(LineCollection(list(others), colors=GREY, linewidths=0.7, alpha=alpha))
    lines, entries = {}, {}
    for number, place in enumerate(named):
        turn, colour = divmod(number, len(COLOURS))
        style = {"color": COLOURS[colour], "linestyle": _LINE_STYLES[turn % len(_LINE_STYLES)]}
        activity, flag = items.index[place], items["flag"].iloc[place]
        (lines[activity],) = ax.plot(_ABILITIES, curves[place], linewidth=2, **style)
        entries[f"{activity} ({flag})" if flag else activity] = lines[activity]
    ax.set(xlim=_ABILITIES[[0, -1]], ylim=(-0.02, 1.02), ylabel="Expected score")
    ax.set_xlabel("Ability, in standard deviations from the average student")
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    if entries:
        legend(ax, entries, "Question")
    return Display(ax, lines)


def _worth_naming(items: pd.DataFrame) -> np.ndarray:
    """The flagged questions that discriminate worst, and then others evenly by difficulty."""
    items = items.reset_index(drop=True)
    is_flagged = items["flag"] != ""
    flagged = items["discrimination"][is_flagged].nsmallest(len(COLOURS)).index
    sound = items["difficulty"][~is_flagged].sort_values().index
    n_sound = min(len(COLOURS) - len(flagged), len(sound))
    return np.r_[flagged, sound[np.linspace(0, len(sound) - 1, n_sound).round().astype(int)]]


def _locate(activities: Any, known: pd.Index) -> np.ndarray:
    ids = check_ids([activities] if np.isscalar(activities) else list(activities), "activities")
    places = Roster(check_ids(known)).find(ids)
    if (places < 0).any():
        raise ValueError(
            f"activities has {ids[places < 0].tolist()[0]!r}, which the model was not fitted on. "
            "Choose from model.items_.index."
        )
    return pd.unique(places)
