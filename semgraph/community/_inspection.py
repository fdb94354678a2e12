"""Reading a bank: why a row lands where it does, what is new, and what the bank holds."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from semgraph._core.arrays import row_blocks
from semgraph._core.parameters import check_count, check_number
from semgraph.community._bank import Bank, builds_own_graph
from semgraph.community._discovery import find_topics
from semgraph.community._keywords import distinctive_words
from semgraph.community._partition import number_by_size
from semgraph.graph._index import MIN_WIDTH, NeighborIndex
from semgraph.text._vectors import Vectors


class InspectableBank(Bank):
    """Adds to `Bank` the methods that read it. None of them changes it."""

    @available_if(builds_own_graph)
    def explain(self, X: Any, n_neighbors: int = 5) -> pd.DataFrame:
        """List the bank's rows that are most similar to each query.

        Parameters
        ----------
        X : texts, or {array-like, sparse matrix} of shape (n_queries, n_features)
            The queries.
        n_neighbors : int, default=5
            Neighbours a query.

        Returns
        -------
        neighbours : DataFrame
            ``query`` (a position in ``X``), ``rank`` (from 1), and the neighbour's ``id``,
            ``similarity``, ``label`` (classifiers only), ``community`` and ``text`` (missing
            if it was given as a vector).
        """
        check_count("n_neighbors", n_neighbors)
        queries, _ = self._read_vectors(X)
        found = self._index.nearest_rows(queries, n_neighbors)
        query, rank = np.indices(found.indices.shape).reshape(2, -1)
        table = self._table(found.indices.ravel())
        table.insert(0, "query", query)
        table.insert(1, "rank", rank + 1)
        table.insert(3, "similarity", found.similarities.ravel())
        return table

    @available_if(builds_own_graph)
    def novelty_score(self, X: Any) -> np.ndarray:
        """Score how unlike the bank each row is.

        The score is one minus the mean similarity to the three nearest distinct rows. A
        classifier with the kernel read-out adds up to 0.25 where no label's score responds.

        Parameters
        ----------
        X : texts, or {array-like, sparse matrix} of shape (n_samples, n_features)
            The rows.

        Returns
        -------
        novelty : ndarray of shape (n_samples,)
            Higher for rows less like anything seen.
        """
        queries, _ = self._read_vectors(X)
        return self._novelty(queries, self._index.nearest_nodes(queries, MIN_WIDTH).similarities)

    @available_if(builds_own_graph)
    def discover(
        self, X: Any, *, min_size: int = 5, resolution: float = 1.0, false_alarm_rate: float = 0.05
    ) -> np.ndarray:
        """Find groups of rows that form a topic which the bank lacks.

        The bank and its communities stay as they are. Name the topics you want to keep, and
        add their rows with :meth:`partial_fit`.

        Parameters
        ----------
        X : texts, or {array-like, sparse matrix} of shape (n_samples, n_features)
            New rows, on known topics or not.
        min_size : int, default=5
            The fewest distinct rows that make a topic.
        resolution : float, default=1.0
            Higher values give more and smaller topics.
        false_alarm_rate : float, default=0.05
            The share of rows on known topics that count as novel by chance. A topic needs
            clearly more novel rows than that.

        Returns
        -------
        topics : ndarray of shape (n_samples,)
            Topics numbered from the largest down, and -1 for rows in none.
        """
        check_count("min_size", min_size)
        check_number("resolution", resolution)
        queries, _ = self._read_vectors(X)
        threshold = self._novelty_threshold(false_alarm_rate)
        new = NeighborIndex.build(queries, self._index.n_neighbors, self.search)
        to_bank = self._index.nearest_nodes(new.vectors, new.indices.shape[1]).similarities
        is_novel = self._novelty(new.vectors, to_bank) > threshold
        topics = find_topics(
            new, to_bank, is_novel, false_alarm_rate, min_size, resolution, self._seed
        )
        return topics[new.node_of_row]

    def describe(self, n_words: int = 5, n_examples: int = 3) -> pd.DataFrame:
        """Summarise each community.

        Parameters
        ----------
        n_words : int, default=5
            Distinctive words a community. English stop words are left out.
        n_examples : int, default=3
            Central rows a community.

        Returns
        -------
        communities : DataFrame
            One row a community, largest first: ``community``, ``size``, for classifiers the
            commonest ``label`` and the ``label_mix`` (a dict of shares), then lists of
            ``words``, ``central_ids`` and ``central_texts``. Words and texts need a bank that
            was given texts.
        """
        check_is_fitted(self)
        check_count("n_words", n_words)
        check_count("n_examples", n_examples)
        groups = self._communities.of_node[self._index.node_of_row]
        central = self._central_rows(n_examples)
        texts = self._rows.texts
        table = pd.DataFrame(
            {
                "community": self.community_ids_,
                "size": np.bincount(groups),
                **self._describe_labels(groups),
                "words": distinctive_words(texts.tolist(), groups, n_words),
                "central_ids": [self._rows.ids[rows].tolist() for rows in central],
                "central_texts": [[text for text in texts[rows] if text] for rows in central],
            }
        )
        return table.sort_values("size", ascending=False, kind="stable", ignore_index=True)

    @available_if(builds_own_graph)
    def near_duplicates(self, min_similarity: float = 0.95) -> pd.DataFrame:
        """Group the bank's rows that say nearly the same.

        Parameters
        ----------
        min_similarity : float, default=0.95
            Rows this similar share a group, and so do chains of such rows.

        Returns
        -------
        duplicates : DataFrame
            The rows that have a near-duplicate, largest ``group`` first, with their ``id``,
            ``label`` (classifiers only), ``community`` and ``text``.
        """
        check_is_fitted(self)
        check_number("min_similarity", min_similarity, 0, 1, closed=True)
        nodes, others, similarities = self._index.lists.pairs()
        close, n = similarities >= min_similarity, self._index.n_nodes
        links = sparse.csr_array((np.ones(close.sum()), (nodes[close], others[close])), (n, n))
        _, components = connected_components(links, directed=False)
        groups = number_by_size(components[self._index.node_of_row])
        rows = np.argsort(groups, kind="stable")
        rows = rows[np.bincount(groups)[groups[rows]] > 1]
        table = self._table(rows)
        table.insert(0, "group", groups[rows])
        return table

    def _table(self, rows: np.ndarray) -> pd.DataFrame:
        """What the bank knows of some of its rows."""
        return pd.DataFrame(
            {
                "id": self._rows.ids[rows],
                "community": self.communities_[rows],
                "text": self._rows.texts[rows],
            }
        )

    def _describe_labels(self, groups: np.ndarray) -> dict[str, Any]:
        return {}

    def _central_rows(self, n_examples: int) -> list[np.ndarray]:
        """For each community, one row of each of the nodes nearest its centroid."""
        nodes = self._index.vectors
        of_node = self._communities.of_node
        closeness = np.concatenate(
            [
                (nodes[block] * self.centroids_[of_node[block]]).sum(axis=1)
                for block in row_blocks(len(of_node))
            ]
        )
        _, first_row = np.unique(self._index.node_of_row, return_index=True)
        ranked = first_row[np.lexsort([-closeness, of_node])]
        return [rows[:n_examples] for rows in np.split(ranked, np.bincount(of_node).cumsum()[:-1])]

    def _novelty(self, vectors: Vectors, similarities: np.ndarray) -> np.ndarray:
        return remoteness(similarities)

    def _held_out_novelty(self) -> np.ndarray:
        """The novelty that the bank's own nodes would have if each were new."""
        return remoteness(self._index.similarities)

    def _novelty_threshold(self, false_alarm_rate: float) -> float:
        check_number("false_alarm_rate", false_alarm_rate, 0, 1)
        if self._index.n_nodes == 1:  # nothing to compare with: only a copy is familiar
            return 0.25
        # Weibull's positions give the stated rate on new rows, even from a small bank.
        return float(np.quantile(self._held_out_novelty(), 1 - false_alarm_rate, method="weibull"))


def remoteness(similarities: np.ndarray) -> np.ndarray:
    """One minus the mean of the first three similarities, or of as many as there are."""
    nearest = similarities[:, :3]
    filled = np.isfinite(nearest)
    return 1 - nearest.sum(axis=1, where=filled, dtype=np.float64) / filled.sum(axis=1).clip(min=1)
