"""A bounded set of points that stands for a large labelled bank."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import sparse

from semgraph._core.arrays import row_blocks
from semgraph.community.labels._examples import Examples, commonest_labels
from semgraph.graph._neighbors import cosines
from semgraph.text._vectors import Vectors, stack, unit_rows

#: An automatic budget is never smaller than this.
_LEAST_BUDGET = 1200
#: A fit costs examples × prototypes², which an automatic budget keeps to about a second.
_MOST_WORK = 6e10


def choose_prototypes(
    examples: Examples, budget: int | str, unseen: Sequence[int] | np.ndarray = ()
) -> Vectors:
    """Centroids of the communities split by label, then the examples that those fit worst.

    Every label gets a prototype, even past the ``budget``. An automatic budget has room for the
    centroids and for each example that they get wrong, so tangled labels get more. The
    ``unseen`` examples count only for labels that have no others.
    """
    is_seen = ~np.isin(np.arange(len(examples)), unseen)
    is_seen |= examples.counts @ (is_seen @ examples.counts == 0) > 0
    examples = replace(examples, counts=sparse.diags_array(1.0 * is_seen) @ examples.counts)
    is_auto = budget == "auto"
    most = max(_LEAST_BUDGET, int((_MOST_WORK / len(examples)) ** 0.5)) if is_auto else int(budget)
    centroids, labels = label_centroids(examples, most)
    n_spare = most - len(labels)
    if n_spare <= 0:
        return centroids
    margins = _margins(examples.vectors, commonest_labels(examples.counts), centroids, labels)
    margins[~is_seen] = np.inf
    if is_auto:
        n_spare = min(n_spare, max(_LEAST_BUDGET - len(labels), int((margins < 0).sum())))
    hardest = np.argsort(margins, kind="stable")[:n_spare]
    return stack([centroids, examples.vectors[hardest[np.isfinite(margins[hardest])]]])


def label_centroids(examples: Examples, budget: int) -> tuple[Vectors, np.ndarray]:
    """The centroids and labels of the largest parts that share a community and a label."""
    entries = examples.counts.tocoo()
    _, first, part = np.unique(
        examples.community[entries.row] * entries.shape[1] + entries.col,
        return_index=True,
        return_inverse=True,
    )
    # Ties go to the earlier node, so the result does not depend on the communities' numbers.
    by_size = np.lexsort([first, -np.bincount(part, entries.data)])
    labels = entries.col[first]
    _, leaders = np.unique(labels[by_size], return_index=True)
    kept = np.concatenate([by_size[leaders], np.delete(by_size, leaders)])
    kept = kept[: max(budget, len(leaders))]
    shape = (len(first), len(examples))
    members = sparse.csr_array((entries.data.astype(np.float32), (part, entries.row)), shape)
    return unit_rows(members[kept] @ examples.vectors), labels[kept]


def _margins(
    nodes: Vectors, node_labels: np.ndarray, centroids: Vectors, labels: np.ndarray
) -> np.ndarray:
    """How much nearer each node is to its own label's centroids than to any other's."""
    margins = np.empty(len(node_labels))
    for rows in row_blocks(len(node_labels)):
        block = cosines(nodes[rows], centroids)
        is_own = node_labels[rows, None] == labels
        own = np.where(is_own, block, -1).max(axis=1)
        np.putmask(block, is_own, -1)
        # A node alone in its part is a prototype already.
        margins[rows] = np.where(own > 1 - 1e-5, np.inf, own - block.max(axis=1))
    return margins
