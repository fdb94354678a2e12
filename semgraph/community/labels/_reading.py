"""Reading ``y``: one label or several tags per row, with some rows or all left unlabelled."""

from collections.abc import Mapping, Set
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from semgraph._core.exceptions import warn
from semgraph._core.ids import name_row
from semgraph._core.labels import as_column, check_label_kind, is_blank_label
from semgraph._core.pairing import check_pairing
from semgraph.community.labels._paths import tidy_paths
from semgraph.community.labels._row_labels import MATRICES, RowLabels

_COLLECTION = list | tuple | Set | np.ndarray | pd.Series


def read_labels(y: Any, unlabeled: Any, bank: RowLabels) -> RowLabels:
    """Read ``y``, in which ``unlabeled`` marks a row as blanks do, beside a ``bank``'s labels."""
    if y is None or np.isscalar(y) or isinstance(y, Set | Mapping):
        raise TypeError(f"y must be a list with one label per row; got {y!r:.60}.")
    if len(getattr(y, "shape", ())) == 2 and y.shape[1] > 1:
        return _read_matrix(y, _as_matrix(y, unlabeled), bank)
    cells = _as_cells(y)
    if cells.dtype == object and _has_collections(cells):
        if (table := _stack_indicators(cells, unlabeled, bank.form)) is not None:
            return _read_matrix(y, sparse.coo_array(table), bank)
        return _read_collections(y, cells, unlabeled, bank)
    rows, values = _find_labels(y, np.arange(len(cells)), cells, unlabeled, bank)
    if not rows.size:
        return RowLabels.blank(len(cells))
    return RowLabels.of(rows, values, np.bincount(rows, minlength=len(cells)) > 0, "single")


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
    is_nested = isinstance(y, list | tuple) and _has_collections(y)
    return np.fromiter(y, object, len(y)) if is_nested else as_column(y)


def _is_auto(unlabeled: Any) -> bool:
    return isinstance(unlabeled, str) and unlabeled == "auto"


def _is_collection(cell: Any) -> bool:
    return isinstance(cell, _COLLECTION)


def _has_collections(cells: Any) -> bool:
    return any(issubclass(kind, _COLLECTION) for kind in set(map(type, cells)))


def _is_unlabelled(cells: np.ndarray, unlabeled: Any) -> np.ndarray:
    if unlabeled is None or _is_auto(unlabeled) or _is_collection(unlabeled):
        return is_blank_label(cells)
    # A column of strings that was read from a file has "-1" where the user wrote -1.
    return is_blank_label(cells) | pd.Series(cells).isin([unlabeled, str(unlabeled)]).to_numpy()


def _find_labels(
    y: Any, rows: np.ndarray, cells: np.ndarray, unlabeled: Any, bank: RowLabels
) -> tuple[np.ndarray, np.ndarray]:
    """Of the ``cells`` in these ``rows`` of ``y``, those that are labels, with their rows."""
    is_label = ~_is_unlabelled(cells, unlabeled)
    rows, cells = rows[is_label], cells[is_label]
    if rows.size and _is_auto(unlabeled):
        _check_minus_one(cells, set(bank.classes.tolist()))
        _check_written_nan(cells, bank)
    values = tidy_paths(check_label_kind(cells, y, rows), bank.separator)
    # Blank columns that were joined into a path leave only separators, which is no label.
    return rows[values != ""], values[values != ""]


def _check_minus_one(cells: np.ndarray, earlier: set[Any]) -> None:
    """scikit-learn marks an unlabelled row with -1, but it may be a label, as in ±1."""
    minus_one, signs = {-1, "-1"}, {-1, 1, "-1", "1", "+1"}
    if earlier & minus_one and not earlier <= signs:  # a model that already has it as a label
        return
    labels = set(pd.unique(cells).tolist()) | earlier
    if labels & minus_one and not (labels <= signs and len(labels) == 2):
        raise ValueError(
            "y has the label -1, which may mean that a row has no label. Pass unlabeled=-1 if it "
            "does, or unlabeled=None if -1 is a label like any other."
        )


def _check_written_nan(cells: np.ndarray, bank: RowLabels) -> None:
    """NumPy turns NaN into "nan" when it makes an array of a list that also has strings."""
    if "nan" in set(pd.unique(cells).tolist()) - set(bank.classes.tolist()):
        raise ValueError(
            "y has the label 'nan', which NumPy makes of a NaN among strings. Mark unlabelled rows "
            "with None, or pass unlabeled=None if 'nan' is a label like any other."
        )


def _read_collections(y: Any, cells: np.ndarray, unlabeled: Any, bank: RowLabels) -> RowLabels:
    """A lone label beside lists counts as a list of one."""
    is_many = np.fromiter(map(_is_collection, cells), bool, len(cells))
    first = cells[is_many.argmax()]
    form = "set" if isinstance(first, Set) else "tuple" if isinstance(first, tuple) else "list"
    lists = [list(cell) if many else [cell] for cell, many in zip(cells, is_many, strict=True)]
    lengths = np.fromiter(map(len, lists), np.int64, len(lists))
    rows = np.repeat(np.arange(len(lists)), lengths)
    values = np.fromiter((tag for tags in lists for tag in tags), object, len(rows))
    if _has_collections(values):
        row = rows[list(map(_is_collection, values)).index(True)]
        raise ValueError(f"y has a list inside a list of tags in {name_row(y, row)}.")
    rows, values = _find_labels(y, rows, values, unlabeled, bank)
    is_labelled = np.bincount(rows, minlength=len(lists)) > 0
    if not _is_collection(unlabeled):
        is_labelled |= lengths == 0
        _warn_if_mostly_empty((lengths == 0).sum(), is_labelled.sum(), "unlabeled=[]")
    if not is_labelled.any():
        return RowLabels.blank(len(cells))
    return RowLabels.of(rows, values, is_labelled, form)


def _stack_indicators(cells: np.ndarray, unlabeled: Any, form: str | None) -> np.ndarray | None:
    """Equally long lists of zeros and ones as a table, with NaN for blanks. Others give ``None``.

    ``[0, 1]`` may also be the tags 0 and 1. The ``form`` of a bank's earlier labels settles that.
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
    if _has_collections(values):
        return None
    is_known = ~_is_unlabelled(values, unlabeled)
    if not is_known.any() or not set(values[is_known]) <= {0, 1}:
        return None
    if width == 2 and form not in MATRICES and all(set(row) == {0, 1} for row in rows):
        if form is None:
            raise ValueError(
                "Each row of y, such as [0, 1], could be a row of an indicator matrix or the tags "
                "0 and 1. Pass y as a two-dimensional array for a matrix, or as sets for tags."
            )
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
    matrix.data = np.where(is_marked, np.nan, matrix.data)
    if not np.isin(matrix.data[~np.isnan(matrix.data)], [0, 1]).all():
        raise ValueError(problem)
    return matrix


def _read_matrix(y: Any, matrix: sparse.coo_array, bank: RowLabels) -> RowLabels:
    """A matrix declares its columns as classes. Without names, they are those of `predict`."""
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
        columns = tidy_paths(columns, bank.separator)
    if bank.form in MATRICES and columns.dtype != object:
        if width != len(bank.classes):
            raise ValueError(f"y has {width} columns, but the bank has {len(bank.classes)} tags.")
        columns = columns if is_frame else bank.ordered_classes
    form = "frame" if is_frame else "sparse" if sparse.issparse(y) else "dense"
    rows, places = (part[matrix.data == 1].astype(np.int64) for part in matrix.coords)
    n_labelled = int(np.count_nonzero(n_unknown == 0))
    _warn_if_mostly_empty(n_labelled - len(np.unique(rows)), n_labelled, "NaN in those rows")
    labels = RowLabels.of(rows, columns[places], n_unknown == 0, form)
    named = pd.unique(columns) if is_frame else labels.columns
    return replace(labels, declared=columns, columns=named)


def _warn_if_mostly_empty(n_empty: Any, n_labelled: Any, remedy: str) -> None:
    if n_empty > max(n_labelled / 2, 20):
        warn(
            f"{n_empty} of {n_labelled} rows of y have no tags, which teaches that no tag fits "
            f"them. If nobody has tagged them yet, pass {remedy}."
        )
