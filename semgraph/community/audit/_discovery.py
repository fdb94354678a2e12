"""Groups of new rows that form a topic which the bank lacks."""

import numpy as np
from scipy.stats import binom

from semgraph.community._fitted_bank import FittedBank
from semgraph.community.audit._novelty import measure_novelty, novelty_thresholds
from semgraph.community.bank._partition import partition
from semgraph.graph._edges import number_by_size, upper_triangle
from semgraph.graph._index import NeighborIndex

#: A group is a topic if chance gives so many novel rows less often than this, ...
_MAX_CHANCE = 0.001
#: ... and if at least this share of it is novel, since a large group passes that test easily.
_LEAST_NOVEL_SHARE = 0.2


def find_topics(
    fitted: FittedBank, new: NeighborIndex, alarm_rate: float, min_size: int, resolution: float
) -> np.ndarray:
    """A topic for each node of ``new``, from the largest down, or -1.

    Two new nodes are linked only if they would be mutual neighbours in the joint graph, so rows on
    known topics, whose neighbours are in the bank, stay apart. Novelty is then judged a group at a
    time, which finds rows that are too mild to be flagged alone.
    """
    index, model = fitted.bank.index, fitted.model
    to_bank = index.nearest_nodes(new.vectors, new.indices.shape[1]).similarities
    novelty = measure_novelty(to_bank, model, fitted.top_scores(new.vectors))
    threshold, _ = novelty_thresholds(index, model, alarm_rate)
    k = min(to_bank.shape[1], new.n_neighbors)
    joint = np.sort(np.hstack([to_bank, new.similarities]), axis=1)[:, -k]
    rows, others, similarities = new.lists.pairs()
    close = similarities >= np.maximum(joint[rows], joint[others])
    graph = upper_triangle(rows[close], others[close], similarities[close], new.n_nodes)
    groups = partition(graph, resolution, "leiden", fitted.bank.seed)
    sizes = np.bincount(groups)
    n_novel = np.bincount(groups, novelty > threshold)
    chance = binom.sf(n_novel - 1, sizes, alarm_rate)
    is_topic = (
        (sizes >= min_size) & (chance < _MAX_CHANCE) & (n_novel >= _LEAST_NOVEL_SHARE * sizes)
    )
    topics = np.full(new.n_nodes, -1)
    topics[is_topic[groups]] = number_by_size(groups[is_topic[groups]])
    return topics
