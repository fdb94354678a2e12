"""Vectors to a graph of nearest neighbours."""

from semgraph.graph._knn_graph import SemanticKNNGraph

__all__ = ["SemanticKNNGraph"]
