"""Whether a bank's newest nodes form communities of their own."""

import numpy as np
from scipy import sparse

from semgraph.graph._edges import to_igraph
from semgraph.graph._index import NeighborIndex

#: Fewer new nodes than this are not told from noise, and join their neighbours' communities.
SMALLEST_COMMUNITY = 5


def new_communities(
    index: NeighborIndex, earlier: np.ndarray, resolution: float, seed: int
) -> np.ndarray:
    """For each node after those whose communities are ``earlier``, a new community's number or -1.

    Leiden runs with the earlier memberships fixed. Each earlier community is then one vertex,
    whose loop holds its inner weight, so the search is over the new nodes alone.
    """
    n_new, n_fixed = index.n_nodes - len(earlier), earlier.max() + 1
    if n_new < SMALLEST_COMMUNITY:
        return np.full(n_new, -1)
    import leidenalg

    vertex = np.concatenate([earlier, n_fixed + np.arange(n_new)])
    nodes, others, similarities = index.lists.first(index.n_neighbors).pairs()
    ends = np.minimum(vertex[nodes], vertex[others]), np.maximum(vertex[nodes], vertex[others])
    links = sparse.csr_array((similarities.clip(min=0), ends), (n_fixed + n_new,) * 2).tocoo()
    partition = leidenalg.RBConfigurationVertexPartition(
        to_igraph(n_fixed + n_new, np.column_stack(links.coords), links.data),
        weights="weight",
        resolution_parameter=resolution,
    )
    optimiser = leidenalg.Optimiser()
    optimiser.set_rng_seed(seed)
    optimiser.optimise_partition(partition, is_membership_fixed=[True] * n_fixed + [False] * n_new)
    fixed, found = np.split(np.array(partition.membership), [n_fixed])
    is_own = ~np.isin(found, fixed) & (np.bincount(found)[found] >= SMALLEST_COMMUNITY)
    numbers = np.full(n_new, -1)
    numbers[is_own] = np.unique(found[is_own], return_inverse=True)[1]
    return numbers
