"""The table of students by skills, which is most of a large page."""

from typing import Any

import numpy as np
from markupsafe import Markup

from semgraph.report._mastery import ENOUGH_ANSWERS, Mastery, level_of

#: More columns than this do not fit across a printed page.
_MOST_COLUMNS = 16
_MOST_WEAK_SPOTS = 3

# A template takes longer over tens of thousands of cells than the model takes to fit. These hold
# no text of the user's, so each is written once: by whether it has enough answers, and by percent.
_CELLS = np.array(
    [
        [f"<td class=thin>{percent}" for percent in range(101)],
        [f"<td class=m{level}>{n}" for n, level in enumerate(level_of(np.arange(101) / 100))],
    ],
    object,
)


def lay_out(mastery: Mastery) -> dict[str, list[Any]]:
    """The columns' skills, then by student's number, their cells and their weak spots' names.

    If there are too many skills, show the weakest, which are the ones to teach again.
    """
    names = mastery.skills["name"].to_numpy(object)
    shown = slice(_MOST_COLUMNS)
    n_answers = mastery.n_answers[:, shown]
    percent = (100 * np.nan_to_num(mastery.score[:, shown]).clip(0, 1)).round().astype(int)
    cells = np.where(n_answers, _CELLS[(n_answers >= ENOUGH_ANSWERS).astype(int), percent], "<td>")
    weak_spots = [
        names[is_weak][np.argsort(score[is_weak], kind="stable")[:_MOST_WEAK_SPOTS]].tolist()
        for score, is_weak in zip(mastery.score, mastery.is_weak_spot, strict=True)
    ]
    rows = [Markup("".join(row)) for row in cells.tolist()]
    return {"skills": names[shown].tolist(), "cells": rows, "weak_spots": weak_spots}
