"""Choosing each student's next activities."""

from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd
import torch

from semgraph._core.arrays import ranks_within, row_blocks
from semgraph._core.ids import check_ids
from semgraph._core.parameters import check_count
from semgraph._core.state import immutable
from semgraph.graph._catalogue import Catalogue
from semgraph.sequence.advice._standing import (
    Standing,
    by_order,
    by_pathways,
    find_progress,
    with_attempts,
)
from semgraph.sequence.histories._sequences import Log, Queries
from semgraph.sequence.networks._predictor import PAIRS_A_BLOCK, Predictor

#: Practice is commonly pitched at about this share of the maximum.
_USUAL_TARGET = 0.7
#: Missing the target by the whole scale costs this priority, which is about one place in line.
_TARGET_WEIGHT = 0.3
#: No priority is worth a tier.
_TIER_WEIGHT = 1e9
#: The best new activity counts as this much nearer to the target, so that it gets its turn.
_NEWCOMER_BONUS = 0.1
#: Students are taken in blocks whose tables of every activity have about this many cells.
_CELLS_A_BLOCK = 10 * PAIRS_A_BLOCK

#: Each standing's tier and reason. A tier is used only when those before it have run out.
_RULES = pd.DataFrame(
    {
        Standing.IN_ORDER: (0, "next in the course's order"),
        Standing.ON_PATH: (0, "students at this point usually do this next"),
        Standing.OPEN: (0, "not attempted yet"),
        Standing.MISSED: (0, "missed earlier, and due for another try"),
        Standing.NEW: (1, "a new activity, which few students have tried"),
        Standing.NEAR_PATH: (1, "close to this point in the course"),
        Standing.MISSED_BEHIND: (2, "missed earlier, and due for another try"),
        Standing.OFF_PATH: (3, "elsewhere in the course; nothing closer is left"),
        Standing.MASTERED: (4, "already mastered; nothing else is left"),
        Standing.WAITING: (5, "just attempted; nothing else is left"),
    },
    index=["tier", "reason"],
).T.sort_index()
_TIERS, _REASONS = _RULES["tier"].to_numpy(int), _RULES["reason"].to_numpy()
_NOTHING_LEFT = "every candidate has been attempted"


@immutable
class Request:
    """The checked arguments of ``recommend``. Activities are places in ``catalogue``."""

    catalogue: Catalogue
    target: float
    n: int
    options: np.ndarray
    order: np.ndarray | None
    unseen_only: bool
    wait: int

    @classmethod
    def read(
        cls,
        predictor: Predictor,
        target_score: float | None,
        n: int | None,
        candidates: Any,
        order: Any,
        unseen_only: bool,
        wait: int,
    ) -> Self:
        if "score" not in predictor.targets.names:
            raise ValueError("recommend ranks by score, and this model was fitted without one.")
        target_score = _USUAL_TARGET if target_score is None else target_score
        is_number = isinstance(target_score, Real) and not isinstance(target_score, bool)
        if not (is_number and 0 <= target_score <= 1):
            raise ValueError(
                "target_score is a share of each activity's maximum, from 0 to 1; got "
                f"{target_score!r}. For 70%, or for 14 marks out of 20, pass 0.7."
            )
        check_count("wait", wait, minimum=0)
        if n is not None:
            check_count("n", n)
        catalogue, order = _locate(predictor.stats.catalogue, order, "order")
        catalogue, options = _locate(catalogue, candidates, "candidates")
        options = np.arange(len(catalogue)) if options is None else np.sort(options)
        target = target_score * predictor.targets.scale.high
        n = min(n or len(options), len(options))
        return cls(catalogue, target, n, options, order, unseen_only, wait)


def advise(predictor: Predictor, log: Log, request: Request, device: torch.device) -> pd.DataFrame:
    """The table of ``recommend``."""
    students = log.latest()
    blocks = row_blocks(len(students), max(1, _CELLS_A_BLOCK // len(request.catalogue)))
    tables = [_rank(predictor, log, students[block], request, device) for block in blocks]
    return pd.concat(tables, ignore_index=True)


def _rank(
    predictor: Predictor, log: Log, students: Queries, request: Request, device: torch.device
) -> pd.DataFrame:
    """The best options by tier, then by priority and how near their scores are to the target."""
    stats, catalogue, options = predictor.stats, request.catalogue, request.options
    progress = find_progress(log, students, stats, catalogue)
    if request.order is None:
        outlook = by_pathways(progress, predictor.pathways, stats, catalogue, options)
    else:
        outlook = by_order(progress, request.order)
    standing, priority = (t[:, options] for t in with_attempts(outlook, progress, request.wait))

    # The network is asked only about the options that their scores could bring into the table.
    is_barred = (progress.steps_ago[:, options] > 0) & request.unseen_only
    cost = np.where(is_barred, np.inf, _TIER_WEIGHT * _TIERS[standing] - priority)
    limit = np.partition(cost, request.n - 1, axis=1)[:, [request.n - 1]] + _TARGET_WEIGHT
    is_needed = ((cost <= limit) | (standing == Standing.NEW)) & ~is_barred
    is_stuck = ~is_needed.any(axis=1)
    is_needed[is_stuck, 0] = True  # holds the student's place in the table
    who, choice = np.nonzero(is_needed)
    standing, priority = standing[who, choice], priority[who, choice]
    rows, targets = students.asking(who, catalogue.ids[options[choice]]), predictor.targets
    parts = row_blocks(len(rows), PAIRS_A_BLOCK)
    outputs = np.concatenate([predictor.outputs(log, rows[part], device) for part in parts])

    distance = np.abs(targets.common_scores(outputs) - request.target) / targets.scale.width
    tiers, cost = _TIERS[standing], _TARGET_WEIGHT * distance - priority
    new = np.flatnonzero(standing == Standing.NEW)
    new = new[np.lexsort([cost[new], who[new]])]
    promoted = new[ranks_within(who[new]) == 1]
    tiers[promoted], cost[promoted] = 0, cost[promoted] - _TARGET_WEIGHT * _NEWCOMER_BONUS
    order = np.lexsort([cost, tiers, who])
    ranks = ranks_within(who[order])
    best, ranks = order[ranks <= request.n], ranks[ranks <= request.n]

    columns = {"student": rows.student[best], "rank": ranks, "activity": rows.activity[best]}
    table = pd.DataFrame(columns | dict(targets.decode(outputs[best], rows[best])))
    table["reason"] = np.where(is_stuck[who[best]], _NOTHING_LEFT, _REASONS[standing[best]])
    if is_stuck.any():
        table["activity"] = table["activity"].convert_dtypes()  # whole numbers stay whole
        table.loc[is_stuck[who[best]], ["activity", *targets.names]] = np.nan
    return table


def _locate(catalogue: Catalogue, ids: Any, name: str) -> tuple[Catalogue, np.ndarray | None]:
    if ids is None:
        return catalogue, None
    if not len(ids := check_ids(ids, name)):
        raise ValueError(f"{name} is empty.")
    if catalogue.graph is None:
        catalogue.roster.warn_of_unknown(ids)
    catalogue, places = catalogue.locate(ids)
    return catalogue, pd.unique(places)
