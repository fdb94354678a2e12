"""A class's mastery of each skill, as a heat map."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.ticker import PercentFormatter

from semgraph._core.parameters import check_option
from semgraph.plot._fonts import literal
from semgraph.plot._style import Display, axes
from semgraph.plot._words import shorten, sort_naturally, wrap

_COLUMNS = ["student", "skill", "attempts", "score", "gap"]
_CAPTIONS = {"score": "Expected score", "gap": "Above or below the student's general level"}
_MAX_NAMED_STUDENTS = 60
_MAX_NAMED_SKILLS = 120
#: A gap's colours span at least this much either way, so that noise stays pale.
_LEAST_GAP = 0.2
_UNTRIED = {"marker": "o", "color": "0.2", "linestyle": "", "mec": "white", "mew": 0.4}


def mastery(table: pd.DataFrame, value: str = "score", *, ax: Any = None) -> Display:
    """Draw a heat map with one row per skill and one column per student.

    Skills are in natural order, and students go from the lowest mean score to the highest. A dot
    marks a skill that the student has not attempted, whose score rests on their other work. Names
    are left out beyond 60 students or 120 skills, so filter the table to look closer.

    Parameters
    ----------
    table : DataFrame
        The result of :meth:`STGNNRegressor.mastery <semgraph.STGNNRegressor.mastery>`, or some
        of its rows.
    value : {"score", "gap"}, default="score"
        ``"score"`` shows what each student can do, and which skills are hard for all.
        ``"gap"`` shows each student's own strong and weak skills.
    ax : Axes, default=None
        Where to draw.

    Returns
    -------
    display : Display
        With the artists ``"image"``, ``"colorbar"`` and ``"untried"`` (the dots).

    Examples
    --------
    >>> from semgraph import STGNNRegressor, datasets, make_histories, plot
    >>> X, y = make_histories(datasets.make_student_log(12).log)
    >>> skills = {activity: f"unit {activity % 3}" for activity in X["activity"].unique()}
    >>> table = STGNNRegressor(skills=skills).fit(X, y).mastery(X)
    >>> plot.mastery(table).artists_["image"].get_array().shape
    (3, 12)
    """
    check_option("value", value, _CAPTIONS)
    if not isinstance(table, pd.DataFrame) or not set(_COLUMNS) <= set(table) or table.empty:
        raise ValueError(
            f"table must have rows, and the columns {_COLUMNS}. Pass model.mastery(X)."
        )
    skills = sort_naturally(table["skill"].unique())
    means = table.groupby("student", sort=False, observed=True)["score"].mean()
    students = means.sort_values(kind="stable").index
    cells = table.set_index(["skill", "student"])
    values, attempts = (
        cells[column].unstack().reindex(index=skills, columns=students).to_numpy(float)
        for column in (value, "attempts")
    )
    skill_names = [wrap(skill, 48, max_lines=2) for skill in skills]
    row_height = 0.32 if any("\n" in name for name in skill_names) or len(skills) < 20 else 0.18
    width = 5.5 + 0.2 * min(len(students), _MAX_NAMED_STUDENTS)
    ax = axes(ax, size=(width, 2.6 + row_height * min(len(skills), _MAX_NAMED_SKILLS)))

    reach = max(_LEAST_GAP, table["gap"].abs().max())
    low, high, colours = (0, 1, "RdYlBu") if value == "score" else (-reach, reach, "RdBu")
    image = ax.imshow(values, colours, vmin=low, vmax=high, aspect="auto", interpolation="nearest")
    bar = ax.figure.colorbar(
        image, ax=ax, label=_CAPTIONS[value], format=PercentFormatter(1, 0), pad=0.02, aspect=30
    )
    dot_size = np.clip(200 / len(students), 1, 4)
    (untried,) = ax.plot(*np.nonzero(attempts.T == 0), markersize=dot_size, **_UNTRIED)
    if (attempts == 0).any():
        place = {"loc": "lower right", "bbox_to_anchor": (1, 1), "borderpad": 0}
        ax.legend([untried], ["not attempted"], markerscale=4 / dot_size, frameon=False, **place)
    _name_ticks(ax.yaxis, skill_names, _MAX_NAMED_SKILLS)
    _name_ticks(ax.xaxis, [shorten(student, 30) for student in students], _MAX_NAMED_STUDENTS)
    ax.tick_params("x", labelrotation=90)
    ax.set_xlabel(f"Students ({len(students):,}), from the lowest mean score to the highest")
    ax.set_ylabel("" if len(skills) <= _MAX_NAMED_SKILLS else f"Skills ({len(skills):,})")
    ax.spines[:].set_visible(False)
    return Display(ax, {"image": image, "colorbar": bar, "untried": untried})


def _name_ticks(axis: Any, names: list[str], most: int) -> None:
    shown = names if len(names) <= most else []
    axis.set_ticks(range(len(shown)), shown, size=9, **literal("".join(shown)))
    axis.set_tick_params(length=0)
