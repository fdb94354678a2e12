"""What to ask a person about, and which labels to offer them."""

import numpy as np
import pandas as pd

from semgraph._core.arrays import row_blocks
from semgraph.community._fitted_bank import FittedBank
from semgraph.community.audit._coverage import Coverage
from semgraph.community.bank._copies import LIKELY, SURE, originals
from semgraph.text._vectors import BLOCK_ROWS, Vectors

#: A larger bank is stood for by a sample of this many unlabelled nodes, and as many labelled.
_POOL = 12_000
#: However sure the model is of a node, it counts this much, since a new label may be hiding there.
_LEAST_NEED = 1e-3


def rows_to_label(fitted: FittedBank, n: int) -> pd.DataFrame:
    """The table of ``next_to_label``."""
    bank, index, labels = fitted.bank, fitted.bank.index, fitted.row_labels
    is_known = np.zeros(index.n_nodes, bool)
    is_known[index.node_of_row[labels.is_labelled]] = True
    nodes = _choose_nodes(fitted, is_known, n)
    rows = index.first_row_of_node[nodes]
    table = pd.DataFrame({"id": bank.rows.ids[rows], "text": bank.rows.texts[rows]})
    if fitted.model is None or not len(nodes):
        return table.assign(suggested=None, confidence=np.nan)
    in_order, places = np.unique(nodes, return_inverse=True)
    verdict = fitted.model.judge(fitted.node_scores(in_order)[places], labels)
    suggested = labels.cells_of(verdict.chosen, labels.classes)
    return table.assign(suggested=suggested, confidence=verdict.confidence)


def rank_labels(fitted: FittedBank, vectors: Vectors, n: int) -> pd.DataFrame:
    """The table of ``suggest_labels``. A row's first label is the one that ``predict`` gives."""
    labels, model = fitted.labelled()
    codes, probabilities = [], []
    for rows in row_blocks(vectors.shape[0], BLOCK_ROWS):
        scores = fitted.scores(vectors[rows])
        block = model.probabilities(scores)
        order = np.argsort(-(block + model.judge(scores, labels).chosen), axis=1, kind="stable")
        codes.append(order[:, :n].copy())
        probabilities.append(np.take_along_axis(block, codes[-1], axis=1))
    best = np.concatenate(codes)
    query, rank = np.indices(best.shape).reshape(2, -1)
    return pd.DataFrame(
        {
            "query": query,
            "rank": rank + 1,
            "label": labels.classes[best.ravel()],
            "probability": np.concatenate(probabilities).ravel(),
        }
    )


def suggest_for_bank(fitted: FittedBank, n: int) -> pd.DataFrame:
    """`rank_labels` of the bank's own rows, by id. Their neighbours need no search."""
    index = fitted.bank.index
    by_node = rank_labels(fitted, index.vectors, n)
    width = len(by_node) // index.n_nodes
    table = by_node.take((index.node_of_row[:, None] * width + np.arange(width)).ravel())
    return table.assign(query=np.repeat(fitted.bank.rows.ids, width)).reset_index(drop=True)


def _choose_nodes(fitted: FittedBank, is_known: np.ndarray, n: int) -> np.ndarray:
    """Up to ``n`` of the other nodes. Likely copies come last, and sure ones never."""
    bank, index, chosen = fitted.bank, fitted.bank.index, np.empty(0, np.int64)
    if is_known.all():
        return chosen
    if index.n_nodes <= _POOL:
        coverage = bank.coverage
    else:
        pool = _spread(np.flatnonzero(~is_known), max(_POOL, 2 * n))
        coverage = Coverage.of(index, bank.smoothing, pool)
    need = _need(fitted, coverage.nodes) * ~is_known[coverage.nodes]
    for least in (LIKELY, SURE):
        if len(chosen) < n:
            taken = np.concatenate([np.flatnonzero(is_known), chosen])
            groups = originals(index, coverage.nodes, least)
            groups[np.isin(groups, originals(index, taken, least))] = -1
            covered = coverage.covered_by(_spread(taken, _POOL))
            places = coverage.choose(n - len(chosen), need, covered, groups)
            chosen = np.concatenate([chosen, coverage.nodes[places]])
    return chosen


def _need(fitted: FittedBank, nodes: np.ndarray) -> np.ndarray:
    """How much each node has to gain: its second score as a share of its first."""
    if fitted.model is None or len(fitted.model.weights) < 2:
        return np.ones(len(nodes), np.float32)
    blocks = (fitted.node_scores(nodes[rows]) for rows in row_blocks(len(nodes), BLOCK_ROWS))
    second, first = np.concatenate([np.partition(b, -2, axis=1)[:, -2:] for b in blocks]).T
    return (second / first.clip(min=_LEAST_NEED)).clip(_LEAST_NEED, 1)


def _spread(nodes: np.ndarray, n: int) -> np.ndarray:
    """At most ``n`` of the nodes. Their order is as good as random, so this is a fair sample."""
    return nodes[np.linspace(0, len(nodes) - 1, min(n, len(nodes))).astype(np.int64)]
