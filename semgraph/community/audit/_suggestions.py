"""What to ask a person about, and which labels to offer them."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from semgraph._core.arrays import row_blocks
from semgraph.community._beliefs import Beliefs, believe_own
from semgraph.community._fitted_bank import FittedBank
from semgraph.community.audit._coverage import Coverage, choose_cover
from semgraph.community.bank._copies import LIKELY, SURE, originals
from semgraph.community.order._sections import LONGEST
from semgraph.graph._index import spread
from semgraph.text._vectors import BLOCK_ROWS

#: A larger bank is stood for by a sample of this many unlabelled nodes, and as many labelled.
_POOL = 12_000
#: However sure the model is of a node, it counts this much, since a new label may be hiding there.
_LEAST_NEED = 1e-3
#: From this weight of the order on, rows are chosen by their places and not by their texts.
_LEADING_WEIGHT = 0.5


def rows_to_label(fitted: FittedBank, n: int, in_order: bool) -> pd.DataFrame:
    """The table of ``next_to_label``."""
    bank, labels = fitted.bank, fitted.row_labels
    if in_order and fitted.runs.weight >= _LEADING_WEIGHT:
        rows = _choose_along_file(fitted, n)
    else:
        rows = bank.index.first_row_of_node[_choose_nodes(fitted, n)]
    table = pd.DataFrame({"id": bank.rows.ids[rows], "text": bank.rows.texts[rows]})
    if fitted.model is None or not len(rows):
        return table.assign(suggested=None, confidence=np.nan)
    verdicts = (block.verdict(fitted) for block in believe_own(fitted, in_order, rows))
    chosen, confidence, _ = map(np.concatenate, zip(*verdicts, strict=True))
    return table.assign(suggested=labels.cells_of(chosen, labels.classes), confidence=confidence)


def rank_labels(fitted: FittedBank, beliefs: Iterable[Beliefs], n: int) -> pd.DataFrame:
    """The table of ``suggest_labels``. A row's first label is the one that ``review`` gives."""
    codes, probabilities = [], []
    for block in beliefs:
        order = np.argsort(-(block.probabilities + block.verdict(fitted).chosen), kind="stable")
        codes.append(order[:, :n].copy())
        best = np.take_along_axis(block.probabilities, codes[-1], axis=1)
        probabilities.append(best * block.reach[:, None])
    ranked = np.concatenate(codes)
    query, rank = np.indices(ranked.shape).reshape(2, -1)
    return pd.DataFrame(
        {
            "query": query,
            "rank": rank + 1,
            "label": fitted.row_labels.classes[ranked.ravel()],
            "probability": np.concatenate(probabilities).ravel(),
        }
    )


def _choose_along_file(fitted: FittedBank, n: int) -> np.ndarray:
    """Up to ``n`` rows, each of which stands for those that no change of label parts from it."""
    runs, is_labelled = fitted.runs, fitted.row_labels.is_labelled
    rows, in_place = np.arange(len(is_labelled)), 1 - fitted.bank.sections.stray
    need = in_place * ~is_labelled
    if fitted.model is not None:
        verdicts = (block.verdict(fitted) for block in believe_own(fitted, in_order=True))
        need *= 1 + _LEAST_NEED - np.concatenate([verdict.confidence for verdict in verdicts])
    around = rows[:, None] + np.arange(-LONGEST, LONGEST + 1)
    neighbors = around.clip(0, len(rows) - 1)
    closeness = np.exp(-np.abs(runs.changes[neighbors] - runs.changes[:, None]))
    closeness *= (neighbors == around) * in_place[:, None]
    covered = np.zeros(len(rows))
    np.maximum.at(covered, neighbors[runs.anchors], closeness[runs.anchors])
    groups = np.where(is_labelled, -1, rows)
    return np.array(choose_cover(neighbors, closeness, n, need, covered, groups), np.int64)


def _choose_nodes(fitted: FittedBank, n: int) -> np.ndarray:
    """Up to ``n`` unlabelled nodes. Likely copies come last, and sure ones never."""
    bank, index, chosen = fitted.bank, fitted.bank.index, np.empty(0, np.int64)
    if (is_known := fitted.is_known).all():
        return chosen
    if index.n_nodes <= _POOL:
        coverage = bank.coverage
    else:
        pool = spread(np.flatnonzero(~is_known), max(_POOL, 2 * n))
        coverage = Coverage.of(index, bank.smoothing, pool)
    need = _need(fitted, coverage.nodes) * ~is_known[coverage.nodes]
    for least in (LIKELY, SURE):
        if len(chosen) < n:
            taken = np.concatenate([np.flatnonzero(is_known), chosen])
            groups = originals(index, coverage.nodes, least)
            groups[np.isin(groups, originals(index, taken, least))] = -1
            covered = coverage.covered_by(spread(taken, _POOL))
            places = choose_cover(
                coverage.neighbors, coverage.closeness, n - len(chosen), need, covered, groups
            )
            chosen = np.concatenate([chosen, coverage.nodes[places]])
    return chosen


def _need(fitted: FittedBank, nodes: np.ndarray) -> np.ndarray:
    """How much each node has to gain: its second score as a share of its first."""
    if fitted.model is None or len(fitted.model.weights) < 2:
        return np.ones(len(nodes), np.float32)
    blocks = (fitted.node_scores(nodes[rows]) for rows in row_blocks(len(nodes), BLOCK_ROWS))
    second, first = np.concatenate([np.partition(b, -2, axis=1)[:, -2:] for b in blocks]).T
    return (second / first.clip(min=_LEAST_NEED)).clip(_LEAST_NEED, 1)
