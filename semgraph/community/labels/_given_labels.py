"""Reading ``y``: one label or several tags per row, with some rows or all left unlabelled."""

import warnings
from collections.abc import Mapping, Set
from dataclasses import replace
from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse

from semgraph._core.exceptions import DataWarning
from semgraph._core.ids import name_row
from semgraph._core.labels import as_column, check_label_kind, is_blank_label
from semgraph._core.pairing import check_pairing
from semgraph._core.state import immutable
from semgraph.community.labels._paths import tidy_paths

#: The forms in which several tags come, and are given back.
COLLECTIONS = {"list": list, "set": set, "tuple": tuple}
MATRICES = ("dense", "sparse", "frame")


@immutable
class GivenLabels:
    """Each of ``values`` is a label of the row at the same place in ``rows``.

    ``form`` is ``"single"``, a key of `COLLECTIONS`, one of `MATRICES`, or ``None`` if no row is
    labelled. A matrix also declares its ``columns`` as classes.
    """

    rows: np.ndarray
    values: np.ndarray
    is_labelled: np.ndarray
    form: str | None
    columns: np.ndarray | None = None

    def named(self, names: np.ndarray) -> Self:
        """A matrix's labels, with ``names`` in place of its columns' numbers."""
        return replace(self, values=names[self.values], columns=names)

    def without_empty_paths(self, separator: str | None) -> Self:
        """Blank columns that were joined into a path leave only separators, which is no label."""
        is_empty = tidy_paths(self.values, separator) == ""
        if not is_empty.any():
            return self
        rows, is_labelled = self.rows[~is_empty], self.is_labelled.copy()
        is_labelled[np.setdiff1d(self.rows, rows)] = False
        return replace(self, rows=rows, values=self.values[~is_empty], is_labelled=is_labelled)

    @classmethod
    def of(cls, labels: np.ndarray) -> Self:
        """From one checked label per row."""
        return cls(np.arange(len(labels)), labels, np.ones(len(labels), bool), "single")


def no_labels(n_rows: int) -> GivenLabels:
    """What ``y=None`` stands for."""
    return GivenLabels(np.empty(0, np.int64), np.empty(0, object), np.zeros(n_rows, bool), None)


def read_labels(
    y: Any, unlabeled: Any, known: np.ndarray | None = None, form: str | None = None
) -> GivenLabels:
    """Read ``y``, in which ``unlabeled`` marks a row as blanks do.

    ``known`` are a bank's earlier labels, and ``form`` is the form that they came in.
    """
    if y is None or np.isscalar(y) or isinstance(y, Set | Mapping):
        raise TypeError(f"y must be a list with one label per row; got {y!r:.60}.")
    if len(getattr(y, "shape", ())) == 2 and y.shape[1] > 1:
        return _read_matrix(y, _as_matrix(y, unlabeled))
    cells = _as_cells(y)
    if cells.dtype == object and any(map(_is_collection_type, set(map(type, cells)))):
        if (table := _stack_indicators(cells, unlabeled, form)) is not None:
            return _read_matrix(y, sparse.coo_array(table))
        return _read_collections(y, cells, unlabeled)
    is_labelled = ~_is_unlabelled(cells, unlabeled)
    rows = np.flatnonzero(is_labelled)
    if not rows.size:
        return no_labels(len(cells))
    if _is_auto(unlabeled):
        _check_minus_one(cells[rows], known)
    return GivenLabels(rows, check_label_kind(cells[rows], y, rows), is_labelled, "single")


def check_order(ids: Any, y: Any) -> None:
    """Warn if ``y`` is indexed by these ids in another order, as a filtered column is."""
    if not isinstance(y, pd.Series | pd.DataFrame) or y.index.equals(pd.RangeIndex(len(y))):
        return
    if not isinstance(ids, pd.Index) and not y.index.equals(getattr(ids, "index", None)):
        check_pairing(ids=pd.Series(index=list(ids), dtype=object), y=y)


def _as_cells(y: Any) -> np.ndarray:
    """One label, or one collection of tags, per row."""
    # As arrays, these would give whole numbers with blanks as rounded floats.
    if hasattr(y, "null_count") and hasattr(y, "to_list"):
        y = y.to_list()
    elif isinstance(getattr(y, "dtype", None), pd.CategoricalDtype):
        y = np.array([*y.dtype.categories, None], object)[pd.Categorical(y).codes]
    is_nested = isinstance(y, list | tuple) and any(map(_is_collection, y))
    return np.fromiter(y, object, len(y)) if is_nested else as_column(y)


def _is_auto(unlabeled: Any) -> bool:
    return isinstance(unlabeled, str) and unlabeled == "auto"


def _is_collection_type(kind: type) -> bool:
    return issubclass(kind, list | tuple | Set | np.ndarray | pd.Series)


def _is_collection(cell: Any) -> bool:
    return _is_collection_type(type(cell))


def _is_unlabelled(cells: np.ndarray, unlabeled: Any) -> np.ndarray:
    if unlabeled is None or _is_auto(unlabeled) or _is_collection(unlabeled):
        return is_blank_label(cells)
    # A column of strings that was read from a file has "-1" where the user wrote -1.
    return is_blank_label(cells) | pd.Series(cells).isin([unlabeled, str(unlabeled)]).to_numpy()


def _check_minus_one(cells: np.ndarray, known: np.ndarray | None) -> None:
    """scikit-learn marks an unlabelled row with -1, but it may be a label, as in ±1."""
    earlier = set() if known is None else set(known.tolist())
    minus_one, signs = {-1, "-1"}, {-1, 1, "-1", "1", "+1"}
    if earlier & minus_one and not earlier <= signs:  # a model that already has it as a label
        return
    labels = set(pd.unique(cells).tolist()) | earlier
    if labels & minus_one and not (labels <= signs and len(labels) == 2):
        raise ValueError(
            "y has the label -1, which may mean that a row has no label. Pass unlabeled=-1 if it "
            "does, or unlabeled=None if -1 is a label like any other."
        )


def _read_collections(y: Any, cells: np.ndarray, unlabeled: Any) -> GivenLabels:
    """A lone label beside lists counts as a list of one."""
    is_many = np.fromiter(map(_is_collection, cells), bool, len(cells))
    first = cells[is_many.argmax()]
    form = "set" if isinstance(first, Set) else "tuple" if isinstance(first, tuple) else "list"
    lists = [list(cell) if many else [cell] for cell, many in zip(cells, is_many, strict=True)]
    lengths = np.fromiter(map(len, lists), np.int64, len(lists))
    rows = np.repeat(np.arange(len(lists)), lengths)
    values = np.fromiter((tag for tags in lists for tag in tags), object, len(rows))
    if any(map(_is_collection_type, set(map(type, values)))):
        row = rows[list(map(_is_collection, values)).index(True)]
        raise ValueError(f"y has a list inside a list of tags in {name_row(y, row)}.")
    kept = ~_is_unlabelled(values, unlabeled)
    rows, values = rows[kept], values[kept]
    if values.size and _is_auto(unlabeled):
        _check_minus_one(values, None)
    is_labelled = np.bincount(rows, minlength=len(lists)) > 0
    if not _is_collection(unlabeled):
        is_labelled |= lengths == 0
        _warn_if_mostly_empty((lengths == 0).sum(), is_labelled.sum(), "unlabeled=[]")
    if not is_labelled.any():
        return no_labels(len(cells))
    return GivenLabels(rows, check_label_kind(values, y, rows), is_labelled, form)


def _stack_indicators(cells: np.ndarray, unlabeled: Any, form: str | None) -> np.ndarray | None:
    """Equally long lists of zeros and ones as a table, with NaN for blanks. Others give ``None``.

    ``[0, 1]`` may also be the tags 0 and 1, and it is in a bank whose labels were not a matrix.
    """
    is_row = np.array([_is_collection(cell) and len(cell) > 0 for cell in cells])
    rows = cells[is_row]
    widths = {0 if isinstance(row, Set) else len(row) for row in rows}
    if len(widths) != 1 or (width := widths.pop()) < 2:
        return None
    others = cells[~is_row]
    if _is_collection(unlabeled):
        others = others[[not _is_collection(cell) for cell in others]]
    if any(map(_is_collection, others)) or not _is_unlabelled(others, unlabeled).all():
        return None
    values = np.fromiter((value for row in rows for value in row), object, len(rows) * width)
    if any(map(_is_collection_type, set(map(type, values)))):
        return None
    is_known = ~_is_unlabelled(values, unlabeled)
    if not is_known.any() or not set(values[is_known]) <= {0, 1}:
        return None
    if form not in (None, *MATRICES) and all(set(row) == {0, 1} for row in rows) and width == 2:
        return None
    table = np.full((len(cells), width), np.nan)
    table[is_row] = np.where(is_known, values, np.nan).reshape(-1, width)
    return table


def _as_matrix(y: Any, unlabeled: Any) -> sparse.coo_array:
    """A table of zeros and ones, with NaN for what is unknown."""
    problem = (
        f"y has shape {y.shape}, so it must be an indicator matrix of zeros and ones, with "
        "NaN for an unlabelled row (or -1, with unlabeled=-1). To give tags by name, pass one "
        "list of tags per row."
    )
    try:
        table = y.to_numpy(float, na_value=np.nan) if isinstance(y, pd.DataFrame) else y
        matrix = sparse.coo_array(table if sparse.issparse(y) else np.asarray(table, float))
    except (TypeError, ValueError) as error:
        raise ValueError(problem) from error
    is_marked = matrix.data == (unlabeled if isinstance(unlabeled, Real) else np.nan)
    matrix = sparse.coo_array(
        (np.where(is_marked, np.nan, matrix.data), matrix.coords), matrix.shape
    )
    if not np.isin(matrix.data[~np.isnan(matrix.data)], [0, 1]).all():
        raise ValueError(problem)
    return matrix


def _read_matrix(y: Any, matrix: sparse.coo_array) -> GivenLabels:
    n_rows, width = matrix.shape
    n_unknown = np.bincount(matrix.row[np.isnan(matrix.data)], minlength=n_rows)
    if (is_partial := (n_unknown > 0) & (n_unknown < width)).any():
        raise ValueError(
            f"y has both known and unknown tags in {name_row(y, int(is_partial.argmax()))}. "
            "Fill that row with zeros and ones, or leave all of it blank."
        )
    is_frame = hasattr(y, "columns") and len(y.columns) == width
    columns = np.arange(width)
    if is_frame:
        columns = check_label_kind(np.asarray(y.columns, object), y.columns, columns)
    form = "frame" if is_frame else "sparse" if sparse.issparse(y) else "dense"
    rows, places = (part[matrix.data == 1].astype(np.int64) for part in matrix.coords)
    n_labelled = int(np.count_nonzero(n_unknown == 0))
    _warn_if_mostly_empty(n_labelled - len(np.unique(rows)), n_labelled, "NaN in those rows")
    return GivenLabels(rows, columns[places], n_unknown == 0, form, columns)


def _warn_if_mostly_empty(n_empty: Any, n_labelled: Any, remedy: str) -> None:
    if n_empty > max(n_labelled / 2, 20):
        warnings.warn(
            f"{n_empty} of {n_labelled} rows of y have no tags, which teaches that no tag fits "
            f"them. If nobody has tagged them yet, pass {remedy}.",
            DataWarning,
            stacklevel=2,
        )
