"""Checks of parameter values, whose errors name the parameter, its value and what is allowed."""

from collections.abc import Collection
from math import inf, isfinite
from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.utils import check_scalar


def check_option(name: str, value: Any, options: Collection[Any]) -> None:
    """Require one of a few values."""
    if not any(np.ndim(value) == 0 and value == option for option in options):
        raise ValueError(f"{name} must be one of {list(options)}; got {value!r}.")


def check_count(name: str, value: Any, minimum: int = 1) -> None:
    """Require a whole number of at least ``minimum``."""
    if isinstance(value, bool) or not _passes(value, Integral, min_val=minimum):
        raise ValueError(f"{name} must be an integer of at least {minimum}; got {value!r}.")


def check_number(
    name: str, value: Any, low: float = 0, high: float = inf, *, closed: bool = False
) -> None:
    """Require a finite number between ``low`` and ``high``, which count only if ``closed``."""
    ends = "both" if closed else "neither"
    is_inside = _passes(value, Real, min_val=low, max_val=high, include_boundaries=ends)
    if not (is_inside and isfinite(value)):
        interval = f"[{low}, {high}]" if closed else f"({low}, {high})"
        raise ValueError(f"{name} must be a number in {interval}; got {value!r}.")


def _passes(value: Any, kind: type, **bounds: Any) -> bool:
    try:
        check_scalar(value, "value", kind, **bounds)
    except (TypeError, ValueError):
        return False
    return True
