"""A bank: rows, their graph and its communities, and how those change."""

from dataclasses import fields, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import clone
from sklearn.utils import check_array, check_random_state

from semgraph._core.parameters import check_count, check_number, check_option
from semgraph._core.state import Record, State, immutable
from semgraph.community.audit._coverage import Coverage
from semgraph.community.bank._communities import Communities
from semgraph.community.bank._newcomers import new_communities
from semgraph.community.bank._partition import inherit_ids, partition
from semgraph.community.bank._precomputed import GivenGraph
from semgraph.community.bank._rows import BankRows
from semgraph.community.bank._smoothing import Smoothing
from semgraph.community.order._sections import Sections
from semgraph.graph._growth import extend
from semgraph.graph._index import NeighborIndex
from semgraph.text._input import holds_texts
from semgraph.text._reader import Input, VectorReader

#: Work on the whole bank is redone when it has grown by this factor, so the total cost of a
#: stream is a few times that of one fit.
REFRESH_GROWTH = 1.5
#: A resolution of √nodes over this gives communities of some dozens of rows, or about one topic.
_NODES_DIVISOR = 5
#: Outside these bounds, an automatic resolution merges whole subjects or only costs time.
_RESOLUTION_BOUNDS = (1, 32)


@immutable
class BankSettings:
    """The parameters that say how a bank is linked and partitioned.

    ``n_labels`` is set where an automatic resolution should give a few communities per label.
    """

    n_neighbors: int
    resolution: float | str
    algorithm: str
    affinity: str
    refresh: bool
    min_similarity: float
    search: str
    n_labels: int | None = None

    @classmethod
    def of(cls, estimator: Any) -> Self:
        """Check an estimator's parameters, and take them."""
        check_count("n_neighbors", estimator.n_neighbors)
        if not (isinstance(estimator.resolution, str) and estimator.resolution == "auto"):
            check_number("resolution", estimator.resolution)
        check_option("algorithm", estimator.algorithm, ["leiden", "louvain"])
        check_option("affinity", estimator.affinity, ["cosine", "precomputed"])
        check_option("refresh", estimator.refresh, [True, False])
        check_number("min_similarity", estimator.min_similarity, -1, 1, closed=True)
        check_option("search", estimator.search, ["auto", "exact"])
        names = [field.name for field in fields(cls) if field.name != "n_labels"]
        return cls(**{name: getattr(estimator, name) for name in names})

    def resolution_for(self, n_nodes: int) -> float:
        if self.resolution != "auto":
            return float(self.resolution)
        fine = n_nodes**0.5 / _NODES_DIVISOR
        automatic = fine if self.n_labels is None else (self.n_labels - 2) / 2
        return float(np.clip(automatic, *_RESOLUTION_BOUNDS))


def _read_index(state: State) -> GivenGraph | NeighborIndex:
    return (GivenGraph if "graph" in state else NeighborIndex).from_state(state)


@immutable
class Bank(Record):
    """``index`` is a `NeighborIndex`, or a `GivenGraph`, which can neither grow nor be searched.

    ``n_partitioned`` is the number of nodes when the bank was last refreshed. A bank with few
    labels also has its ``smoothing``, which does not depend on them.
    """

    KEYS: ClassVar = {"reader": "input"}
    PARTS: ClassVar = {"index": _read_index}

    reader: VectorReader
    rows: BankRows
    index: Any
    communities: Communities
    resolution: float
    seed: int
    n_partitioned: int
    smoothing: Smoothing | None = None

    @cached_property
    def coverage(self) -> Coverage:
        """Kept here so that rounds of labelling share it."""
        return Coverage.of(self.index, self.smoothing, np.arange(self.index.n_nodes))

    @cached_property
    def sections(self) -> Sections:
        return Sections.of(self.index.vectors, self.index.node_of_row)

    @property
    def community_of_row(self) -> np.ndarray:
        return self.communities.id_of_node[self.index.node_of_row]

    @property
    def is_outgrown(self) -> bool:
        return self.index.n_nodes >= REFRESH_GROWTH * self.n_partitioned


def build_bank(
    X: Any, y: Any, ids: Any, embedder: Any, settings: BankSettings, random_state: Any
) -> Bank:
    """Embed the rows of a new bank, find their neighbours, and partition that graph."""
    is_given = settings.affinity == "precomputed"
    if is_given and holds_texts(X):
        raise ValueError("With affinity='precomputed', X must be a graph, not texts.")
    reader, (vectors, questions) = VectorReader.fit(X, y, embedder)
    rows = BankRows.empty().extended(vectors.shape[0], ids, questions)
    if is_given:
        reader = replace(reader, is_sparse=True)
        index: Any = GivenGraph.read(check_array(X, accept_sparse="csr"))
    else:
        index = NeighborIndex.build(vectors, settings.n_neighbors, settings.search, overwrite=True)
    del vectors  # which a bank with many copies does not keep
    seed = int(check_random_state(random_state).randint(2**31))
    resolution = settings.resolution_for(index.n_nodes)
    found = partition(index.node_edges, resolution, settings.algorithm, seed)
    communities = Communities.summarise(index.vectors, np.bincount(index.node_of_row), found)
    return Bank(reader, rows, index, communities, resolution, seed, index.n_nodes)


def add_rows(bank: Bank, new: Input, ids: Any, settings: BankSettings) -> Bank:
    """With more rows, which form new communities or join the commonest among their neighbours."""
    before, communities = bank.index, bank.communities
    rows = bank.rows.extended(new.vectors.shape[0], ids, new.questions)
    index, earlier = extend(before, new.vectors)
    voters = earlier.first(before.n_neighbors)
    joined = communities.place(index.vectors[before.n_nodes :], voters, settings.min_similarity)
    grown = replace(bank, rows=rows, index=index)
    if settings.refresh and not grown.is_outgrown:  # an outgrown bank is partitioned anew anyway
        own = new_communities(index, communities.of_node, bank.resolution, bank.seed)
        joined = np.where(own < 0, joined, len(communities.ids) + own)
    return replace(
        grown,
        communities=communities.extended(joined, new.vectors, index.node_of_row[before.n_rows :]),
        smoothing=bank.smoothing and bank.smoothing.extended(index),
    )


def refresh(bank: Bank, settings: BankSettings, y: Any = None) -> Bank:
    """A bank that has grown, partitioned again if the settings allow it."""
    if not settings.refresh:
        return replace(bank, n_partitioned=bank.index.n_nodes, smoothing=None)
    if _embedder_follows(bank.reader, bank.rows):
        return keep_rows(bank, np.ones(bank.index.n_rows, bool), settings, y)
    return _repartition(bank, bank.communities.id_of_node, settings)


def keep_rows(bank: Bank, kept: np.ndarray, settings: BankSettings, y: Any = None) -> Bank:
    """Rebuilt from the ``kept`` rows, whose labels are ``y``. Nothing remembers the others."""
    reader, rows = bank.reader, bank.rows.only(kept)
    if _embedder_follows(reader, rows):
        reader, (vectors, _) = VectorReader.fit_questions(rows.questions, y, clone(reader.embedder))
    else:
        vectors = bank.index.vectors[bank.index.node_of_row[kept]]
    index = NeighborIndex.build(vectors, settings.n_neighbors, settings.search, overwrite=True)
    previous = np.empty(index.n_nodes, np.int64)
    previous[index.node_of_row] = bank.community_of_row[kept]
    return _repartition(replace(bank, reader=reader, rows=rows, index=index), previous, settings)


def _repartition(bank: Bank, previous: np.ndarray, settings: BankSettings) -> Bank:
    """With communities that take over the ``previous`` ids of the nodes."""
    index, next_id = bank.index, bank.communities.next_id
    resolution, ids = bank.resolution, previous
    if settings.refresh:
        resolution = settings.resolution_for(index.n_nodes)
        found = partition(index.node_edges, resolution, settings.algorithm, bank.seed)
        ids = inherit_ids(found, previous, next_id)
    communities = Communities.summarise(index.vectors, np.bincount(index.node_of_row), ids, next_id)
    return Bank(bank.reader, bank.rows, index, communities, resolution, bank.seed, index.n_nodes)


def _embedder_follows(reader: VectorReader, rows: BankRows) -> bool:
    """An embedder such as TF-IDF learns from the texts, so it is fitted again as they change."""
    return reader.learns_from_texts and all(rows.texts)
