"""The few questions of each label that the solver needs to see, and their near-duplicates."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from semgraph.quiz.forms._assembly import shortfall

#: A label's shortlist is its most informative questions: so many for each place, and so many more.
_PER_PLACE, _SPARE = 2, 10
#: Up to this many, all of a bank's texts are compared, which also finds chains of near-duplicates.
_ALL_COMPARED = 1000


def shortlist(
    candidates: pd.DataFrame,
    needed: pd.Series,
    n_questions: int,
    group: Callable[[np.ndarray], np.ndarray],
) -> pd.DataFrame:
    """Enough ``candidates`` for what is ``needed`` of each label, with the ``family`` of each.

    They come with ``question``, ``id``, ``cell``, ``merit``, ``is_required`` and ``is_barred``.
    ``group`` gives questions a number that near-duplicates share.
    """
    usable = candidates[~candidates["is_barred"]]
    usable = usable.sort_values(["is_required", "merit"], ascending=False, kind="stable")
    rank = usable.groupby("cell").cumcount().to_numpy()
    depth = (_PER_PLACE * needed.to_numpy() + _SPARE)[usable["cell"]]
    family = group(np.arange(n_questions)) if n_questions <= _ALL_COMPARED else None
    while True:
        rows = usable[rank < depth]
        questions, places = np.unique(rows["question"], return_inverse=True)
        own = (group(questions) if family is None else family[questions])[places]
        # A required question bars its near-duplicates, unless they are required too.
        is_required = rows["is_required"].to_numpy()
        rows = rows.assign(family=np.where(is_required, n_questions + rows["question"], own))
        rows = rows[is_required | ~np.isin(own, own[is_required])]
        lacking = shortfall(rows, needed)
        if not lacking.any():
            return rows
        if (rank < depth).all():
            raise ValueError(_describe_shortfall(candidates, needed, lacking))
        depth *= 4


def _describe_shortfall(candidates: pd.DataFrame, needed: pd.Series, lacking: np.ndarray) -> str:
    sentences = []
    for cell in np.flatnonzero(lacking):
        own = candidates[candidates["cell"] == cell]
        is_barred, barred = own["is_barred"], own["id"][own["is_barred"]].tolist()
        n_needed, n_short = needed.iloc[cell], lacking[cell]
        lost = {
            f"flagged or excluded, such as {barred[:5]}": is_barred.sum(),
            "near-duplicates or needed elsewhere": (~is_barred).sum() - (n_needed - n_short),
        }
        reasons = "".join(f", less {n} that are {why}" for why, n in lost.items() if n)
        sentences.append(
            f"{needed.index[cell]!r} is short by {n_short}: the forms need {n_needed}, and the "
            f"bank has {len(is_barred)}{reasons}."
        )
    return " ".join([*sentences, "Lower the count, build fewer forms, or add questions."])
