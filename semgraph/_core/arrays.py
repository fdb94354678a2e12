"""Operations on arrays that every task needs, and that NumPy lacks."""

from collections.abc import Iterable, Iterator

import numpy as np


def row_blocks(n_rows: int, size: int = 512) -> Iterator[slice]:
    """Consecutive slices of at most ``size`` rows."""
    return (slice(start, min(start + size, n_rows)) for start in range(0, n_rows, size))


def join_blocks(blocks: Iterable[tuple[slice | np.ndarray, np.ndarray]], n_rows: int) -> np.ndarray:
    """One array from (rows, values) pairs, with never more than one block beside it."""
    for number, (rows, values) in enumerate(blocks):
        if not number:
            joined = np.empty((n_rows, *values.shape[1:]), values.dtype)
        joined[rows] = values
    return joined


def ranges(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """``arange(start, start + length)`` for each pair, one after another."""
    return np.repeat(starts - (lengths.cumsum() - lengths), lengths) + np.arange(lengths.sum())


def ranks_within(groups: np.ndarray) -> np.ndarray:
    """Each entry's place, from 1, within its run of sorted ``groups``."""
    return np.arange(len(groups)) - np.searchsorted(groups, groups) + 1


def add_up(groups: np.ndarray, values: np.ndarray, n_groups: int) -> np.ndarray:
    """The sum of each column of ``values`` in each group."""
    return np.column_stack([np.bincount(groups, column, n_groups) for column in values.T])
