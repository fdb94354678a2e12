"""Groups of rows that say nearly the same, and how they differ.

The graph proposes pairs, and their wording decides.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from semgraph.graph._edges import number_by_size
from semgraph.graph._index import MIN_WIDTH, NeighborIndex
from semgraph.graph._knn_graph import SemanticKNNGraph, index_of
from semgraph.text._input import Questions, check_questions
from semgraph.text._vectors import Vectors
from semgraph.text._wording import (
    Wording,
    ask_the_same,
    differ_by_a_letter,
    share_more_than_a_stem,
    swap_one_term,
)

#: Rows this similar are near-duplicates whatever their words.
_NEARLY_EQUAL = 0.95
#: A typing error in a short question can bring its copy down to this.
_LEAST_SIMILAR = 0.4
#: A rewording is at least this similar, and its distance is at most this share of that to the
#: fifth neighbour. Both were chosen on model-written rewordings of OpenStax's training questions.
_REWORDED, _DISTANCE_SHARE = 0.75, 0.45
#: Stems that differ in one term are rewordings only from here up. Below, the term is no synonym.
_SYNONYMOUS = 0.88

WordingOf = Callable[[int], Wording]


class Duplicates(NamedTuple):
    """The ``rows`` that have a near-duplicate, with the largest of their ``groups`` first.

    A row's original is the first row that has its text, give or take a letter.
    """

    rows: np.ndarray
    groups: np.ndarray
    similarities: np.ndarray
    kinds: np.ndarray
    originals: np.ndarray


def find_duplicates(
    index: NeighborIndex,
    questions: Questions,
    min_similarity: float | str,
    embed: Callable[[list[str]], Vectors],
) -> Duplicates:
    """A group is a chain of near-duplicates. A row that came as a vector has an empty stem."""

    @cache
    def wording(row: int) -> Wording:
        return Wording.of(questions.stems[row], questions.options[row])

    has_text, is_auto = np.array(list(map(bool, questions.stems))), min_similarity == "auto"
    least = _NEARLY_EQUAL if is_auto else float(min_similarity)
    floor = _LEAST_SIMILAR if is_auto and has_text.any() else least
    pairs = pd.concat([_equal_vectors(index, wording), _neighbors(index, floor)], ignore_index=True)
    is_written = has_text[pairs["row"]] & has_text[pairs["other"]]
    pairs["is_copy"] = is_written & _test(_is_copy, pairs, wording)
    pairs = pairs[pairs["is_copy"] | (pairs["similarity"] >= (_REWORDED if is_auto else least))]
    is_written = is_written[pairs.index]
    pairs = pairs[~is_written | _test(share_more_than_a_stem, pairs, wording)]
    is_close = pairs["similarity"] >= least
    if is_auto:
        doubtful = pairs[has_text[pairs["row"]] & has_text[pairs["other"]] & ~pairs["is_copy"]]
        is_close |= pairs["is_copy"]
        is_close[doubtful.index] = _are_reworded(doubtful, wording, embed)
    return _group(index, pairs[is_close], wording)


def first_alike(X: Any, embedder: Any) -> np.ndarray:
    """For each question, the first row of its group of near-duplicates, which may be its own."""
    graph = SemanticKNNGraph(embedder=embedder).fit(X)
    index, reader = index_of(graph), graph._fitted.reader
    found = find_duplicates(
        index, check_questions(X), "auto", lambda stems: reader.read(stems, graph).vectors
    )
    firsts = np.arange(index.n_rows)
    firsts[found.rows] = pd.Series(found.rows).groupby(found.groups).transform("min")
    return firsts


def _neighbors(index: NeighborIndex, least: float) -> pd.DataFrame:
    """Pairs of rows, one from each of two nodes, and the similarity that is ``usual`` there."""
    nodes, others, similarities = index.lists.pairs()
    around = index.similarities[:, MIN_WIDTH - 1].clip(min=0)
    rows = index.first_row_of_node
    pairs = pd.DataFrame(
        {
            "row": np.minimum(rows[nodes], rows[others]),
            "other": np.maximum(rows[nodes], rows[others]),
            "similarity": similarities.clip(max=1),
            "usual": np.minimum(around[nodes], around[others]),
        }
    )
    return pairs[similarities >= least].drop_duplicates(["row", "other"])


def _equal_vectors(index: NeighborIndex, wording: WordingOf) -> pd.DataFrame:
    """Pairs of rows within a node. An embedder may miss their options, so those must be equal."""
    nodes = index.node_of_row
    rows = np.flatnonzero(np.bincount(nodes)[nodes] > 1)
    keys = [(nodes[row], wording(row).options, wording(row).media) for row in rows.tolist()]
    first = pd.Series(rows).groupby(pd.Series(keys, dtype=object)).transform("first").to_numpy()
    one = np.float32(1)
    return pd.DataFrame({"row": first, "other": rows, "similarity": one, "usual": one})[
        first < rows
    ]


def _test(
    test: Callable[[Wording, Wording], bool], pairs: pd.DataFrame, wording: WordingOf
) -> np.ndarray:
    rows, others = (map(wording, pairs[end].tolist()) for end in ("row", "other"))
    return np.fromiter(map(test, rows, others), bool, len(pairs))


def _is_copy(one: Wording, other: Wording) -> bool:
    return one.parts == other.parts or differ_by_a_letter(one, other)


def _are_reworded(
    pairs: pd.DataFrame, wording: WordingOf, embed: Callable[[list[str]], Vectors]
) -> np.ndarray:
    """Whether the stems are nearly equal, or ask the same and stand out from their surroundings."""
    similarities = pairs["similarity"].to_numpy(copy=True)
    # Options that two questions share make any stems look alike, so those are compared alone.
    if (has_options := _test(lambda one, _: bool(one.options), pairs, wording)).any():
        rows, places = np.unique(pairs[["row", "other"]][has_options], return_inverse=True)
        stems = embed([wording(row).stem for row in rows.tolist()])
        first, second = places.reshape(-1, 2).T
        similarities[has_options] = (stems[first] * stems[second]).sum(axis=1)
    least = np.maximum(_REWORDED, 1 - _DISTANCE_SHARE * (1 - pairs["usual"].to_numpy()))
    are_reworded = similarities >= _NEARLY_EQUAL
    for place in np.flatnonzero(~are_reworded & (similarities >= least)):
        both = [wording(pairs[end].iat[place]).stem for end in ("row", "other")]
        is_other_term = similarities[place] < _SYNONYMOUS and swap_one_term(*both)
        are_reworded[place] = ask_the_same(*both) and not is_other_term
    return are_reworded


def _group(index: NeighborIndex, pairs: pd.DataFrame, wording: WordingOf) -> Duplicates:
    groups = number_by_size(_components(pairs, index.n_rows))
    rows = np.argsort(groups, kind="stable")
    rows = rows[np.bincount(groups)[groups[rows]] > 1]
    nearest = np.zeros(index.n_rows, np.float32)
    for end in ("row", "other"):
        np.maximum.at(nearest, pairs[end], pairs["similarity"].to_numpy())
    copies = _components(pairs[pairs["is_copy"]], index.n_rows)
    originals = np.unique(copies, return_index=True)[1][copies[rows]]
    wordings = list(map(wording, rows.tolist()))
    kinds = _kinds(groups[rows], wordings, originals, index.node_of_row[rows])
    return Duplicates(rows, groups[rows], nearest[rows], kinds, originals)


def _components(pairs: pd.DataFrame, n_rows: int) -> np.ndarray:
    links = sparse.csr_array((np.ones(len(pairs)), (pairs["row"], pairs["other"])), (n_rows,) * 2)
    return connected_components(links, directed=False)[1]


def _kinds(
    groups: np.ndarray, wordings: list[Wording], originals: np.ndarray, nodes: np.ndarray
) -> np.ndarray:
    """How each row relates to the one most like it in its group."""
    has_text = np.array([bool(wording.stem) for wording in wordings], bool)

    def recurs(values: object) -> np.ndarray:
        pairs = pd.DataFrame({"group": groups, "value": pd.Series(values, dtype=object)})
        return pairs.duplicated(keep=False).to_numpy()

    kinds = {
        "same text": has_text & recurs([wording.parts for wording in wordings]),
        "same but for a letter": recurs(originals),
        "same but for numbers": has_text & recurs([wording.masked.parts for wording in wordings]),
        "same vector": ~has_text & recurs(nodes),
    }
    return np.select(list(kinds.values()), list(kinds), "similar")
