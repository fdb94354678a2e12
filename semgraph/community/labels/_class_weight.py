"""The ``class_weight`` parameter, as a factor on each label's probability."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from semgraph._core.parameters import check_number

#: Stands in for a weight of zero, so that a label is still predicted when it is the only one.
_SMALLEST_WEIGHT = 1e-20


def check_class_weight(class_weight: Any) -> None:
    """Require ``None``, ``"balanced"`` or a dict of weights that are not negative."""
    if isinstance(class_weight, Mapping):
        for label, weight in class_weight.items():
            check_number(f"class_weight[{label!r}]", weight, closed=True)
    elif class_weight not in (None, "balanced"):
        raise ValueError(f"class_weight must be None, 'balanced' or a dict; got {class_weight!r}.")


def check_weighted_labels(class_weight: Any, classes: np.ndarray) -> None:
    """Catch a misspelt key. A label may be absent from a fold if all present are weighted."""
    if not isinstance(class_weight, Mapping):
        return
    named, present = set(_by_label(class_weight, classes)), set(classes.tolist())
    if present and named - present and present - named:
        raise ValueError(f"class_weight names labels that are not in y: {list(named - present)}.")


def class_weights(class_weight: Any, classes: np.ndarray, totals: np.ndarray) -> np.ndarray:
    """The factor on each label's probability. A label without examples is never predicted."""
    if isinstance(class_weight, Mapping):
        by_label = _by_label(class_weight, classes)
        weights = np.array([by_label.get(label, 1) for label in classes.tolist()])
    else:
        weights = totals.mean() / totals.clip(min=1) if class_weight else np.ones(len(totals))
    return np.where(totals > 0, np.maximum(weights, _SMALLEST_WEIGHT), 0).astype(np.float32)


def _by_label(class_weight: Mapping[Any, float], classes: np.ndarray) -> Mapping[Any, float]:
    """Voting, stacking and ``cross_val_predict`` number the labels in sorted order before ``fit``.

    The names are lost by then, so only a dict that has every label can be numbered alike.
    """
    has_names = class_weight and all(isinstance(label, str) for label in class_weight)
    if not has_names or classes.dtype.kind not in "iu" or not len(classes):
        return class_weight
    if classes.min() < 0 or classes.max() >= len(class_weight):
        raise ValueError(
            f"class_weight names {sorted(class_weight)[:5]}, but y holds numbers. If "
            "scikit-learn numbered the labels, as voting, stacking and cross_val_predict do, "
            "give every label a weight in class_weight, with 1 for the rest."
        )
    return {number: class_weight[label] for number, label in enumerate(sorted(class_weight))}
