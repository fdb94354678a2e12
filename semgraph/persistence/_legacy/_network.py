"""The trained networks that two of the tasks held."""

import re
from typing import Any

from semgraph._core.state import State


def network_state(old: dict[str, Any], renames: dict[str, str], **architecture: Any) -> State:
    """``renames`` are substitutions, in order, that turn torch's and PyG's names into ours."""
    weights = old["_weights"]["arrays"]
    for theirs, ours in renames.items():
        weights = {re.sub(theirs, ours, name): array for name, array in weights.items()}
    return {
        "architecture": old["_weights"]["architecture"] | architecture,
        "weights": weights,
        "loss_curve": old["loss_curve_"],
        "validation_curve": old["validation_curve_"],
        "best_epoch": old["best_epoch_"],
    }
