"""Which predictions and which labels a person should look at."""

import numpy as np
import pandas as pd
from scipy.special import softmax

from semgraph._core.arrays import row_blocks
from semgraph.community._fitted_bank import FittedBank
from semgraph.community._label_model import doubt
from semgraph.community._novelty import measure_novelty, novelty_thresholds
from semgraph.graph._index import MIN_WIDTH
from semgraph.text._vectors import BLOCK_ROWS, Vectors

#: A row is ambiguous only if its second label is at least this share as probable as its first.
_LEAST_DOUBT = 0.5
#: A neighbour's vote is ``exp(this · similarity)``, so one that is 0.1 nearer counts e times more.
_VOTE_SHARPNESS = 10


def review_rows(fitted: FittedBank, queries: Vectors, false_alarm_rate: float) -> pd.DataFrame:
    """The table of ``review``."""
    index, model = fitted.bank.index, fitted.model
    thresholds = novelty_thresholds(index, model, false_alarm_rate)
    parts = []
    for rows in row_blocks(queries.shape[0], BLOCK_ROWS):
        scores = model.readout.scores(queries[rows], fitted.communities)
        logits = model.logits(scores)
        confidence = softmax(logits, axis=1).max(axis=1)
        parts.append((logits.argmax(axis=1), confidence, doubt(logits), scores.max(axis=1)))
    best, confidence, doubts, top_scores = map(np.concatenate, zip(*parts, strict=True))
    novelty = measure_novelty(
        index.nearest_nodes(queries, MIN_WIDTH).similarities, model, top_scores
    )
    usual_doubt = np.quantile(model.held_out.doubts, 1 - false_alarm_rate)
    is_ambiguous = doubts > max(usual_doubt, _LEAST_DOUBT)
    # A border between two labels raises the novelty too, without being far from anything.
    is_far = novelty.remoteness > thresholds.remoteness
    is_novel = (novelty.score > thresholds.score) & (is_far | ~is_ambiguous)
    reason = np.select([is_novel, is_ambiguous], ["novel", "ambiguous"], "")
    return pd.DataFrame(
        {
            "label": fitted.labels.classes[best],
            "confidence": confidence,
            "novelty": novelty.score,
            "needs_review": reason != "",
            "reason": reason,
        }
    )


def find_suspects(fitted: FittedBank) -> pd.DataFrame:
    """The table of ``suspect_labels``."""
    index, labels, model = fitted.bank.index, fitted.labels, fitted.model
    counts = labels.counts(index.node_of_row)
    neighbors = index.row_neighbors(index.n_neighbors)
    best = np.empty(index.n_rows, np.int64)
    suspicion = np.empty(index.n_rows)
    for rows in row_blocks(index.n_rows, 2048):
        nodes = index.node_of_row[rows]
        at = np.arange(rows.stop - rows.start)
        own = fitted.communities.of_node[nodes]
        scores = model.readout.held_out_scores(
            index.vectors[nodes], counts[nodes].toarray(), fitted.communities, own
        )
        votes = np.zeros(scores.shape)
        weights = np.exp(_VOTE_SHARPNESS * neighbors.similarities[rows])
        np.add.at(votes, (at[:, None], labels.codes[neighbors.indices[rows]]), weights)
        votes /= votes.sum(axis=1, keepdims=True).clip(min=1e-30)
        support = (votes + softmax(model.logits(scores), axis=1)) / 2
        best[rows] = support.argmax(axis=1)
        suspicion[rows] = 1 - support[at, labels.codes[rows]] / support.max(axis=1)
    # Nothing could support a label's only example, so nothing can contradict it.
    suspicion[model.class_counts[labels.codes] == 1] = 0
    suspects = np.argsort(-suspicion, kind="stable")[: np.count_nonzero(suspicion)]
    table = fitted.table(suspects)
    table.insert(2, "suggested", labels.classes[best[suspects]])
    table.insert(3, "suspicion", suspicion[suspects])
    return table
