"""Groups of rows that say nearly the same, and how they differ."""

import re

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from semgraph.graph._edges import number_by_size
from semgraph.graph._index import NeighborIndex
from semgraph.text._markup import plain_text

_NUMBER = re.compile(r"[\d²³¹⁰⁴-⁹₀-₉¼-¾⅐-⅞]+(?:[.,]\d+)*")


def find_duplicates(
    index: NeighborIndex, texts: np.ndarray, min_similarity: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The rows that have a near-duplicate, their groups, their similarities to it, and their kinds.

    A group is a chain of similar rows, and the largest is first. A vector's text is ``None``.
    """
    nodes, others, similarities = index.lists.pairs()
    close, n = similarities >= min_similarity, index.n_nodes
    nodes, others, similarities = nodes[close], others[close], similarities[close].clip(max=1)
    links = sparse.csr_array((np.ones(len(nodes)), (nodes, others)), (n, n))
    groups = number_by_size(connected_components(links, directed=False)[1][index.node_of_row])
    rows = np.argsort(groups, kind="stable")
    rows = rows[np.bincount(groups)[groups[rows]] > 1]
    is_repeated, own = np.bincount(index.node_of_row) > 1, index.node_of_row[rows]
    nearest = is_repeated.astype(np.float32)
    np.maximum.at(nearest, np.concatenate([nodes, others]), np.tile(similarities, 2))
    return rows, groups[rows], nearest[own], _kinds(groups[rows], texts[rows], is_repeated[own])


def _kinds(groups: np.ndarray, texts: np.ndarray, is_repeated: np.ndarray) -> np.ndarray:
    """How each row relates to the one most like it in its group. Markup and spacing are ignored."""
    plain = [" ".join(plain_text(text).split()) if text else None for text in texts]
    masked = [text and _NUMBER.sub("0", text) for text in plain]
    is_vector = np.array([text is None for text in plain], bool)

    def recurs(values: list[str | None]) -> np.ndarray:
        pairs = pd.DataFrame({"group": groups, "value": pd.Series(values, dtype=object)})
        return pairs.duplicated(keep=False).to_numpy() & ~is_vector

    return np.select(
        [recurs(plain), recurs(masked), is_vector & is_repeated],
        ["same text", "same but for numbers", "same vector"],
        "similar",
    )
