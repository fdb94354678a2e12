"""Room for names on a map, beside the points that they name. Lengths are in points of type."""

import numpy as np

_CELL = 2
#: The most of any community that one name may hide. A small one is thus never covered.
_MOST_HIDDEN = 0.15
#: A name moves this far to hide one community's worth of points less.
_DETOUR = 1500
_GAPS = [5, 12, 20, 30, 42, 56, 72, 90]
_ANGLES = np.linspace(0, 2 * np.pi, 24, endpoint=False)
#: Room for the markers' own width around a name.
_MARGIN = 3


class Room:
    """The space in a ``frame`` of some width and height, which names take one after another."""

    def __init__(self, frame: np.ndarray, points: np.ndarray, communities: np.ndarray) -> None:
        _, codes, sizes = np.unique(communities, return_inverse=True, return_counts=True)
        edges = [np.arange(0, length + 2 * _CELL, _CELL) for length in frame]
        shares = np.histogramdd(points, edges, weights=1 / sizes[codes])[0]
        self._frame = frame
        self._totals = np.pad(shares.cumsum(axis=0).cumsum(axis=1), [(1, 0), (1, 0)])
        self._taken = np.empty((0, 2, 2))
        self._lines = np.empty((0, 2))

    def take(self, anchor: np.ndarray, size: np.ndarray) -> np.ndarray | None:
        """The way from ``anchor`` to the middle of the best free box of this size, if any is."""
        half = size / 2 + _MARGIN
        directions = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])
        to_edge = 1 / (np.abs(directions) / half).max(axis=1)
        gaps = np.repeat(_GAPS, len(directions))
        offsets = np.concatenate([directions * (to_edge + gap)[:, None] for gap in _GAPS])
        low, high = anchor + offsets - half, anchor + offsets + half
        hidden = self._hidden(low, high)
        is_free = ((low >= 0) & (high <= self._frame)).all(axis=1) & (hidden <= _MOST_HIDDEN)
        is_free &= ~_overlap(low, high, self._taken[:, 0], self._taken[:, 1])
        is_free &= ~_overlap(low, high, self._lines, self._lines)
        ranked = np.argsort(gaps + _DETOUR * hidden, kind="stable")
        for best in ranked[is_free[ranked]]:
            line = np.linspace(anchor, anchor + offsets[best], 30)
            is_blocked = _overlap(line, line, self._taken[:, 0], self._taken[:, 1])
            is_crossed = _overlap(line - _CELL, line + _CELL, self._lines, self._lines)
            if not (is_blocked | is_crossed).any():
                self._taken = np.concatenate([self._taken, [[low[best], high[best]]]])
                self._lines = np.concatenate([self._lines, line])
                return offsets[best]
        return None

    def _hidden(self, low: np.ndarray, high: np.ndarray) -> np.ndarray:
        """The sum of the communities' shares under each box, from a summed-area table."""
        left, bottom = (low.clip(0, self._frame) // _CELL).astype(int).T
        right, top = (high.clip(0, self._frame) // _CELL).astype(int).T + 1
        totals = self._totals
        return totals[right, top] - totals[left, top] - totals[right, bottom] + totals[left, bottom]


def _overlap(low: np.ndarray, high: np.ndarray, lows: np.ndarray, highs: np.ndarray) -> np.ndarray:
    """Whether each box from ``low`` to ``high`` meets any from ``lows`` to ``highs``."""
    across, up = ((low[:, [i]] < highs[:, i]) & (high[:, [i]] > lows[:, i]) for i in range(2))
    return np.count_nonzero(across & up, axis=1) > 0
