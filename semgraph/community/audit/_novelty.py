"""How unlike a bank a row is, and from where on that is unusual."""

import numpy as np

from semgraph.community.bank._copies import similarities_without_copies
from semgraph.community.labels._label_model import LabelModel
from semgraph.graph._index import NeighborIndex

_N_NEAREST = 3
#: A bank of one row has nothing to compare with, so only a near-copy of it is familiar.
_LONE_THRESHOLD = 0.25


def remoteness(similarities: np.ndarray) -> np.ndarray:
    """One minus the mean of each row's similarities to its nearest nodes."""
    nearest = similarities[:, :_N_NEAREST]
    filled = np.isfinite(nearest)
    return 1 - nearest.sum(axis=1, where=filled, dtype=np.float64) / filled.sum(axis=1).clip(min=1)


def measure_novelty(
    similarities: np.ndarray, model: LabelModel | None, top_scores: np.ndarray | None
) -> np.ndarray:
    """`remoteness`, and more for a row in a gap where not even the ``model``'s best score rises."""
    if model is None or top_scores is None:
        return remoteness(similarities)
    return remoteness(similarities) + model.silence_weight * (1 - top_scores.clip(0, 1))


def novelty_thresholds(
    index: NeighborIndex, model: LabelModel | None, false_alarm_rate: float
) -> tuple[float, float]:
    """The novelty and the remoteness that this share of the nodes would pass, if each were new."""
    level = 1 - false_alarm_rate
    lists = similarities_without_copies(index, np.arange(index.n_nodes))
    own = everyone = remoteness(lists)
    if model is not None and model.silence_weight:
        # Neighbours are as of now, and the scores as of the read-out's last fit.
        own = measure_novelty(lists[model.held_out.nodes], model, model.held_out.top_scores)
    # Weibull's positions give the stated rate on new rows, even from a small bank.
    novelty = np.quantile(own, level, method="weibull") if index.n_nodes > 1 else _LONE_THRESHOLD
    return float(novelty), float(np.quantile(everyone, level))
