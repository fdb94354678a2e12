"""Checks of parameter values, whose errors name the parameter, its value and what is allowed."""

from collections.abc import Collection
from math import inf, isfinite
from numbers import Integral, Real
from typing import Any

import numpy as np


def check_option(name: str, value: Any, options: Collection[Any]) -> None:
    """Require one of a few values."""
    if not any(np.ndim(value) == 0 and value == option for option in options):
        raise ValueError(f"{name} must be one of {list(options)}; got {value!r}.")


def check_count(name: str, value: Any, minimum: int = 1) -> None:
    """Require a whole number of at least ``minimum``."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < minimum:
        raise ValueError(f"{name} must be an integer of at least {minimum}; got {value!r}.")


def check_number(
    name: str, value: Any, low: float = 0, high: float = inf, *, closed: bool = False
) -> None:
    """Require a finite number between ``low`` and ``high``, which count only if ``closed``."""
    is_finite = isinstance(value, Real) and isfinite(value)
    if not (is_finite and (low <= value <= high if closed else low < value < high)):
        interval = f"[{low}, {high}]" if closed else f"({low}, {high})"
        raise ValueError(f"{name} must be a number in {interval}; got {value!r}.")
