"""The activities that students can attempt, and how their contents relate."""

from collections.abc import Callable, Mapping
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from semgraph._estimator import Estimator, atomic
from semgraph._ids import Roster, check_ids, find, id_keys
from semgraph._state import State
from semgraph.graph._knn_graph import SemanticKNNGraph
from semgraph.text._input import check_texts, holds_texts, join_columns
from semgraph.text._vectors import Vectors


@dataclass(eq=False, repr=False)
class Catalogue(State):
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
        return self.graph._index.vectors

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
        order, n_nodes = np.argsort(keys), graph._index.n_nodes
        old = self.links.copy()
        old.resize((old.shape[0], n_nodes))
        new = sparse.csr_array(graph._index.node_graph)[old.shape[0] :]
        return type(self)(
            np.concatenate([self.ids, ids[order]]),
            np.concatenate([self.keys, keys[order]]),
            np.concatenate([self.node, graph._index.node_of_row[len(self) :][order]]),
            sparse.vstack([old, new * (new > 0)], "csr"),
            graph,
        )

    def locate(self, ids: np.ndarray) -> tuple[Self, np.ndarray]:
        """A catalogue that has these ids, and their positions. Only one of ids alone can grow."""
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


@dataclass(eq=False, repr=False)
class PlainTable(State):
    """A Series or DataFrame as lists and arrays, which skops can store and any pandas read."""

    index: list[Any]
    index_name: Any
    names: list[Any]
    columns: list[Any]
    is_series: bool

    @classmethod
    def of(cls, table: pd.Series | pd.DataFrame) -> Self:
        frame = table.to_frame(table.name) if isinstance(table, pd.Series) else table
        columns = [
            column.to_numpy()
            if column.to_numpy().dtype.kind in "biuf"
            else column.astype(object).where(column.notna(), None).tolist()
            for _, column in frame.items()
        ]
        return cls(table.index.tolist(), table.index.name, list(frame), columns, table.ndim == 1)

    def to_pandas(self) -> pd.Series | pd.DataFrame:
        index = pd.Index(self.index, name=self.index_name)
        frame = pd.DataFrame(dict(enumerate(self.columns)), index).set_axis(self.names, axis=1)
        return frame.iloc[:, 0] if self.is_series else frame


class CatalogueEstimator(Estimator):
    """Base class for estimators that have ``activities`` and a ``graph`` to relate them."""

    _defaults: ClassVar[dict[str, Callable[[], BaseEstimator]]] = {"graph": SemanticKNNGraph}
    activities: Any
    graph: Any
    _catalogue: Catalogue

    @atomic
    def add_activities(self, activities: Any) -> Self:
        """Make more activities known to the fitted model, without training.

        The ``activities`` parameter stays as it is, so a later ``fit`` or ``clone`` lacks them.

        Parameters
        ----------
        activities : dict, Series or DataFrame
            Content by id, of the same kind as the parameter's.

        Returns
        -------
        self : object
            The model. Its predictions for earlier activities are unchanged.
        """
        check_is_fitted(self)
        self._catalogue = self._catalogue.extended(activities)
        return self

    def __getstate__(self) -> dict[str, Any]:
        state = dict(super().__getstate__())
        if isinstance(self.activities, pd.Series | pd.DataFrame):
            state["activities"] = PlainTable.of(self.activities)
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if isinstance(self.activities, PlainTable):
            self.activities = self.activities.to_pandas()

    def _new_catalogue(self) -> Catalogue:
        if self.graph is not None and not isinstance(self.graph, SemanticKNNGraph):
            raise TypeError(f"graph must be a SemanticKNNGraph or None; got {self.graph!r:.60}.")
        return Catalogue.build(self.activities, self._make("graph"))
