"""The ids and texts of a bank's rows."""

from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from xxhash import xxh3_64_intdigest

from semgraph.community._labels import check_length
from semgraph.graph._index import find
from semgraph.text._input import name_row


@dataclass(eq=False, repr=False)
class Rows:
    """``keys`` are hashes of the ids as written, so 7 and "7" name the same row.

    A row that came as a vector has the text ``None``. ``next_id`` only ever rises.
    """

    ids: np.ndarray
    keys: np.ndarray
    texts: np.ndarray
    next_id: int

    @classmethod
    def empty(cls) -> Self:
        return cls(np.empty(0, np.int64), np.empty(0, np.uint64), np.empty(0, object), 0)

    def extended(self, n_rows: int, ids: Any, texts: list[str] | None) -> Self:
        new = self.next_id + np.arange(n_rows) if ids is None else check_ids(ids)
        check_length(new, n_rows, "ids")
        keys = _hash(new)
        repeated = find(keys, self.keys) >= 0
        repeated[np.delete(np.arange(n_rows), np.unique(keys, return_index=True)[1])] = True
        if repeated.any():
            row = int(repeated.argmax())
            raise ValueError(
                f"The id {new.tolist()[row]!r} in {name_row(ids, row)} is repeated: each row of "
                "a bank needs an id of its own. To replace a row, remove it first."
            )
        numbers = [int(i) for i in new.tolist() if not isinstance(i, str) or i.isdecimal()]
        return type(self)(
            np.concatenate([self.ids, new]),
            np.concatenate([self.keys, keys]),
            np.concatenate([self.texts, np.array(texts, object) if texts else np.full(n_rows, None)]),
            max([self.next_id, *(number + 1 for number in numbers if number < 2**62)]),
        )

    def locate(self, ids: Any) -> np.ndarray:
        """The positions of the rows with these ids."""
        ids = check_ids(ids)
        positions = find(_hash(ids), self.keys)
        if (unknown := ids[positions < 0]).size:
            raise ValueError(
                f"ids has {unknown.size} that are not in the bank: {unknown[:5].tolist()}. "
                "The bank's ids are in ids_."
            )
        return positions

    def only(self, kept: np.ndarray) -> Self:
        return replace(self, ids=self.ids[kept], keys=self.keys[kept], texts=self.texts[kept])


def check_ids(ids: Any) -> np.ndarray:
    """Ids as an array of int64 if they all fit one, and of Python objects otherwise."""
    values = np.asarray(list(ids) if isinstance(ids, set | frozenset) else ids, dtype=object)
    if values.ndim != 1:
        raise TypeError(f"ids must be a list of strings or whole numbers; got {ids!r:.60}.")
    clean: list[int | str] = []
    for row, value in enumerate(values):
        # Floats come from a column with blanks, and are exact only up to 2⁵³.
        is_whole = isinstance(value, Real) and value % 1 == 0 and abs(float(value)) <= 2**53
        if isinstance(value, str) and value.strip():
            clean.append(str(value))
        elif (is_whole or isinstance(value, Integral)) and not isinstance(value, bool):
            clean.append(int(value))
        else:
            raise ValueError(
                f"ids must be strings or whole numbers, but {name_row(ids, row)} is {value!r}."
            )
    fits = all(isinstance(value, int) and abs(value) < 2**63 for value in clean)
    return np.array(clean, np.int64 if fits else object)


def _hash(ids: np.ndarray) -> np.ndarray:
    written = (str(value).encode(errors="surrogatepass") for value in ids.tolist())
    return np.fromiter(map(xxh3_64_intdigest, written), np.uint64, len(ids))
