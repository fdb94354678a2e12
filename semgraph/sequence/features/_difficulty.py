"""Each activity's usual score and time, borrowed from similar activities where data is thin."""

from functools import cached_property
from typing import Self

import numpy as np

from semgraph._core.arrays import add_up
from semgraph._core.state import Record, immutable
from semgraph.graph._catalogue import Catalogue

#: How many attempts' worth of weight a prior has.
_PRIOR = 5.0
#: Similarities are raised to this power, so that only close neighbours lend their difficulty.
_SHARPNESS = 4
#: The weight of the overall mean beside the neighbours', which is that of one at a cosine of 2/3.
_OVERALL_WEIGHT = 0.2
#: A mean score above this is like a percentage.
_LARGE_SCORE = 20


def on_model_scale(outcomes: np.ndarray) -> np.ndarray:
    """Scores as they are, and seconds as ``log(1 + seconds)``."""
    return np.column_stack([outcomes[:, 0], np.log1p(outcomes[:, 1])])


@immutable
class Tally(Record):
    """The sum and the number of each activity's scores and log seconds."""

    sums: np.ndarray
    counts: np.ndarray

    @classmethod
    def of(cls, activities: np.ndarray, outcomes: np.ndarray, n_activities: int) -> Self:
        values = on_model_scale(outcomes)
        sums = add_up(activities, np.nan_to_num(values), n_activities)
        return cls(sums, add_up(activities, ~np.isnan(values), n_activities))

    @cached_property
    def means(self) -> np.ndarray:
        """The mean score and log seconds over all activities."""
        return self.sums.sum(axis=0) / self.counts.sum(axis=0).clip(min=1)

    @property
    def n_attempts(self) -> float:
        return float(self.counts.max(axis=1).sum())

    @cached_property
    def has_large_scores(self) -> bool:
        """Whether scores are like percentages, with no activity that is marked out of one."""
        sums, counts = self.sums[:, 0], self.counts[:, 0]
        return bool(self.means[0] > _LARGE_SCORE and not ((sums > 0) & (sums <= counts)).any())

    def padded(self, n_activities: int) -> Self:
        """A copy with room for more activities."""
        room = ((0, n_activities - len(self.sums)), (0, 0))
        return type(self)(np.pad(self.sums, room), np.pad(self.counts, room))

    def plus(self, later: Self) -> Self:
        padded = self.padded(len(later.sums))
        return type(self)(padded.sums + later.sums, padded.counts + later.counts)

    def table(self, catalogue: Catalogue, hidden: np.ndarray | None = None) -> np.ndarray:
        """For each activity: mean score, mean log seconds, the same for its text, log count.

        An activity's mean shrinks to that of its text, that to its neighbours', and that to
        the overall mean. ``hidden`` activities are treated as never attempted.
        """
        padded = self.padded(len(catalogue))
        sums, counts, overall = padded.sums, padded.counts, self.means
        if hidden is not None:
            sums[hidden] = counts[hidden] = 0
        excess = sums - counts * overall
        n_nodes = catalogue.links.shape[0]
        node_excess = add_up(catalogue.node, excess, n_nodes)
        node_counts = add_up(catalogue.node, counts, n_nodes)
        weights = catalogue.links.power(_SHARPNESS)
        trust = node_counts / (node_counts + _PRIOR)
        lent = weights @ (node_excess / (node_counts + _PRIOR))
        nearby = lent / (weights @ trust + _OVERALL_WEIGHT)
        # An activity is not its own prior: that comes from the others with its text.
        others = node_excess[catalogue.node] - excess + _PRIOR * nearby[catalogue.node]
        prior = others / (node_counts[catalogue.node] - counts + _PRIOR)
        means = (excess + _PRIOR * prior) / (counts + _PRIOR)
        return np.column_stack([overall + means, overall + prior, np.log1p(counts.max(axis=1))])
