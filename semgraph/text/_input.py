"""Recognising and checking a column of texts, or a frame of stems and options."""

from collections.abc import Iterator, Mapping, Set
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils import Tags

from semgraph._core.ids import name_row
from semgraph.text._markup import plain_text
from semgraph.text._options import Options, read_options, whole_characters, whole_question

#: Beyond this a text is a whole document, of which a model would read under a thousandth.
MAX_CHARACTERS = 1_000_000


class Questions(NamedTuple):
    """Each row's stem, and its options, of which it may have none."""

    stems: list[str]
    options: list[Options]

    def whole(self) -> list[str]:
        """One text per row, as an embedder reads it."""
        return list(map(whole_question, self.stems, self.options))


def has_options(X: Any) -> bool:
    """Whether ``X`` is a frame with the columns ``text`` and ``options``."""
    names = [name for name in getattr(X, "columns", ()) if isinstance(name, str)]
    return "text" in names and "options" in names


def holds_texts(X: Any) -> bool:
    """Whether ``X`` is meant as texts, well formed or not, rather than as vectors."""
    if sparse.issparse(X):
        return False
    if isinstance(X, str | bytes | Iterator | Mapping | Set) or has_options(X):
        return True
    if isinstance(X, list | tuple):
        rows = (row if isinstance(row, list | tuple) else [row] for row in X)
        firsts = (value for row in rows for value in row[:1])
        return any(isinstance(value, str) for value in firsts) or _is_blank_column(X)
    if len(getattr(X, "shape", ())) == 1 and isinstance(next(iter(X), None), str):
        return True  # NumPy would pad each text of a polars Series to the length of the longest
    values = np.asarray(X)
    if values.dtype.kind not in "OUT" or values.ndim == 0:
        return _is_blank_column(values)
    return values.ndim == 1 or any(isinstance(value, str) for value in values.flat)


def _is_blank_column(values: Any) -> bool:
    """With no rows or only blanks, the error about texts is the more helpful one."""
    return np.ndim(values[:1] if isinstance(values, list | tuple) else values) == 1 and bool(
        np.all(pd.isna(list(values)))
    )


def check_questions(X: Any, name: str = "X") -> Questions:
    """From one column of texts, or from a frame's columns ``text`` and ``options``."""
    if has_options(X):
        return Questions(_check_column(X["text"], name), list(map(read_options, X["options"])))
    stems = _check_column(X, name)
    return Questions(stems, [()] * len(stems))


def check_texts(X: Any, name: str = "X") -> list[str]:
    """One text per row of ``X``, which includes any options."""
    return check_questions(X, name).whole()


def _check_column(X: Any, name: str) -> list[str]:
    """Return a list, array, Series or one-column frame of texts as a list."""
    if isinstance(X, str | bytes):
        raise TypeError(
            f"{name} must be a list of texts, not the single string {X[:40]!r}. "
            "Wrap it in a list: [text]."
        )
    values = np.asarray(X, dtype=object)
    if values.ndim == 0:
        raise TypeError(
            f"{name} must be a list, array, Series or one-column frame of texts; "
            f"got {type(X).__name__}."
        )
    if values.shape[1:] not in [(), (1,)]:
        raise ValueError(
            f"{name} must be one column of texts, or a frame with the columns 'text' and "
            f"'options'; got shape {values.shape}. Select the text column, or use a "
            "ColumnTransformer."
        )
    if not len(values):
        raise ValueError(f"{name} is empty; it needs at least one text.")
    texts = values.ravel().tolist()
    bad = [row for row, text in enumerate(texts) if not isinstance(text, str) or not text.strip()]
    if bad:
        raise ValueError(
            f"{name} has a missing, blank or non-text value in {name_row(X, bad[0])}: "
            f"{texts[bad[0]]!r:.60} ({len(bad)} in all). Fill in or drop those rows."
        )
    # A picture inside HTML may take millions of characters, of which none is read.
    too_long = (t for t in texts if len(t) > MAX_CHARACTERS and len(plain_text(t)) > MAX_CHARACTERS)
    if longest := next(too_long, None):
        raise ValueError(
            f"{name} has a text of {len(longest):,} characters in "
            f"{name_row(X, texts.index(longest))}, and the limit is {MAX_CHARACTERS:,}. A model "
            "reads only the first few hundred words, so shorten it or split it."
        )
    return list(map(whole_characters, texts))


def tag_as_embedder(tags: Tags) -> Tags:
    """Tell scikit-learn that a transformer takes one column of texts."""
    tags.input_tags.string = True
    tags.input_tags.one_d_array = True
    tags.input_tags.two_d_array = False
    tags.transformer_tags.preserves_dtype = []
    return tags


def join_columns(table: pd.DataFrame, with_names: bool = False) -> pd.Series:
    """One text per row from the columns that are not blank, such as stem, options and answer.

    The options are sorted, unless the columns go ``with_names`` to a reader that may have to
    find the answer "B" among them.
    """
    if "options" in table and not with_names:
        table = table.assign(options=[sorted(read_options(cell)) for cell in table["options"]])

    def write(cell: Any) -> str:
        if isinstance(cell, list | tuple | np.ndarray):
            return "; ".join(map(str, cell))
        return "" if pd.isna(cell) else str(cell).strip()

    def join(row: tuple[Any, ...]) -> str:
        cells = zip(table, map(write, row), strict=True)
        return "\n".join(f"{name}: {cell}" if with_names else cell for name, cell in cells if cell)

    return pd.Series(list(map(join, table.itertuples(index=False, name=None))), table.index)
