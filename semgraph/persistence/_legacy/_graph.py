"""The graph, and the parts of it that the three tasks held."""

from typing import Any

from semgraph._core.state import State


def input_state(old: dict[str, Any]) -> State:
    """From the attributes of an estimator that took texts or vectors."""
    return {
        "embedder": old["embedder_"],
        "width": old["_width"],
        "is_sparse": old["_is_sparse"],
        "n_features": old.get("n_features_in_"),
        "feature_names": old.get("feature_names_in_"),
    }


def index_state(index: dict[str, Any]) -> State:
    return index | {"neighbors": index["indices"]}


def catalogue_state(catalogue: dict[str, Any]) -> State:
    return catalogue | {"nodes": catalogue["node"]}


def _graph_state(old: dict[str, Any]) -> State:
    return {"input": input_state(old), "index": index_state(old["_index"])}


CONVERTERS = {"SemanticKNNGraph": _graph_state}
