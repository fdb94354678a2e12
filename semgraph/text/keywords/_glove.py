"""Phrase vectors from a GloVe text file, without holding the file in memory."""

from functools import lru_cache
from os import PathLike
from pathlib import Path

import numpy as np

from semgraph.text.backends._folders import file_version
from semgraph.text.keywords._phrases import SPACED_WORD


def glove_vectors(path: str | PathLike[str], phrases: list[str]) -> np.ndarray:
    """The mean of each phrase's known words, or zeros if it has none."""
    path = Path(path).expanduser().resolve()
    offsets, width = _index(path, file_version(path))
    vectors = np.zeros((len(phrases), width), np.float32)
    with path.open("rb") as file:

        def read(word: bytes) -> np.ndarray:
            file.seek(offsets[word])
            return np.array(file.readline().split()[-width:], np.float32)

        for row, phrase in enumerate(phrases):
            words = (word.encode() for word in SPACED_WORD.findall(phrase.lower()))
            if known := [read(word) for word in words if word in offsets]:
                vectors[row] = np.mean(known, axis=0)
    return vectors


@lru_cache(maxsize=2)
def _index(path: Path, version: tuple[int, ...]) -> tuple[dict[bytes, int], int]:
    """Where each word's line starts, and the vectors' width."""
    offsets: dict[bytes, int] = {}
    position, last = 0, b""
    with path.open("rb") as file:
        for line in file:
            offsets.setdefault(line.partition(b" ")[0], position)
            position, last = position + len(line), line.strip() or last
    try:
        width = len(np.array(last.split()[1:], np.float32))
    except ValueError:
        width = 0
    if not width:
        raise ValueError(f"glove={str(path)!r} must be a text file of lines 'word 0.1 0.2 …'.")
    return offsets, width
