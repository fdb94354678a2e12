"""Blank cells, cells as numbers, and errors that point at a cell."""

from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from semgraph._core.ids import name_row

#: What platforms write where there is no value: Moodle a dash, and DataShop a period.
BLANKS = ["", "-", "–", "\N{EM DASH}", "."]


def as_frame(y: Any) -> pd.DataFrame:
    """Columns by name if they are pandas', and by position otherwise."""
    return pd.DataFrame(y if isinstance(y, pd.Series | pd.DataFrame) else np.asarray(y))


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


def read_floats(
    column: pd.Series, parse: Callable[[pd.Series], Any], remedy: str, unit: float = 1
) -> np.ndarray:
    """Numbers times ``unit``, and what ``parse`` makes of the other cells that are not blank."""
    if is_numeric_dtype(column):
        values = column.to_numpy(float, na_value=np.nan) * unit
        is_bad = np.isinf(values)
    else:
        codes, distinct = pd.factorize(column.astype("string"), use_na_sentinel=False)
        words = as_words(pd.Series(distinct))
        numbers, is_filled = to_floats(words) * unit, words.notna().to_numpy()
        if (is_spelt := np.isnan(numbers) & is_filled).any():
            numbers[is_spelt] = parse(words[is_spelt])
        values, is_bad = numbers[codes], (~np.isfinite(numbers) & is_filled)[codes]
    if is_bad.any():
        refuse(column, is_bad, "a value that is not a finite number", remedy)
    return values


def to_floats(words: pd.Series) -> np.ndarray:
    return pd.to_numeric(words, errors="coerce").to_numpy(float, na_value=np.nan)
