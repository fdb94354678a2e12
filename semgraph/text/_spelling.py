"""How a text is spelt, as a short vector that needs no fitting.

A text's features are hashed, and each adds its weight, with a sign, to a few dimensions that its
hash picks. This is a sparse random projection of the counts, so it keeps their cosines.

Saved models hold these vectors. Any change to them needs a new version of the embedder's state.
"""

from collections.abc import Iterator
from hashlib import blake2b
from itertools import chain
from typing import NamedTuple

import numpy as np
import regex
from xxhash import xxh3_64_intdigest

from semgraph.text._vectors import unit_rows
from semgraph.text.keywords._words import UNSPACED

#: Half as many dimensions cost 0.3 points of accuracy, and four times as many gained 0.1.
WIDTH = 1120
_FINGERPRINT_BYTES = 32
_LONGEST_GRAM = 5
_DIMENSIONS_PER_FEATURE = 2

#: A word or one symbol. In scripts that are written without spaces, each letter counts as one.
_TOKEN = regex.compile(rf"[\w--[{UNSPACED}]]+|\S", regex.V1)
#: Exercises that differ in their numbers are on one topic, so all numbers are spelt alike.
_NUMBER = regex.compile(r"\d+")
_SYMBOL = regex.compile(r"[^\p{Letter}\p{Mark}\s_]")  # a line of underscores is a gap in prose
#: Texts are sketched together up to this many characters, so that the work stays in the cache.
_BLOCK_CHARACTERS = 2**15
_HASH_BITS = 40
#: Odd numbers whose bits look random, from SplitMix64.
_STEP, _MIXER = np.uint64(0x9E3779B97F4A7C15), np.uint64(0xBF58476D1CE4E5B9)


class SpellingFeatures(NamedTuple):
    """One entry per occurrence of a feature in a text."""

    rows: np.ndarray
    hashes: np.ndarray


def sketch(texts: list[str]) -> np.ndarray:
    """Unit vectors in which the texts' runs of characters and their words count equally."""
    vectors = np.empty((len(texts), WIDTH), np.float32)
    for rows in _blocks(texts):
        block = [_NUMBER.sub("0", text.casefold()) for text in texts[rows]]
        parts = (_project(find(block), len(block)) for find in (_character_grams, _word_grams))
        vectors[rows] = unit_rows(sum(map(unit_rows, parts)))
    return vectors


def fingerprints(texts: list[str]) -> np.ndarray:
    """Vectors that are equal for equal texts, and unrelated for any others."""
    digests = (blake2b(text.encode(), digest_size=_FINGERPRINT_BYTES).digest() for text in texts)
    return np.frombuffer(b"".join(digests), np.int8).reshape(len(texts), -1).astype(np.float32)


def symbol_shares(texts: list[str]) -> np.ndarray:
    """The share of each text's characters that are digits, punctuation or other symbols."""
    return np.array([len(_SYMBOL.findall(text)) / len(text) for text in texts])


def _blocks(texts: list[str]) -> Iterator[slice]:
    block = np.cumsum([len(text) for text in texts]) // _BLOCK_CHARACTERS
    starts = [0, *(np.flatnonzero(np.diff(block)) + 1)]
    return map(slice, starts, [*starts[1:], len(texts)])


def _character_grams(texts: list[str]) -> SpellingFeatures:
    """Runs of characters within words, which have a space on each side."""
    padded = [f" {' '.join(text.split())} " for text in texts]
    codes = np.frombuffer("".join(padded).encode("utf-32-le"), "<u4").astype(np.uint64)
    rows = np.repeat(np.arange(len(texts), dtype=np.uint64), [len(text) for text in padded])
    is_letter = codes != ord(" ")
    hashes, is_inside, found = codes, np.ones(len(codes), bool), []
    for n in range(2, _LONGEST_GRAM + 1):
        hashes = _mix(hashes[:-1]) + codes[n - 1 :]
        is_inside = is_inside[:-1] & is_letter[n - 2 : -1] if n > 2 else is_inside[:-1]
        starts = np.flatnonzero(is_inside if n > 2 else is_letter[:-1] | is_letter[1:])
        found.append(SpellingFeatures(rows[starts], hashes[starts]))
    return SpellingFeatures(*map(np.concatenate, zip(*found, strict=True)))


def _word_grams(texts: list[str]) -> SpellingFeatures:
    """Words and symbols, alone and in pairs."""
    tokens = [_TOKEN.findall(text) for text in texts]
    rows = np.repeat(np.arange(len(texts), dtype=np.uint64), [len(text) for text in tokens])
    encoded = map(str.encode, chain.from_iterable(tokens))
    singles = np.fromiter(map(xxh3_64_intdigest, encoded), np.uint64, len(rows))
    firsts = np.flatnonzero(rows[:-1] == rows[1:])
    pairs = _mix(singles[firsts]) + singles[firsts + 1]
    return SpellingFeatures(np.concatenate([rows, rows[firsts]]), np.concatenate([singles, pairs]))


def _project(features: SpellingFeatures, n_rows: int) -> np.ndarray:
    """Each feature weighs one plus the logarithm of its count in the text."""
    keys = features.rows << _HASH_BITS | _mix(features.hashes) >> (64 - _HASH_BITS)
    keys, counts = np.unique(keys, return_counts=True)
    starts = (keys >> _HASH_BITS).astype(np.intp) * WIDTH
    hashes, weights = keys & (2**_HASH_BITS - 1), 1 + np.log(counts)
    sums = np.zeros(n_rows * WIDTH)
    for _ in range(_DIMENSIONS_PER_FEATURE):
        hashes = _mix(hashes)
        dimensions = ((hashes >> 32) * WIDTH >> 32).astype(np.intp)
        sums += np.bincount(starts + dimensions, np.where(hashes & 1, weights, -weights), len(sums))
    return sums.reshape(n_rows, WIDTH)


def _mix(hashes: np.ndarray) -> np.ndarray:
    """New hashes, in which each bit depends on all the old ones."""
    hashes = (hashes + _STEP) * _MIXER
    hashes = (hashes ^ hashes >> 31) * _MIXER
    return hashes ^ hashes >> 29
