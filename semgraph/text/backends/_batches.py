"""Cutting texts into batches that need no padding."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

#: Even prose of long words has a token in every this many characters.
_CHARACTERS_PER_TOKEN = 6


class TokenBatch(NamedTuple):
    """The positions of some texts, their vectors, and whether the model read only their start."""

    rows: np.ndarray
    vectors: np.ndarray
    is_truncated: bool


def batch_by_length(lengths: np.ndarray, max_tokens: int) -> Iterator[np.ndarray]:
    """Positions of equally long texts, in batches of at most ``max_tokens`` or of one text.

    Besides wasting work, padding would change a vector's last bits with its batch.
    """
    order = np.argsort(lengths, kind="stable")
    for group in np.split(order, np.flatnonzero(np.diff(lengths[order])) + 1):
        size = max(1, max_tokens // max(1, lengths[group[0]]))
        yield from np.array_split(group, -(-len(group) // size))


def trim(text: str, limit: int, count_tokens: Callable[[str], int]) -> str:
    """A start of the text that has twice the tokens that are read, and so the same vector.

    A tokenizer works through a whole text before it truncates.
    """
    size = 2 * limit * _CHARACTERS_PER_TOKEN
    while len(text) > 2 * size:
        if count_tokens(text[:size]) >= 2 * limit:
            return text[:size]
        size *= 2
    return text
