"""How unlike a bank a row is, and from where on that is unusual."""

from typing import NamedTuple

import numpy as np

from semgraph.community.bank._copies import similarities_without_copies
from semgraph.community.labels._label_model import LabelModel
from semgraph.graph._index import NeighborIndex

_N_NEAREST = 3
#: A bank of one row has nothing to compare with, so only a near-copy of it is familiar.
_LONE_THRESHOLD = 0.25


class Novelty(NamedTuple):
    """``remoteness`` is from the nearest rows, and ``silence`` from the labels' scores."""

    remoteness: np.ndarray
    silence: np.ndarray | float

    @property
    def score(self) -> np.ndarray:
        return self.remoteness + self.silence


def measure_novelty(
    similarities: np.ndarray, model: LabelModel | None, top_scores: np.ndarray | None
) -> Novelty:
    """From rows' similarities to their nearest nodes, and the ``model``'s best score for each.

    A row can lie near the bank, yet in a gap where no label's score rises.
    """
    nearest = similarities[:, :_N_NEAREST]
    filled = np.isfinite(nearest)
    mean = nearest.sum(axis=1, where=filled, dtype=np.float64) / filled.sum(axis=1).clip(min=1)
    if model is None or top_scores is None:
        return Novelty(1 - mean, 0.0)
    return Novelty(1 - mean, model.silence_weight * (1 - top_scores.clip(0, 1)))


class Thresholds(NamedTuple):
    """The score and the remoteness that only a given share of a bank's own rows would pass."""

    score: float
    remoteness: float


def novelty_thresholds(
    index: NeighborIndex, model: LabelModel | None, false_alarm_rate: float
) -> Thresholds:
    """From the novelty that the bank's nodes would have if each were new."""
    level = 1 - false_alarm_rate
    lists = similarities_without_copies(index, np.arange(index.n_nodes))
    own = everyone = measure_novelty(lists, None, None)
    if model is not None and model.silence_weight:
        # Neighbours are as of now, and the scores as of the read-out's last fit.
        own = measure_novelty(lists[model.held_out.nodes], model, model.held_out.top_scores)
    # Weibull's positions give the stated rate on new rows, even from a small bank.
    score = np.quantile(own.score, level, method="weibull")
    return Thresholds(
        float(score) if index.n_nodes > 1 else _LONE_THRESHOLD,
        float(np.quantile(everyone.remoteness, level)),
    )
