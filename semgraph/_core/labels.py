"""Checking labels, and counting them."""

from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils import column_or_1d

from semgraph._core.ids import check_spellings, name_row

MAX_LABELS = 10_000


def check_labels(y: Any, name: str = "y") -> np.ndarray:
    """Labels as an array of only strings or only whole numbers, with none missing."""
    if y is None:
        raise ValueError("This estimator requires y to be passed, but the target y is None.")
    if np.isscalar(y):
        raise TypeError(f"{name} must be a list with one label per row; got {y!r:.60}.")
    labels = as_column(y)
    if (missing := np.flatnonzero(is_blank_label(labels))).size:
        raise ValueError(
            f"{name} has a blank or NaN label in {name_row(y, missing[0])} ({missing.size} in "
            "all). Fill in or drop those rows."
        )
    return check_label_kind(labels, y, np.arange(len(labels)), name)


def as_column(y: Any) -> np.ndarray:
    """``y`` as a flat array in which every value is what it was."""
    # Left to itself, NumPy would turn a list of strings and NaN into strings.
    # pandas would turn its nullable integers and booleans into floats.
    is_loose = isinstance(y, list | tuple | pd.DataFrame | pd.api.extensions.ExtensionArray)
    is_loose |= isinstance(y, pd.Series) and not isinstance(y.dtype, np.dtype)
    return column_or_1d(np.asarray(y, object) if is_loose else y, warn=True)


def is_blank_label(labels: np.ndarray) -> np.ndarray:
    """Which labels are ``None``, NaN, or strings of nothing but spaces."""
    codes, values = pd.factorize(labels)
    blank = [code for code, value in enumerate(values) if not str(value).strip()]
    return np.isin(codes, [-1, *blank])


def check_label_kind(labels: np.ndarray, y: Any, rows: np.ndarray, name: str = "y") -> np.ndarray:
    """Require only strings or only whole numbers. ``labels`` are from these ``rows`` of ``y``."""
    codes, values = pd.factorize(labels)
    if all(isinstance(value, str) for value in values):
        return labels.astype(object)
    values = np.array(values.tolist())
    is_whole = values.dtype.kind == "f" and np.isfinite(values).all() and not (values % 1).any()
    if values.dtype.kind not in "biu" and not is_whole:
        is_odd = [not isinstance(v, Real) or not float(v).is_integer() for v in labels.tolist()]
        odd = int(np.argmax(is_odd))
        raise ValueError(
            f"Unknown label type: {name} must hold either strings or whole numbers, not a mix "
            f"of them, continuous values or infinity; {name_row(y, rows[odd])} is {labels[odd]}."
        )
    return labels if labels.dtype.kind in "biuf" else values[codes]


def check_length(values: np.ndarray, n_rows: int, name: str) -> None:
    """Require one value per row."""
    if len(values) != n_rows:
        raise ValueError(
            f"Found inconsistent numbers of samples: {n_rows} rows, but {len(values)} in {name}."
        )


def collect_classes(
    labels: np.ndarray, known: np.ndarray | None = None, will_shrink: bool = False
) -> np.ndarray:
    """The sorted distinct labels, together with those already ``known``.

    Two spellings of a label are an error, unless one may be about to replace the other.
    """
    classes = np.sort(pd.unique(labels))
    if known is not None and not len(classes):
        return known
    if known is not None and len(known):
        if (classes.dtype == object) != (known.dtype == object):
            raise ValueError(
                f"Labels must be all strings or all numbers; got {classes.tolist()[0]!r}, "
                f"after labels such as {known.tolist()[0]!r}."
            )
        classes = np.union1d(known, classes)
    if len(classes) > MAX_LABELS:
        raise ValueError(
            f"There are {len(classes):,} distinct labels, and the limit is {MAX_LABELS:,}. "
            "Is y a column of ids or texts?"
        )
    if classes.dtype == object and not will_shrink:
        check_spellings(classes, "the labels")
    return classes


def encode(labels: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """Each label's position in ``classes``."""
    codes, values = pd.factorize(labels)
    return np.searchsorted(classes, values)[codes]


def count_pairs(rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]) -> sparse.csr_array:
    """How often each (row, column) occurs."""
    return sparse.csr_array((np.ones(len(rows)), (rows, columns)), shape=shape)
