"""Choosing the few nodes that best stand for many: greedy facility location."""

import heapq
from typing import Self

import numpy as np

from semgraph._core.state import immutable
from semgraph.community.bank._smoothing import FULL_WEIGHT, Smoothing, join
from semgraph.community.ridge._kernel import kernel_sharpness
from semgraph.graph._index import NeighborIndex, link
from semgraph.graph._neighbors import exact_neighbors
from semgraph.text._vectors import unit_rows

#: A node can stand for this many others. From 60 to 200 did about as well on held-out rows.
_REACH = 120


@immutable
class Coverage:
    """How well each of some ``nodes`` would stand for each of its ``neighbors`` among them."""

    index: NeighborIndex
    smoothing: Smoothing
    nodes: np.ndarray
    points: np.ndarray
    gamma: float
    neighbors: np.ndarray
    closeness: np.ndarray

    @classmethod
    def of(cls, index: NeighborIndex, smoothing: Smoothing | None, nodes: np.ndarray) -> Self:
        smoothing = smoothing or Smoothing.fit(index)
        points = _points(index, smoothing, nodes)
        gamma, own = kernel_sharpness(points), np.arange(len(nodes))
        others = link(points, max(1, min(_REACH, len(nodes) - 1)), "exact")
        neighbors = np.column_stack([own, others.indices])
        similarities = np.column_stack([np.ones(len(nodes), np.float32), others.similarities])
        closeness = np.exp(gamma * (similarities - 1))
        return cls(index, smoothing, nodes, points, gamma, neighbors, closeness)

    def covered_by(self, nodes: np.ndarray) -> np.ndarray:
        """How well any ``nodes`` of the bank already stand for each of these."""
        if not len(nodes):
            return np.zeros(len(self.nodes), np.float32)
        nearest = exact_neighbors(self.points, _points(self.index, self.smoothing, nodes), 1)
        return np.exp(self.gamma * (nearest.similarities[:, 0] - 1))


def choose_cover(
    neighbors: np.ndarray,
    closeness: np.ndarray,
    n: int,
    need: np.ndarray,
    covered: np.ndarray,
    groups: np.ndarray,
) -> list[int]:
    """Places that each add most to ``Σ need · covered`` when their turn comes.

    A place covers its ``neighbors`` by its ``closeness`` to them.
    At most one is taken from each of the ``groups``, and none from the group -1.
    """
    covered, taken = covered.copy(), {-1}
    chosen: list[int] = []

    def gains(places: int | slice) -> np.ndarray:
        reached = neighbors[places]
        return np.vecdot((closeness[places] - covered[reached]).clip(0), need[reached])

    # A gain can only fall, so an outdated one that is still the largest is the only one due.
    queue = list(zip((-gains(slice(None))).tolist(), range(len(groups)), strict=True))
    heapq.heapify(queue)
    while queue and len(chosen) < n:
        _, place = heapq.heappop(queue)
        if groups[place] in taken:
            continue
        entry = (-float(gains(place)), place)
        if queue and entry > queue[0]:
            heapq.heappush(queue, entry)
            continue
        chosen.append(place)
        taken.add(groups[place])
        np.maximum.at(covered, neighbors[place], closeness[place])
    return chosen


def _points(index: NeighborIndex, smoothing: Smoothing, nodes: np.ndarray) -> np.ndarray:
    """Short vectors, so that the search is quick however wide the bank's are."""
    own = unit_rows(index.vectors[nodes] @ smoothing.basis)
    return join(own, smoothing.of_nodes(index, nodes), FULL_WEIGHT)
