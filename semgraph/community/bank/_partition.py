"""The one call to Leiden or Louvain."""

import random
from typing import Any

import numpy as np

from semgraph._core.threads import ProcessLock
from semgraph.graph._edges import edge_list, number_by_size, to_igraph

_GENERATOR_LOCK = ProcessLock()


def partition(graph: Any, resolution: float, algorithm: str, seed: int) -> np.ndarray:
    """Communities of high modularity, numbered from the largest down.

    Modularity is defined for positive weights only, so other edges are left out.
    """
    edges, weights = edge_list(graph)
    positive = weights > 0
    if not positive.any():
        return np.arange(graph.shape[0])
    import igraph  # it imports matplotlib, which a model that is only loaded has no use for

    network = to_igraph(graph.shape[0], edges[positive], weights[positive])
    options = {"weights": "weight", "resolution": resolution}
    # igraph has one generator per process, and no call that returns it. So the default is put back.
    with _GENERATOR_LOCK:
        igraph.set_random_number_generator(random.Random(seed))
        try:
            if algorithm == "leiden":
                found = network.community_leiden("modularity", **options)
            else:
                found = network.community_multilevel(**options)
        finally:
            igraph.set_random_number_generator(random)
    return number_by_size(np.array(found.membership))


def inherit_ids(found: np.ndarray, previous: np.ndarray, next_id: int) -> np.ndarray:
    """Give each ``found`` community the id of the ``previous`` one it shares most nodes with.

    An id goes to one community only, largest overlap first. The rest get ids from ``next_id``.
    """
    pairs, overlaps = np.unique(found * next_id + previous, return_counts=True)
    ids, taken = np.full(found.max() + 1, -1), set()
    for pair in pairs[np.argsort(-overlaps, kind="stable")].tolist():
        community, old_id = divmod(pair, next_id)
        if ids[community] < 0 and old_id not in taken:
            ids[community] = old_id
            taken.add(old_id)
    ids[ids < 0] = next_id + np.arange((ids < 0).sum())
    return ids[found]
