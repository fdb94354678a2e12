"""The estimators on communities."""

from typing import Any

from semgraph._core.state import State
from semgraph.persistence._legacy._graph import index_state, input_state


def _bank_state(old: dict[str, Any]) -> State:
    index = old["_index"]
    return {
        "input": input_state(old),
        "rows": old["_rows"],
        "index": index if "graph" in index else index_state(index),
        "communities": old["_communities"],
        "resolution": old["resolution_"],
        "seed": old["_seed"],
        "n_partitioned": old["_n_partitioned"],
    }


def _model_state(old: dict[str, Any]) -> State:
    readout, held_out = old["_readout"], old["_held_out"]
    return {
        "readout": {"name": "kernel" if "prototypes" in readout else "majority", **readout},
        "calibration": old["_calibration"]["coefficients"],
        "class_counts": old["class_counts_"],
        "log_weights": old["_log_weights"],
        "held_out_nodes": held_out["nodes"],
        "held_out_top_scores": held_out["top_scores"],
        "held_out_doubts": held_out["doubts"],
    }


def _clustering_state(old: dict[str, Any]) -> State:
    return {"bank": _bank_state(old), "labels": None, "model": None, "n_learnt": 0, "refits": 0}


def _classifier_state(old: dict[str, Any]) -> State:
    return {
        "bank": _bank_state(old),
        "labels": {
            "classes": old["classes_"],
            "codes": old["_codes"],
            "is_fixed": old["_has_fixed_classes"],
        },
        "model": _model_state(old),
        "n_learnt": old["_n_learnt"],
        "refits": old["_refits"],
    }


def _clusters_state(old: dict[str, Any]) -> State:
    return {
        "input": input_state(old),
        "clusterer": old["clusterer_"],
        "communities": old["_communities"],
        "community_of_row": old["communities_"],
        "classes": old["classes_"],
        "model": _model_state(old),
    }


CONVERTERS = {
    "ClusterClassifier": _clusters_state,
    "LeidenClassifier": _classifier_state,
    "LeidenClustering": _clustering_state,
}
