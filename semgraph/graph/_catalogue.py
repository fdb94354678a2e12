"""The activities that students can attempt, and how their contents relate."""

from collections.abc import Mapping
from copy import copy
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse

from semgraph._core.exceptions import warn
from semgraph._core.ids import Roster, check_ids, id_keys
from semgraph._core.state import State, immutable
from semgraph.graph._knn_graph import SemanticKNNGraph, index_of
from semgraph.text._input import check_texts, holds_texts, join_columns
from semgraph.text._vectors import Vectors, to_dense

_NOUNS = ("activity", "item", "question", "problem", "exercise")
_ID_NAMES = {"activity", "id", "qid"} | {
    f"{n}{end}" for n in _NOUNS for end in ("id", "_id", " id")
}


@immutable
class Catalogue:
    """Activities with the same content share a node; without content, each has its own.

    Activities are ordered by their keys, so the order they were given in changes nothing.
    ``links`` holds each node's positive similarities to its neighbours. The nodes of activities
    that were taken in before their content come after all the graph's.
    """

    roster: Roster
    node: np.ndarray
    links: sparse.csr_array
    graph: SemanticKNNGraph | None

    @classmethod
    def build(cls, activities: Any, graph: SemanticKNNGraph) -> Self:
        """From content by id, or an empty catalogue of ids only if that is ``None``."""
        if not isinstance(graph, SemanticKNNGraph):
            raise TypeError(f"graph must be a SemanticKNNGraph or None; got {graph!r:.60}.")
        none = np.empty(0, np.int64)
        empty = cls(Roster(none, "activity"), none, sparse.csr_array((0, 0), dtype="f"), None)
        return empty if activities is None else replace(empty, graph=graph).extended(activities)

    def __len__(self) -> int:
        return len(self.node)

    @property
    def vectors(self) -> Vectors:
        """One unit vector a node, of width zero if there is no content."""
        if self.graph is None:
            return np.empty((len(self), 0), np.float32)
        return index_of(self.graph).vectors

    def vectors_at(self, nodes: np.ndarray) -> np.ndarray:
        """These nodes' vectors, with zeros for those that have no content."""
        last = self.vectors.shape[0] - 1
        return to_dense(self.vectors[nodes.clip(max=last)]) * (nodes <= last)[:, None]

    @property
    def ids(self) -> np.ndarray:
        return self.roster.ids

    def suggest(self, excess: np.ndarray, trust: np.ndarray) -> np.ndarray:
        """The mean ``excess`` of the activities like each one, drawn towards zero."""

        def among_similar(values: np.ndarray) -> np.ndarray:
            by_node = np.bincount(self.node, values, self.links.shape[0])
            return (by_node + self.links.power(2) @ by_node)[self.node] - values

        return among_similar(trust * excess) / (among_similar(trust) + 1)

    def extended(self, activities: Any) -> Self:
        """With more activities. Earlier nodes keep their links, and so their predictions."""
        if self.graph is None:
            raise ValueError(
                "This model was fitted with activities=None. It accepts any new id as it is, "
                "and cannot use content; fit it with a catalogue for that."
            )
        ids, content = _read(activities)
        keys = id_keys(ids)
        places, n_linked = self.roster.find(ids), self.vectors.shape[0] if len(self) else 0
        has_content = np.append(self.node < n_linked, False)[places]
        if (repeated := pd.Index(keys).duplicated() | has_content).any():
            raise ValueError(
                f"The activity {ids[repeated].tolist()[0]!r} is repeated or already known."
            )
        graph = copy(self.graph).partial_fit(content)
        index, new = index_of(graph), np.flatnonzero(places < 0)
        new = new[np.argsort(keys[new])]
        places[new] = len(self) + np.arange(len(new))
        node = np.pad(np.where(self.node < n_linked, self.node, -1), (0, len(new)))
        node[places] = index.node_of_row[-len(ids) :]
        node[node < 0] = index.n_nodes + np.arange((node < 0).sum())
        added = sparse.csr_array(index.node_graph)[n_linked:]
        parts = [_resized(self.links, n_linked, index.n_nodes), added * (added > 0)]
        links = _resized(sparse.vstack(parts, "csr"), node.max() + 1, node.max() + 1)
        return type(self)(self.roster.extended(ids[new]), node, links, graph)

    def locate(self, ids: np.ndarray) -> tuple[Self, np.ndarray]:
        """A catalogue with these ids, and their places. One without content takes in any id."""
        catalogue, positions = self.take_in(ids)
        if self.graph is not None and catalogue is not self:
            raise ValueError(
                f"{self.describe_missing(catalogue)} Add it to activities, or call add_activities "
                "on a fitted model."
            )
        return catalogue, positions

    def take_in(self, ids: np.ndarray) -> tuple[Self, np.ndarray]:
        """Like `locate`, but an unknown id always gets a node of its own, with no links."""
        new_ids, positions = self.roster.admit(ids)
        if not len(new_ids):
            return self, positions
        n_nodes = self.links.shape[0] + len(new_ids)
        node = np.append(self.node, np.arange(self.links.shape[0], n_nodes))
        links = _resized(self.links, n_nodes, n_nodes)
        return type(self)(self.roster.extended(new_ids), node, links, self.graph), positions

    def describe_missing(self, grown: Self) -> str:
        """A sentence on the activities that ``grown`` has taken in."""
        missing = grown.ids[len(self) :].tolist()
        return (
            f"The activity {missing[0]!r} is not in the catalogue ({len(missing)} such ids; the "
            f"catalogue's look like {self.ids[:1].tolist()[0]!r})."
        )

    def to_state(self) -> State:
        return {"ids": self.ids, "nodes": self.node, "links": self.links, "graph": self.graph}

    @classmethod
    def from_state(cls, state: State) -> Self:
        return cls(Roster(state["ids"], "activity"), state["nodes"], state["links"], state["graph"])


def _resized(links: sparse.csr_array, n_rows: int, n_columns: int) -> sparse.csr_array:
    links = links.copy()
    links.resize((n_rows, n_columns))
    return links


def _has_id_column(table: pd.DataFrame) -> bool:
    """Whether a column is named as ids are. Its values cannot tell: answers are numbers too."""
    names = {str(name).strip().lower() for name in table}
    numbered = {str(name).strip().lower() for name in table.select_dtypes("integer")}
    return bool(names & _ID_NAMES or numbered & set(_NOUNS))


def _warn_of_unnamed_ids(table: pd.DataFrame) -> None:
    """Distinct whole numbers beside texts may be the ids, while the index is only row numbers."""
    if not isinstance(table.index, pd.RangeIndex) or table.index.name is not None:
        return
    for name, column in table.select_dtypes("integer").items():
        if column.is_unique and "answer" not in str(name).lower():
            warn(
                f"The row numbers of activities were taken as its ids. If the ids are in the "
                f"column {name!r}, pass activities.set_index({name!r})."
            )


def _read(activities: Any) -> tuple[np.ndarray, Any]:
    if isinstance(activities, Mapping):
        activities = pd.Series(list(activities.values()), list(activities), dtype=object)
    if not isinstance(activities, pd.Series | pd.DataFrame) or activities.empty:
        raise TypeError(
            "activities must be a dict, or a pandas Series or DataFrame, of content by id, such as "
            f"table.set_index('activity')['text'], and not empty; got {activities!r:.60}."
        )
    ids = check_ids(activities.index.to_numpy(), "The index of activities")
    if isinstance(activities, pd.Series) and isinstance(activities.iloc[0], list | np.ndarray):
        activities = pd.DataFrame(activities.tolist(), activities.index)
    if isinstance(activities, pd.DataFrame):
        if _has_id_column(activities):
            raise ValueError(
                "activities has a column of ids, which would be read as content. Make it the "
                "index, as in table.set_index('activity')."
            )
        if not holds_texts(activities):
            return ids, activities.set_axis(range(activities.shape[1]), axis=1)
        _warn_of_unnamed_ids(activities)
        if set(activities) != {"text", "options"}:
            activities = join_columns(activities)
    return ids, check_texts(activities, "activities")
