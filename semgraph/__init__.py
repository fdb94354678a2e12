"""Semantic graphs of learning activities, as scikit-learn estimators."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from semgraph import datasets, evaluation
    from semgraph.community import ClusterClassifier, LeidenClassifier, LeidenClustering
    from semgraph.graph import SemanticKNNGraph
    from semgraph.persistence import load, save
    from semgraph.text import SentenceEmbedder

__version__ = "0.1.0"

__all__ = [
    "ClusterClassifier",
    "LeidenClassifier",
    "LeidenClustering",
    "SemanticKNNGraph",
    "SentenceEmbedder",
    "datasets",
    "evaluation",
    "load",
    "save",
]

# Names load on first use, so that each program imports only the libraries it needs.
_MODULES = {
    "community": ["ClusterClassifier", "LeidenClassifier", "LeidenClustering"],
    "datasets": [],
    "evaluation": [],
    "persistence": ["load", "save"],
    "graph": ["SemanticKNNGraph"],
    "text": ["SentenceEmbedder"],
}


def __getattr__(name: str) -> Any:
    for module, names in _MODULES.items():
        if name == module:
            return import_module(f"semgraph.{module}")
        if name in names:
            return getattr(import_module(f"semgraph.{module}"), name)
    raise AttributeError(f"module 'semgraph' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
