"""What the estimators share that summarise rows as communities."""

from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from semgraph.community._communities import Communities
from semgraph.text._vectors import TextOrVectorEstimator


class CommunityEstimator(TextOrVectorEstimator):
    """Base class for estimators whose fit ends in `Communities`."""

    _communities: Communities

    def transform(self, X: Any) -> np.ndarray:
        """Measure how similar rows are to each community.

        Parameters
        ----------
        X : texts, or {array-like, sparse matrix} of shape (n_samples, n_features)
            The rows.

        Returns
        -------
        similarities : ndarray of shape (n_samples, n_communities)
            Cosines to the centroids, in the order of ``community_ids_``.
        """
        return self._map_vectors(lambda block: self._communities.similarities(block), X)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Name the columns of :meth:`transform` ``community0`` and so on, by community id.

        Parameters
        ----------
        input_features : None
            Ignored.

        Returns
        -------
        names : ndarray of str
            One name a community.
        """
        check_is_fitted(self)
        return np.array([f"community{i}" for i in self.community_ids_], dtype=object)

    def _keep_communities(self, communities: Communities, node_of_row: np.ndarray) -> None:
        self._communities = communities
        self.communities_ = communities.id_of_node[node_of_row]
        self.community_ids_ = communities.ids
        self.n_communities_ = len(communities.ids)
        self.centroids_ = communities.centroids
