"""What each question of a bank adds to a form, and in what the forms should agree."""

import numpy as np
import pandas as pd
from scipy.special import expit

from semgraph._core.ids import check_ids
from semgraph.quiz._item_response import ItemResponseModel
from semgraph.quiz._item_statistics import TOO_FEW
from semgraph.quiz.forms._assembly import Traits

_ABILITIES = {"weak": -1, "middling": 0, "strong": 1}
#: A form's expected score may be off the forms' mean by this share of the marks, and its
#: information by this share of itself.
_SAME_SCORE, _SAME_INFORMATION = 0.0025, 0.02
#: Beyond that, one point in 100 costs 5% of the information. Even counts come before all else.
_COST_OF_SCORE, _COST_OF_INFORMATION, _COST_OF_COUNT = 5.0, 0.25, 100.0


def measure_questions(irt: ItemResponseModel, ids: pd.Index | pd.Series) -> pd.DataFrame:
    """What a fitted model says of some questions, allowing for the doubt in their difficulties.

    Parameters
    ----------
    irt : ItemResponseModel
        The fitted model. A question that it has not met is a typical one.
    ids : Index or Series
        The questions.

    Returns
    -------
    measures : DataFrame
        A row for each id, in order. ``weak``, ``middling`` and ``strong`` are the shares of its
        ``points`` that students of ability -1, 0 and 1 expect, and ``information`` is its mean for
        those three. ``error`` is the standard error of the middling share. It ``is_new`` with too
        few answers, and ``is_flagged`` with any other flag. ``is_fitted``, ``n`` and
        ``difficulty`` are as in ``items_``.
    """
    items, keys = irt._fitted.items, check_ids(ids)
    place = items.nodes.find(keys)  # -1 is the blank, which is a typical question
    slope, intercept = items.parameters[place].T
    doubt, flags = items.covariances[place, 1, 1], items.flags[place]
    # Averaged over a normal intercept, a logistic curve is nearly one that is this much flatter.
    flatter = (1 + np.pi * doubt / 8) ** -0.5
    shares = {name: expit(flatter * (slope * z + intercept)) for name, z in _ABILITIES.items()}
    variances = {name: share * (1 - share) for name, share in shares.items()}
    steepness = items.trials[place] * (flatter * slope) ** 2
    return pd.DataFrame(shares).assign(
        points=irt._fitted.scale.maxima_of(keys),
        information=steepness * sum(variances.values()) / len(variances),
        error=flatter * variances["middling"] * np.sqrt(doubt),
        is_new=flags == TOO_FEW,
        is_flagged=~np.isin(flags, ["", TOO_FEW]),
        is_fitted=place >= 0,
        n=items.n[place],
        difficulty=-intercept / slope,
    )


def without_results(n_questions: int) -> pd.DataFrame:
    alike = {"information": 1.0, "is_new": False, "is_flagged": False, "difficulty": np.nan}
    return pd.DataFrame(alike, range(n_questions))


def find_traits(pool: pd.DataFrame, length: int, n_forms: int) -> Traits:
    """Of measured questions, for forms of a ``length``."""
    # Counts that are all within less than one of their mean differ by one at most.
    traits = [(pool[name], 1 - 1 / n_forms, _COST_OF_COUNT) for name in ("is_new", "is_required")]
    if "points" in pool:
        share = pool["points"] / (length * pool["points"].mean())
        scores = [share, *(pool[name] * share for name in _ABILITIES)]
        traits += [(score, _SAME_SCORE, _COST_OF_SCORE) for score in scores]
        precision = pool["information"] / pool["information"].nlargest(length).sum()
        traits.append((precision, _SAME_INFORMATION, _COST_OF_INFORMATION))
    values, tolerance, cost = (np.array(part, float) for part in zip(*traits, strict=True))
    varies = np.ptp(values, axis=1) > 0
    return Traits(values[varies], tolerance[varies], cost[varies])
