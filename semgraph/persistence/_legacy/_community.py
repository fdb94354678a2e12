"""The estimators on communities."""

from typing import Any

import numpy as np

from semgraph._core.state import State
from semgraph.persistence._legacy._graph import index_state, input_state

_NO_SURPRISE = (-50, 0)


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
        "smoothing": None,
    }


def _readout_state(old: dict[str, Any]) -> State:
    readout = old["_readout"]
    if "counts" in readout:
        return {"name": "majority", "sizes": readout["counts"].sum(axis=1), **readout}
    automatic = np.clip(2 / np.count_nonzero(readout["totals"]), 0.1, 0.4)
    return {
        "name": "nystroem",
        "local": readout["prototypes"][:0],
        "rims": np.empty(0, np.float32),
        "alpha": float(automatic if old["alpha"] == "auto" else old["alpha"]),
        "covered": readout["totals"],
        "boost_power": 0.3,
        **readout,
    }


def _model_state(old: dict[str, Any]) -> State:
    return {
        "readout": _readout_state(old),
        "calibration": "label",
        "coefficients": np.append(old["_calibration"]["coefficients"], _NO_SURPRISE),
        "weights": np.exp(old["_log_weights"] - old["_log_weights"].max()),
        "held_out": {**old["_held_out"], "confidences": np.empty(0), "errors": np.empty(0)},
    }


def _clustering_state(old: dict[str, Any]) -> State:
    return {
        "bank": _bank_state(old),
        "labels": None,
        "label_texts": None,
        "model": None,
        "smoothing_weight": 0.0,
        "n_learnt": 0,
        "is_fresh": False,
    }


def _classifier_state(old: dict[str, Any]) -> State:
    classes, codes, is_fixed = old["classes_"], old["_codes"], old["_has_fixed_classes"]
    labels = {
        "classes": classes,
        "rows": np.arange(len(codes)),
        "codes": codes,
        "is_labelled": np.ones(len(codes), bool),
        "form": "single",
        "declared": classes if is_fixed else classes[:0],
        "is_fixed": is_fixed,
        "columns": np.empty(0, object),
        "separator": None,
    }
    learnt = {"labels": labels, "model": _model_state(old), "n_learnt": old["_n_learnt"]}
    return _clustering_state(old) | learnt


def _clusters_state(old: dict[str, Any]) -> State:
    return {
        "input": input_state(old),
        "clusterer": old["clusterer_"],
        "communities": old["_communities"],
        "community_of_row": old["communities_"],
        "classes": old["classes_"],
        "class_counts": old["class_counts_"],
        "model": _model_state(old),
    }


CONVERTERS = {
    "ClusterClassifier": _clusters_state,
    "LeidenClassifier": _classifier_state,
    "LeidenClustering": _clustering_state,
}
