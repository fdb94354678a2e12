"""What a bank believes of some rows: from their texts, its labels' reach, and its order."""

from collections.abc import Iterator

import numpy as np

from semgraph._core.arrays import row_blocks
from semgraph._core.state import immutable
from semgraph.community._fitted_bank import FittedBank
from semgraph.community.labels._calibration import Verdict
from semgraph.community.labels._reach import distances_to
from semgraph.community.order._runs import follow_order
from semgraph.text._vectors import BLOCK_ROWS, Vectors

#: A row of the bank that is embedded again may differ from its node by rounding.
_SAME_ROW = 1 - 1e-5


@immutable
class Beliefs:
    """The labels reach each row with the probability ``reach``, and then have ``probabilities``."""

    vectors: Vectors
    top_scores: np.ndarray
    probabilities: np.ndarray
    reach: np.ndarray
    follow_order: bool = False

    def verdict(self, fitted: FittedBank) -> Verdict:
        labels, model = fitted.labelled()
        verdict = model.calibration.judge(self.probabilities, labels)
        return verdict._replace(confidence=verdict.confidence * self.reach)


def believe(fitted: FittedBank, vectors: Vectors) -> Beliefs:
    """From the rows' vectors alone."""
    scores = fitted.scores(vectors)
    probabilities = fitted.labelled()[1].probabilities(scores)
    return Beliefs(vectors, scores.max(axis=1), probabilities, _reach(fitted, vectors))


def believe_each(
    fitted: FittedBank, in_order: bool, vectors: Vectors | None = None
) -> Iterator[Beliefs]:
    """`believe`, a block of rows at a time. Without ``vectors``, `believe_own`."""
    if vectors is None:
        return believe_own(fitted, in_order)
    return (believe(fitted, block) for block in _blocks(fitted, vectors))


def believe_own(
    fitted: FittedBank, in_order: bool, rows: np.ndarray | None = None
) -> Iterator[Beliefs]:
    """The same for some of the bank's own ``rows``, or for all, whose order may count too."""
    if not _follows_order(fitted, in_order):
        return (believe(fitted, vectors) for _, vectors in _own_blocks(fitted, rows))
    parts = ((b.top_scores, b.probabilities, b.reach) for b in believe_own(fitted, False))
    top_scores, by_text, reach = map(np.concatenate, zip(*parts, strict=True))
    probabilities, reach = follow_order(fitted.bank.sections, fitted.runs, by_text, reach)
    return (
        Beliefs(vectors, top_scores[some], probabilities[some], reach[some], True)
        for some, vectors in _own_blocks(fitted, rows)
    )


def reach_each(fitted: FittedBank, in_order: bool, vectors: Vectors | None = None) -> np.ndarray:
    """The ``reach`` of `believe_each`, which needs the labels' scores only to follow an order."""
    fitted.labelled()
    if vectors is None and _follows_order(fitted, in_order):
        return np.concatenate([block.reach for block in believe_own(fitted, in_order)])
    return np.concatenate([_reach(fitted, block) for block in _blocks(fitted, vectors)])


def _follows_order(fitted: FittedBank, in_order: bool) -> bool:
    return bool(in_order and fitted.runs.weight and len(fitted.runs.anchors))


def _blocks(fitted: FittedBank, vectors: Vectors | None) -> Iterator[Vectors]:
    if vectors is None:
        return (block for _, block in _own_blocks(fitted, None))
    return (vectors[rows] for rows in row_blocks(vectors.shape[0], BLOCK_ROWS))


def _own_blocks(
    fitted: FittedBank, rows: np.ndarray | None
) -> Iterator[tuple[np.ndarray, Vectors]]:
    index = fitted.bank.index
    rows = np.arange(index.n_rows) if rows is None else rows
    for some in row_blocks(len(rows), BLOCK_ROWS):
        yield rows[some], index.vectors[index.node_of_row[rows[some]]]


def _reach(fitted: FittedBank, vectors: Vectors) -> np.ndarray:
    if fitted.reach is None:
        return np.ones(vectors.shape[0], np.float32)
    index, is_known = fitted.bank.index, fitted.is_known
    distances = distances_to(fitted.known, vectors, fitted.reach.rank)
    nodes, similarities = (part[:, 0] for part in index.nearest_nodes(vectors, 1))
    is_own = similarities > _SAME_ROW
    chances = fitted.reach.chances(distances, is_unlabelled=is_own)
    return np.where(is_own & is_known[nodes], 1, chances).astype(np.float32)
