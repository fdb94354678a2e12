"""Blank cells, and errors that point at a cell."""

from typing import Any, NoReturn

import numpy as np
import pandas as pd

from semgraph._core.ids import name_row

#: What platforms write where there is no value: Moodle a dash, and DataShop a period.
BLANKS = ["", "-", "–", "\N{EM DASH}", "."]


def refuse(column: pd.Series, bad: Any, problem: str, remedy: str = "") -> NoReturn:
    """Raise an error that names the column and its first bad row."""
    row = int(np.argmax(bad))
    raise ValueError(
        f"Column {column.name!r} has {problem} in {name_row(column, row)}: "
        f"{column.iloc[row : row + 1].tolist()[0]!r} ({np.sum(bad)} in all). {remedy}".strip()
    )


def is_blank(column: pd.Series) -> np.ndarray:
    """Which cells are missing, or hold only spaces, a dash or a period."""
    return (column if column.dtype.kind in "biufmM" else as_words(column)).isna().to_numpy()


def as_words(column: pd.Series) -> pd.Series:
    """Each value as a trimmed string, with blanks missing."""
    words = column.astype("string").str.strip()
    return words.mask(words.isin(BLANKS))


def without_arrow(column: pd.Series) -> pd.Series:
    """The column in pandas' own types, since Arrow's dates and durations lack many methods."""
    if not isinstance(column.dtype, pd.ArrowDtype) or column.dtype.kind not in "mM":
        return column
    values = column.array.__arrow_array__().to_pandas(date_as_object=False)
    return values.set_axis(column.index).rename(column.name)
