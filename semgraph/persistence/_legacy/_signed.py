"""The classifiers of right and wrong answers."""

from typing import Any

from semgraph._core.state import State
from semgraph.persistence._legacy._graph import catalogue_state
from semgraph.persistence._legacy._network import network_state

_RENAMES = {
    r"^ids\.": "inputs.",
    r"embedding\.weight": "embedding",
    r"project": "content",
    r"\.offsets": "",
    r"^linear\.": "direct.",
    r"^mlp\.layers\.0": "read_out.hidden",
    r"^mlp\.layers\.2": "read_out.output",
    r"convolution\.(lin\.)?": "",
    r"att_src": "sender",
    r"att_dst": "receiver",
    r"lin_pos_l": "balanced_messages",
    r"lin_pos_r": "balanced_own",
    r"lin_neg_l": "unbalanced_messages",
    r"lin_neg_r": "unbalanced_own",
    r"\.lin_l": "",
    r"update\.0": "hidden",
    r"update\.1\.weight": "leak",
    r"update\.2": "output",
    r"by_sign\.0": "right",
    r"by_sign\.1": "wrong",
}


def _rasch_state(old: dict[str, Any]) -> State:
    classes, rasch = old["classes_"], old["_rasch"]
    right = classes.tolist().index(old["pos_label_"])
    of_ability, of_difficulty = rasch["variances"].tolist()
    return {
        "answers": {
            "outcomes": {"classes": classes, "right": right, "is_right_known": True},
            "catalogue": catalogue_state(old["_catalogue"]),
            "student_ids": old["_answers"]["student_ids"],
            **old["_answers"]["edges"],
        },
        "rasch": rasch | {"ability_variance": of_ability, "difficulty_variance": of_difficulty},
        "use_semantics": old.get("use_semantics", True),
        "n_learnt": old["_n_learnt"],
    }


def _classifier_state(old: dict[str, Any], inputs: State) -> State:
    is_random = old["_weights"]["architecture"].get("encoder") == "random"
    renames = _RENAMES | {"hidden": "output"} if is_random else _RENAMES  # it has only one layer
    slope, intercept = old["_platt"]
    return _rasch_state(old) | {
        "inputs": inputs,
        "network": network_state(old, renames),
        "slope": slope,
        "intercept": intercept,
        "trained_shape": list(old["_trained_shape"]),
        # These releases counted every question, even one that was added and never answered.
        "n_counted": len(old["_catalogue"]["ids"]),
        "embeddings": old["_embeddings"],
    }


def _sheaflet_state(old: dict[str, Any]) -> State:
    architecture, scalers = old["_weights"]["architecture"], old["_scalers"]
    maps = "learned" if architecture["learns_maps"] else "fixed"
    pair_features = {"co_attempts": old["_co_attempts"], "scaler": scalers.get("pairs")}
    inputs = {
        "restriction_maps": maps if architecture["n_layers"] else None,
        "node_features": scalers if architecture["n_node_features"] else None,
        "pair_features": pair_features if architecture["n_pair_features"] else None,
    }
    return _classifier_state(old, inputs)


CONVERTERS = {
    "RaschClassifier": _rasch_state,
    "SheafletSignedClassifier": _sheaflet_state,
    "SignedGNNClassifier": lambda old: _classifier_state(old, inputs={}),
}
