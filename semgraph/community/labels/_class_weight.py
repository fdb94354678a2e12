"""The ``class_weight`` parameter, as a factor on each label's probability."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from semgraph._core.parameters import check_number

#: Stands in for a weight of zero, so that a label is still predicted when it is the only one.
_SMALLEST_WEIGHT = 1e-20
_NUMBER = re.compile(r"-?\d+(?:\.\d+)?")
_REMEDY = (
    "Write the keys of class_weight as y has its labels. Voting, stacking and cross_val_predict "
    "renumber the labels, so there give both as integers from 0."
)


def check_class_weight(class_weight: Any) -> None:
    """Require ``None``, ``"balanced"`` or a dict of weights that are not negative."""
    if isinstance(class_weight, Mapping):
        for label, weight in class_weight.items():
            check_number(f"class_weight[{label!r}]", weight, closed=True)
    elif class_weight not in (None, "balanced"):
        raise ValueError(f"class_weight must be None, 'balanced' or a dict; got {class_weight!r}.")


def match_class_weight(class_weight: Any, y: Any, classes: np.ndarray) -> Any:
    """The ``class_weight`` of a call to ``fit``, by the labels that ``y`` has there.

    Voting, stacking and ``cross_val_predict`` number the labels in sorted order before ``fit``, and
    pass a flat array of integers. Only there can a string key stand for a label's position.
    """
    if not isinstance(class_weight, Mapping) or not len(classes):
        return class_weight
    may_be_numbered = isinstance(y, np.ndarray) and y.ndim == 1 and y.dtype.kind == "i"
    if may_be_numbered and class_weight and all(isinstance(key, str) for key in class_weight):
        return _by_number(class_weight, classes.tolist())
    _check_keys(class_weight, classes.tolist())
    return class_weight


def class_weights(class_weight: Any, classes: np.ndarray, totals: np.ndarray) -> np.ndarray:
    """The factor on each label's probability. A label without examples is never predicted."""
    if isinstance(class_weight, Mapping):
        labels = classes.tolist()
        # Keys of the labels' own kind may name labels that are yet to come.
        if any(isinstance(key, str) != (classes.dtype == object) for key in class_weight):
            _check_keys(class_weight, labels)
        weights = np.array([class_weight.get(_key_of(label, class_weight), 1) for label in labels])
    else:
        weights = totals.mean() / totals.clip(min=1) if class_weight else np.ones(len(totals))
    return np.where(totals > 0, np.maximum(weights, _SMALLEST_WEIGHT), 0).astype(np.float32)


def _key_of(label: Any, class_weight: Mapping[Any, float]) -> Any:
    """A number may be written as a string, as the keys of JSON must be."""
    return label if label in class_weight else str(label)


def _check_keys(class_weight: Mapping[Any, float], labels: list[Any]) -> None:
    """Catch a misspelt key. A label may be absent from a fold if all present are weighted."""
    present = {_key_of(label, class_weight) for label in labels}
    strays = [key for key in class_weight if key not in present]
    if strays and not present <= set(class_weight):
        raise ValueError(
            f"class_weight names labels that are not in y: {strays[:5]}, beside y's {labels[:5]}. "
            f"{_REMEDY}"
        )


def _by_number(class_weight: Mapping[str, float], numbers: list[int]) -> dict[int, float]:
    """String keys read as written or by sorted position, if that has one result."""
    names = sorted(class_weight)
    written = {n: class_weight[str(n)] for n in numbers if str(n) in class_weight}
    if numbers[0] < 0 or numbers[-1] >= len(names):
        if len(written) == len(numbers):
            return written
    elif numbers[-1] == len(names) - 1:  # with more names, any of them could be the absent ones
        placed = {n: class_weight[names[n]] for n in numbers}
        # Keys of digits may stand for numbers, which sort in another order than strings do.
        by_value = sorted(names, key=float) if all(map(_NUMBER.fullmatch, names)) else names
        is_settled = placed == {n: class_weight[by_value[n]] for n in numbers}
        if is_settled and (placed == written or len(written) < len(numbers)):
            return placed
    raise ValueError(
        f"class_weight names {names[:5]}, but y holds the numbers {numbers[:5]}, so it is not "
        f"certain which weight is whose. {_REMEDY} Names work there only if you give every label "
        "a weight, with 1 for the rest, and name no other."
    )
