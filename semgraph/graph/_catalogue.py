"""The activities that students can attempt, and how their contents relate."""

from collections.abc import Mapping
from copy import copy
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse

from semgraph._core.ids import Roster, check_ids, find, id_keys
from semgraph._core.state import State, immutable
from semgraph.graph._knn_graph import SemanticKNNGraph, index_of
from semgraph.text._input import check_texts, holds_texts, join_columns
from semgraph.text._vectors import Vectors


@immutable
class Catalogue:
    """Activities with the same content share a node; without content, each has its own.

    Activities are ordered by their keys, so the order they were given in changes nothing.
    ``links`` holds each node's positive similarities to its neighbours.
    """

    ids: np.ndarray
    keys: np.ndarray
    node: np.ndarray
    links: sparse.csr_array
    graph: SemanticKNNGraph | None

    @classmethod
    def build(cls, activities: Any, graph: SemanticKNNGraph) -> Self:
        """From content by id, or an empty catalogue of ids only if that is ``None``."""
        if not isinstance(graph, SemanticKNNGraph):
            raise TypeError(f"graph must be a SemanticKNNGraph or None; got {graph!r:.60}.")
        none = np.empty(0, np.int64)
        empty = cls(none, none.astype(np.uint64), none, sparse.csr_array((0, 0), dtype="f"), None)
        return empty if activities is None else replace(empty, graph=graph).extended(activities)

    def __len__(self) -> int:
        return len(self.keys)

    @property
    def vectors(self) -> Vectors:
        """One unit vector a node, of width zero if there is no content."""
        if self.graph is None:
            return np.empty((len(self), 0), np.float32)
        return index_of(self.graph).vectors

    @cached_property
    def roster(self) -> Roster:
        return Roster(self.ids, self.keys, "activity")

    def extended(self, activities: Any) -> Self:
        """With more activities. Earlier nodes keep their links, and so their predictions."""
        if self.graph is None:
            raise ValueError(
                "This model was fitted with activities=None. It accepts any new id as it is, "
                "and cannot use content; fit it with a catalogue for that."
            )
        ids, content = _read(activities)
        keys = id_keys(ids)
        repeated = pd.Index(keys).duplicated() | (find(keys, self.keys) >= 0)
        if repeated.any():
            raise ValueError(
                f"The activity {ids[repeated].tolist()[0]!r} is repeated or already known."
            )
        graph = copy(self.graph).partial_fit(content)
        order, index = np.argsort(keys), index_of(graph)
        old = self.links.copy()
        old.resize((old.shape[0], index.n_nodes))
        new = sparse.csr_array(index.node_graph)[old.shape[0] :]
        return type(self)(
            np.concatenate([self.ids, ids[order]]),
            np.concatenate([self.keys, keys[order]]),
            np.concatenate([self.node, index.node_of_row[len(self) :][order]]),
            sparse.vstack([old, new * (new > 0)], "csr"),
            graph,
        )

    def locate(self, ids: np.ndarray) -> tuple[Self, np.ndarray]:
        """A catalogue with these ids, and their places. One without content takes in any id."""
        new_ids, new_keys, positions = self.roster.admit(ids)
        if not len(new_ids):
            return self, positions
        if self.graph is not None:
            raise ValueError(
                f"The activity {ids[positions >= len(self)].tolist()[0]!r} is not in the catalogue "
                f"({len(new_ids)} such ids; the catalogue's look like {self.ids[:1].tolist()[0]!r}"
                "). Add it to activities, or call add_activities on a fitted model."
            )
        everyone = np.concatenate([self.ids, new_ids])
        keys = np.concatenate([self.keys, new_keys])
        links = sparse.csr_array((len(keys), len(keys)), dtype="f")
        return type(self)(everyone, keys, np.arange(len(keys)), links, None), positions

    def to_state(self) -> State:
        return {"ids": self.ids, "nodes": self.node, "links": self.links, "graph": self.graph}

    @classmethod
    def from_state(cls, state: State) -> Self:
        ids = state["ids"]
        return cls(ids, id_keys(ids), state["nodes"], state["links"], state["graph"])


def _has_id_column(table: pd.DataFrame) -> bool:
    """Named as one, or a lone column of distinct integers while the index is only row numbers."""
    if {"activity", "id"} & {str(name).strip().lower() for name in table}:
        return True
    integers = table.select_dtypes("integer")
    is_numbered = isinstance(table.index, pd.RangeIndex) and table.index.name is None
    is_mixed = is_numbered and integers.shape[1] < table.shape[1]
    return is_mixed and any(column.is_unique for _, column in integers.items())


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
        activities = join_columns(activities)
    return ids, check_texts(activities, "activities")
