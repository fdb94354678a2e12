"""What a Leiden estimator has learnt."""

from functools import cached_property
from operator import attrgetter
from typing import Any, ClassVar, Self, cast

import numpy as np
import pandas as pd

from semgraph._core.arrays import row_blocks
from semgraph._core.state import Record, State, immutable
from semgraph.community.bank._bank import Bank
from semgraph.community.bank._smoothing import join
from semgraph.community.labels._label_model import LabelModel
from semgraph.community.labels._label_texts import LabelTexts
from semgraph.community.labels._reach import Reach
from semgraph.community.labels._row_labels import RowLabels
from semgraph.community.order._runs import Runs, find_runs
from semgraph.graph._subset import NodeSubset, in_shares
from semgraph.text._vectors import BLOCK_ROWS, Vectors


@immutable
class FittedBank(Record):
    """A bank, and for a classifier its ``labels`` and, once there are any, the ``model`` of them.

    The model was fitted on ``n_learnt`` labelled rows, and reads vectors that are smoothed at
    ``smoothing_weight``. It ``is_fresh`` until the bank grows. Labels that were given in only a
    part of the bank have a limited ``reach``.
    """

    VERSION: ClassVar[int] = 2

    bank: Bank
    labels: RowLabels | None = None
    label_texts: LabelTexts | None = None
    model: LabelModel | None = None
    smoothing_weight: float = 0.0
    n_learnt: int = 0
    is_fresh: bool = True
    reach: Reach | None = None

    reader = property(attrgetter("bank.reader"))
    communities = property(attrgetter("bank.communities"))
    community_of_row = property(attrgetter("bank.community_of_row"))

    @property
    def row_labels(self) -> RowLabels:
        """The labels of a classifier, which always has them."""
        return cast(RowLabels, self.labels)

    @cached_property
    def is_known(self) -> np.ndarray:
        """Which nodes have a labelled row."""
        index = self.bank.index
        return np.bincount(index.node_of_row, self.row_labels.is_labelled, index.n_nodes) > 0

    @cached_property
    def known(self) -> NodeSubset:
        """Those nodes, to search among."""
        nodes, communities = np.flatnonzero(self.is_known), self.communities
        return NodeSubset(self.bank.index, nodes, communities.of_node, communities.centroids)

    @cached_property
    def runs(self) -> Runs:
        """How the labels lie along the bank's rows."""
        return find_runs(self.bank.sections, self.row_labels)

    @cached_property
    def review_limits(self) -> dict[tuple[float, float], Any]:
        """What ``review`` has found at each of its settings, which takes a pass over the bank."""
        return {}

    def labelled(self) -> tuple[RowLabels, LabelModel]:
        """The labels and the model, for a call that cannot do without them."""
        if self.labels is None or self.model is None:
            raise ValueError(
                "This bank has no labels yet. Give the rows of next_to_label their labels with "
                "relabel, or fit with label_texts."
            )
        return self.labels, self.model

    def features(self, vectors: Vectors) -> Vectors:
        """Any unit vectors as the read-out sees them."""
        if self.bank.smoothing is None or not self.smoothing_weight:
            return vectors
        smoothed = self.bank.smoothing.of_queries(self.bank.index, vectors)
        return join(vectors, smoothed, self.smoothing_weight)

    def node_features(self, nodes: np.ndarray) -> Vectors:
        """`features` of some of the bank's own nodes, in increasing order, without a search."""
        index = self.bank.index
        vectors = index.vectors if len(nodes) == index.n_nodes else index.vectors[nodes]
        if self.bank.smoothing is None or not self.smoothing_weight:
            return vectors
        return join(vectors, self.bank.smoothing.of_nodes(index, nodes), self.smoothing_weight)

    def scores(self, vectors: Vectors) -> np.ndarray:
        return self._scores(vectors, self.features(vectors))

    def node_scores(self, nodes: np.ndarray) -> np.ndarray:
        return self._scores(self.bank.index.vectors[nodes], self.node_features(nodes))

    def _scores(self, vectors: Vectors, features: Vectors) -> np.ndarray:
        model = self.labelled()[1]
        if (local := model.local) is None:
            return model.readout.scores(features, self.communities)

        def corrected(rows: slice) -> np.ndarray:
            scores = model.readout.scores(features[rows], self.communities)
            return local.corrected(scores, vectors[rows], self.known)

        return in_shares(corrected, vectors.shape[0])

    def top_scores(self, vectors: Vectors) -> np.ndarray | None:
        if self.model is None:
            return None
        blocks = row_blocks(vectors.shape[0], BLOCK_ROWS)
        return np.concatenate([self.scores(vectors[rows]).max(axis=1) for rows in blocks])

    @classmethod
    def from_state(cls, state: State) -> Self:
        return super().from_state({"reach": None} | state)  # which version 1 lacks

    def table(self, rows: np.ndarray) -> pd.DataFrame:
        """The ``id``, ``label`` (for a classifier), ``community`` and ``text`` of some rows."""
        bank, communities = self.bank, self.communities
        return pd.DataFrame(
            {
                "id": bank.rows.ids[rows],
                **({} if self.labels is None else {"label": self.labels.cells(rows)}),
                "community": communities.ids[communities.of_node[bank.index.node_of_row[rows]]],
                "text": bank.rows.texts[rows],
            }
        )
