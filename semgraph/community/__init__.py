"""Communities of the semantic graph, and classifiers built on them."""

from semgraph.community._cluster_classifier import ClusterClassifier
from semgraph.community._leiden_classifier import LeidenClassifier
from semgraph.community._leiden_clustering import LeidenClustering

__all__ = ["ClusterClassifier", "LeidenClassifier", "LeidenClustering"]
