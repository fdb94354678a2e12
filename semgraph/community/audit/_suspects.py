"""The rows whose labels the rest of the bank contradicts."""

import numpy as np
import pandas as pd
from scipy import sparse

from semgraph._core.threads import workers
from semgraph.community._fitted_bank import FittedBank
from semgraph.community._learning import prepare_training
from semgraph.community.bank._copies import is_copy
from semgraph.community.labels._folds import deal_folds
from semgraph.community.labels._label_model import correct_held_out, held_out_scores
from semgraph.graph._index import NeighborIndex

#: A neighbour's vote is ``exp(this · similarity)``, so one that is 0.1 nearer counts e times more.
_VOTE_SHARPNESS = 10
#: A label is suspect if calibrated chance gives one so unlikely less often than this, ...
_RARITY = 0.035
#: ... or if a label or a tag that the row lacks is at least this probable.
_CERTAINTY = 0.85
_FOLDS_AT_ONCE = 5


def find_suspects(fitted: FittedBank) -> pd.DataFrame:
    """The table of ``suspect_labels``, for a model that is fresh."""
    index, (labels, model) = fitted.bank.index, fitted.labelled()
    training = prepare_training(fitted)
    by_row = labels.counts(np.arange(index.n_rows))
    voters = _voters(index, training.nodes)
    shares = sparse.diags_array(1 / training.examples.sizes.clip(min=1)) @ training.examples.counts
    shares = shares[: len(training.nodes)]
    folds = deal_folds(training.examples.counts, training.groups)

    def examine(some: slice) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        scores = held_out_scores(model.readout, training, folds[some])
        scores = correct_held_out(model.local, training, folds[some], scores)
        held = np.concatenate(folds[some])
        place, rows = index.rows_of(training.nodes[held])
        place, rows = place[labels.is_labelled[rows]], rows[labels.is_labelled[rows]]
        given = by_row[rows].toarray() > 0
        probabilities = model.probabilities(scores)[place]
        chosen = model.judge(scores, labels).chosen[place]
        # Nothing could support a label's only example, so nothing can contradict it.
        is_fair = ~given[:, labels.totals == 1].any(axis=1)
        is_suspect = is_fair & (chosen != given).any(axis=1)
        is_suspect &= _is_contradicted(probabilities, given, labels.has_tags)
        votes = (voters[held] @ shares).toarray()[place]
        support = (votes + probabilities * (2 - voters[held].sum(axis=1)[place, None])) / 2
        suspicion = _suspicion(support, given, labels.has_tags)
        is_suspect &= suspicion > 0
        return rows[is_suspect], chosen[is_suspect], suspicion[is_suspect]

    found = [(np.empty(0, np.int64), by_row[:0].toarray() > 0, np.empty(0))]
    found += [examine(slice(1))] if folds else []  # what this caches may need all of BLAS's threads
    with workers() as pool:
        starts = range(1, len(folds), _FOLDS_AT_ONCE)
        found += pool.map(examine, (slice(start, start + _FOLDS_AT_ONCE) for start in starts))
    rows, chosen, suspicion = map(np.concatenate, zip(*found, strict=True))
    order = np.lexsort([rows, -suspicion])
    table = fitted.table(rows[order])
    table.insert(2, "suggested", labels.cells_of(chosen[order], labels.classes))
    table.insert(3, "suspicion", suspicion[order])
    return table


def _voters(index: NeighborIndex, nodes: np.ndarray) -> sparse.csr_array:
    """Each labelled node's weights on its labelled neighbours. Unlabelled ones abstain."""
    weights = np.exp(_VOTE_SHARPNESS * index.similarities[nodes]) * ~is_copy(index, nodes)
    weights /= weights.sum(axis=1, keepdims=True).clip(min=1e-30)
    starts = weights.shape[1] * np.arange(len(nodes) + 1)
    entries = (weights.ravel(), index.indices[nodes].clip(min=0).ravel(), starts)
    return sparse.csr_array(entries, (len(nodes), index.n_nodes))[:, nodes]


def _is_contradicted(probabilities: np.ndarray, given: np.ndarray, has_tags: bool) -> np.ndarray:
    if has_tags:
        # Among hundreds of tags, a right one is often unlikely. That alone is no contradiction.
        return (probabilities * ~given).max(axis=1) >= _CERTAINTY
    own = probabilities[given][:, None]
    as_unlikely = probabilities.sum(axis=1, where=probabilities <= own)
    return (as_unlikely < _RARITY) | (probabilities.max(axis=1) >= _CERTAINTY)


def _suspicion(support: np.ndarray, given: np.ndarray, has_tags: bool) -> np.ndarray:
    if has_tags:
        return np.abs(support - given).max(axis=1)
    return 1 - support[given] / support.max(axis=1)
