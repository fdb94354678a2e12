"""Where a file turns from one topic to the next, as its vectors alone tell.

The constants were chosen on training rows of OpenStax and OATutor, as they are and with a fifth
of the rows moved.
"""

from typing import Self

import numpy as np

from semgraph._core.arrays import row_blocks
from semgraph._core.state import immutable
from semgraph.graph._neighbors import cosines
from semgraph.text._vectors import Vectors

#: Adjacent rows are alike if their mean cosine about the bank's centre is this, and is this many
#: standard errors above zero. Shuffled banks have 0, broad subjects in order 0.05, and lessons 0.5.
_ALIKE, _SIGNIFICANT = 0.02, 4
#: A longer section is taken for several.
LONGEST = 80
#: A section's log-odds are ``gain / likeness · Σ cosines / (rows + pseudo-rows) − cost``.
_GAIN, _PSEUDO_ROWS, _COST = 6.0, 2, 4.0
#: This share of the turns may come anywhere.
_UNSEEN_TURNS = 0.1
#: A row's fit is its mean cosine to the nearest few of the rows within so many places.
_N_BEST, _WINDOW = 3, 5
#: A file that seems to have more strays than this only has broad topics.
_MOST_STRAYS = 0.3
#: However badly a row fits its place, it is a stray with at most this probability.
_SUREST = 0.9


@immutable
class Sections:
    """``turns[i]`` is the expected number of changes of topic between the rows i − 1 and i.

    ``stray`` is each row's probability of having nothing to do with its place.
    """

    are_alike: bool
    turns: np.ndarray
    stray: np.ndarray

    @property
    def is_in_place(self) -> np.ndarray:
        return self.stray < 0.5

    @classmethod
    def of(cls, nodes: Vectors, node_of_row: np.ndarray) -> Self:
        band = centred_band(nodes, node_of_row, LONGEST)
        adjacent = band[1:, 1]
        likeness = float(adjacent.mean()) if len(adjacent) else 0.0
        if likeness <= _ALIKE or likeness * len(adjacent) ** 0.5 < _SIGNIFICANT * adjacent.std():
            return cls(False, np.full(len(band), 1 / LONGEST), np.zeros(len(band)))
        shuffled = np.random.default_rng(0).permutation(node_of_row)
        stray = _stray_chances(_fits(band), _fits(centred_band(nodes, shuffled, _WINDOW + 1)))
        # Strays are left out, or each would seem to end a section.
        kept = np.flatnonzero(stray < 0.5)
        band = centred_band(nodes, node_of_row[kept], LONGEST)
        starts = start_chances(_section_scores(band, max(band[1:, 1].mean(), likeness)))
        starts = -np.log1p(-(1 - _UNSEEN_TURNS) * starts) + _UNSEEN_TURNS * starts.mean()
        so_far = np.interp(np.arange(len(stray)), kept, starts.cumsum())
        return cls(True, np.diff(so_far, prepend=so_far[0]).clip(min=1e-6), stray)


def centred_band(nodes: Vectors, node_of_row: np.ndarray, width: int) -> np.ndarray:
    """``[i, lag]`` is the cosine of the rows i and i − lag about the mean row, for lags from 1."""
    n_rows, lags = len(node_of_row), np.arange(width)
    mean = (np.bincount(node_of_row, minlength=nodes.shape[0]) / n_rows).astype("f") @ nodes
    offsets = (nodes @ mean)[node_of_row] - mean @ mean / 2
    band = np.zeros((n_rows, width), np.float32)
    for rows in row_blocks(n_rows, 256):
        near = slice(max(0, rows.start - width), rows.stop)
        block = nodes[node_of_row[near]]
        products = cosines(block, block) - offsets[near, None] - offsets[near]
        lengths = np.sqrt(products.diagonal().clip(min=1e-4))
        own = np.arange(rows.start, rows.stop)[:, None] - near.start
        earlier = (own - lags).clip(min=0)
        is_pair = (lags > 0) & (lags <= own)
        band[rows] = products[own, earlier] / lengths[own] / lengths[earlier] * is_pair
    return band


def start_chances(scores: np.ndarray) -> np.ndarray:
    """Each row's probability of starting a section, over all the ways to cut the file.

    ``scores[i, k]`` is the log-odds of the section from row i − k to row i.
    """
    n_rows, width = scores.shape
    before, after = np.zeros(n_rows + 1), np.zeros(n_rows + 1)
    for row in range(n_rows):
        k = np.arange(min(width, row + 1))
        before[row + 1] = np.logaddexp.reduce(before[row - k] + scores[row, k])
    for row in reversed(range(n_rows)):
        k = np.arange(min(width, n_rows - row))
        after[row] = np.logaddexp.reduce(scores[row + k, k] + after[row + k + 1])
    return np.exp(before + after - before[-1])[:-1].clip(max=1)


def _section_scores(band: np.ndarray, likeness: float) -> np.ndarray:
    sums = band.cumsum(axis=1, dtype=np.float64)
    for k in range(1, band.shape[1]):  # a section's pairs are its last row's, and the others'
        sums[1:, k] += sums[:-1, k - 1]
    return _GAIN / likeness * sums / (np.arange(band.shape[1]) + 1 + _PSEUDO_ROWS) - _COST


def _fits(band: np.ndarray) -> np.ndarray:
    earlier = band[:, 1 : _WINDOW + 1]
    later = np.column_stack([np.roll(band[:, lag], -lag) for lag in range(1, _WINDOW + 1)])
    return np.sort(np.hstack([earlier, later]), axis=1)[:, -_N_BEST:].mean(axis=1)


def _stray_chances(fits: np.ndarray, shuffled: np.ndarray) -> np.ndarray:
    """A stray fits as the rows of a shuffled file do, and hardly any other row fits so badly."""
    levels = np.array([0, 0.5, 0.75, 0.9, 0.97, 1])
    bins = np.searchsorted(np.quantile(shuffled, levels[1:-1]), fits)
    excess = np.bincount(bins, minlength=len(levels) - 1).clip(min=1) / len(fits) / np.diff(levels)
    share = min(excess[0], _MOST_STRAYS)
    return np.minimum.accumulate(_SUREST * share / excess.clip(min=share))[bins]
