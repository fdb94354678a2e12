"""Tables by activity id, which stand apart from any catalogue."""

from typing import Self

import numpy as np
import pandas as pd

from semgraph._core.ids import id_keys
from semgraph._core.state import immutable


def distinct_ids(ids: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct ids in the order of their keys, and each id's place among them."""
    codes, spellings = pd.factorize(ids)
    _, first, places = np.unique(id_keys(spellings), return_index=True, return_inverse=True)
    return spellings[first], places[codes]


@immutable
class Lookup:
    """Finds ids among distinct known ones, in a time that does not grow with those."""

    sorted_keys: np.ndarray
    order: np.ndarray

    @classmethod
    def of(cls, ids: np.ndarray) -> Self:
        keys = id_keys(ids)
        return cls(np.sort(keys), np.argsort(keys))

    def find_ids(self, ids: np.ndarray) -> np.ndarray:
        """Each id's position, or -1."""
        codes, distinct = pd.factorize(ids)
        keys = id_keys(distinct)
        left, right = (self.sorted_keys.searchsorted(keys, side) for side in ("left", "right"))
        places = np.full(len(keys), -1)
        places[left < right] = self.order[left[left < right]]
        return places[codes]
