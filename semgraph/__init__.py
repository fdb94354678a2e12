"""Semantic graphs of learning activities, as scikit-learn estimators."""

from typing import TYPE_CHECKING

from semgraph._lazy import lazy_names

if TYPE_CHECKING:
    from semgraph import datasets, evaluation
    from semgraph import plot as plot  # not in __all__, since it needs an extra
    from semgraph.community import ClusterClassifier, LeidenClassifier, LeidenClustering
    from semgraph.graph import SemanticKNNGraph
    from semgraph.persistence import load, save
    from semgraph.sequence import (
        HistoryFeatures,
        PerTargetRegressor,
        SequenceRegressor,
        STGNNRegressor,
        make_histories,
    )
    from semgraph.signed import RaschClassifier, SheafletSignedClassifier, SignedGNNClassifier
    from semgraph.text import KeywordEmbedder, SentenceEmbedder

__version__ = "0.2.0"

__all__ = [
    "ClusterClassifier",
    "HistoryFeatures",
    "KeywordEmbedder",
    "LeidenClassifier",
    "LeidenClustering",
    "PerTargetRegressor",
    "RaschClassifier",
    "STGNNRegressor",
    "SemanticKNNGraph",
    "SentenceEmbedder",
    "SequenceRegressor",
    "SheafletSignedClassifier",
    "SignedGNNClassifier",
    "datasets",
    "evaluation",
    "load",
    "make_histories",
    "save",
]

__getattr__ = lazy_names(
    __name__,
    {
        "community": ["ClusterClassifier", "LeidenClassifier", "LeidenClustering"],
        "datasets": [],
        "evaluation": [],
        "plot": [],
        "graph": ["SemanticKNNGraph"],
        "persistence": ["load", "save"],
        "sequence": [
            "HistoryFeatures",
            "PerTargetRegressor",
            "STGNNRegressor",
            "SequenceRegressor",
            "make_histories",
        ],
        "signed": ["RaschClassifier", "SheafletSignedClassifier", "SignedGNNClassifier"],
        "text": ["KeywordEmbedder", "SentenceEmbedder"],
    },
)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
