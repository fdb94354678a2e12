"""The estimators on histories."""

from typing import Any

import numpy as np
from scipy import sparse

from semgraph._core.state import State
from semgraph.persistence._legacy._graph import catalogue_state
from semgraph.persistence._legacy._network import network_state

_RENAMES = {
    r"activities\.embedding\.weight": "activity_embeddings",
    r"activities\.": "",
    r"lin_root": "own",
    r"lin_rel": "neighbors",
    r"gru\.(weight|bias)_(ih|hh)_l0": r"gru.\2.\1",
    r"encoder\.(weight|bias)_(ih|hh)_l(\d)_reverse": r"lstm\3.backward.\2.\1",
    r"encoder\.(weight|bias)_(ih|hh)_l(\d)": r"lstm\3.forward.\2.\1",
    r"\.ih\.": ".input.",
    r"\.hh\.": ".state.",
    r"heads\.first": "heads0",
    r"heads\.(weight|bias)e?s\.0": r"heads1.\1",
    r"heads\.(weight|bias)e?s\.1": r"heads2.\1",
    r"encoder\.0": "project",
    r"encoder\.1\.self_attn\.in_proj_": "attention.input.",
    r"encoder\.1\.self_attn\.out_proj": "attention.output",
    r"encoder\.1\.norm1": "attention.norm",
    r"encoder\.1\.linear1": "perceptron.input",
    r"encoder\.1\.linear2": "perceptron.output",
    r"encoder\.1\.norm2": "perceptron.norm",
}


def _scale_state(low: float, high: float, is_stated: bool) -> State:
    """One maximum for all activities, and scores taken as written."""
    return {
        "low": low,
        "high": high,
        "ids": np.empty(0, np.int64),
        "maxima": np.empty(0),
        "usual": high,
        "codes": np.empty(0),
        "is_stated": is_stated,
        "takes_maxima": False,
    }


def _norms_state(old: dict[str, Any]) -> State:
    first_stamp, last_stamp, largest_score = old["_extents"]
    # Only a regressor kept the lowest score.
    low, high = old.get("score_range_", (-largest_score, largest_score))
    is_stated = old.get("score_range") is not None
    return {
        "catalogue": catalogue_state(old["_catalogue"]),
        "tally": old["_tally"],
        "time_unit": old["_time_unit"],
        "stamps": old.get("stamps", "end"),
        "first_stamp": first_stamp,
        "last_stamp": last_stamp,
        "skills": None,
        "scale": _scale_state(low, max(high, largest_score), is_stated),
    }


def _predictor_state(old: dict[str, Any], encoder: State, **architecture: Any) -> State:
    scale = old["_scale"]
    mean, deviation = old["_usual"]
    low, high = old["score_range_"]
    return {
        "norms": _norms_state(old),
        "targets": {
            "names": old["target_names_"],
            "is_flat": old["_is_flat"],
            "scale": _scale_state(low, high, old["score_range"] is not None),
            "seconds_range": (float(scale["low"][1]), float(scale["high"][1])),
            "centre": scale["centre"],
            "spread": scale["spread"],
        },
        "encoder": encoder | {"outcomes": {"mean": mean, "deviation": deviation}},
        "network": network_state(old, _RENAMES, **architecture),
        "error_quantiles": old["_error_quantiles"],
        "fallback": None,
        "pathways": {"counts": sparse.csr_array((1, 0), dtype=np.float32)},
    }


def _stgnn_state(old: dict[str, Any]) -> State:
    steps, rows = old["_scalers"]
    encoder = {
        "is_summarised": old["_is_summarised"],
        "steps": steps,
        "rows": rows,
        "embeddings": old["_embedding"],
        "n_skills": 0,
        "transfer": None,
    }
    return _predictor_state(old, encoder, n_skills=0, gain=1.0)


def _window_state(old: dict[str, Any]) -> State:
    return _predictor_state(old, {"n_steps": old["n_steps"]})


def _features_state(old: dict[str, Any]) -> State:
    return {"norms": _norms_state(old), "n_steps": old["n_steps"], "names": old["_names"]}


def _per_target_state(old: dict[str, Any]) -> State:
    return {
        "names": old["target_names_"],
        "regressors": old["estimators_"],
        "is_flat": old["_is_flat"],
    }


CONVERTERS = {
    "STGNNRegressor": _stgnn_state,
    "SequenceRegressor": _window_state,
    "HistoryFeatures": _features_state,
    "PerTargetRegressor": _per_target_state,
}
