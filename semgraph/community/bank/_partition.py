"""The one call to Leiden or Louvain."""

import random
import sys
import threading
from typing import Any

import numpy as np
from joblib import Parallel, delayed

from semgraph.graph._edges import edge_list, to_igraph

_GENERATOR_LOCK = threading.Lock()


def partition(graph: Any, resolution: float, algorithm: str, seed: int) -> np.ndarray:
    """Communities of high modularity, numbered from the largest down.

    Modularity is defined for positive weights only, so other edges are left out.
    """
    edges, weights = edge_list(graph)
    positive = weights > 0
    if not positive.any():
        return np.arange(graph.shape[0])
    job = (graph.shape[0], edges[positive], weights[positive], resolution, algorithm, seed)
    with _GENERATOR_LOCK:
        if _has_default_generator():
            return number_by_size(_membership(*job))
    # igraph cannot hand a user's generator back once it is replaced, so it is left alone here.
    (membership,) = Parallel(2, backend="loky")([delayed(_membership)(*job)])
    return number_by_size(membership)


def number_by_size(groups: np.ndarray) -> np.ndarray:
    """Renumber groups 0, 1, … from the largest down."""
    _, groups, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    return np.argsort(np.argsort(-sizes, kind="stable"))[groups]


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


def _membership(
    n: int, edges: np.ndarray, weights: np.ndarray, resolution: float, algorithm: str, seed: int
) -> np.ndarray:
    """igraph has one generator per process. This borrows it, and leaves the default in place."""
    import igraph  # it imports matplotlib, which a model that is only loaded has no use for

    network = to_igraph(n, edges, weights)
    igraph.set_random_number_generator(random.Random(seed))
    try:
        if algorithm == "leiden":
            found = network.community_leiden("modularity", weights="weight", resolution=resolution)
        else:
            found = network.community_multilevel(weights="weight", resolution=resolution)
    finally:
        igraph.set_random_number_generator(random)
    return np.array(found.membership)


def _has_default_generator() -> bool:
    """Whether igraph draws from the module ``random``. It has no call that tells.

    It keeps a reference to its generator's ``gauss``, and none to ``lognormvariate``. A trial
    draw would tell too, but would advance the user's generator.
    """
    import igraph  # noqa: F401  (it takes up the default as it is imported)

    return sys.getrefcount(random.gauss) > sys.getrefcount(random.lognormvariate)
