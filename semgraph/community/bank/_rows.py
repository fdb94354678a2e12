"""The ids and texts of a bank's rows."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd

from semgraph._core.ids import check_ids, check_spellings, find, id_keys, name_row
from semgraph._core.labels import check_length
from semgraph._core.state import State, immutable


@immutable
class BankRows:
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
        keys = id_keys(new)
        repeated = find(keys, self.keys) >= 0
        repeated[np.delete(np.arange(n_rows), np.unique(keys, return_index=True)[1])] = True
        if repeated.any():
            row = int(repeated.argmax())
            raise ValueError(
                f"The id {new.tolist()[row]!r} in {name_row(ids, row)} is repeated: each row of "
                "a bank needs an id of its own. To replace a row, remove it first."
            )
        everyone = np.concatenate([self.ids, new])
        if ids is not None and isinstance(new[0], str) != isinstance(everyone[0], str):
            check_spellings(everyone.tolist(), "the bank's ids", numbers_only=True)
        numbers = [int(i) for i in new.tolist() if not isinstance(i, str) or i.isdecimal()]
        new_texts = np.array(texts, object) if texts else np.full(n_rows, None)
        return type(self)(
            everyone,
            np.concatenate([self.keys, keys]),
            np.concatenate([self.texts, new_texts]),
            max([self.next_id, *(number + 1 for number in numbers if number < 2**62)]),
        )

    def locate(self, ids: Any, distinct: bool = False) -> np.ndarray:
        """The positions of the rows with these ids, which may have to be ``distinct``."""
        ids = check_ids(ids)
        positions = find(id_keys(ids), self.keys)
        if (unknown := ids[positions < 0]).size:
            raise ValueError(
                f"ids has {unknown.size} that are not in the bank: {unknown[:5].tolist()}. "
                "The bank's ids are in ids_."
            )
        if distinct and (repeated := ids[pd.Index(positions).duplicated()]).size:
            raise ValueError(f"The id {repeated.tolist()[0]!r} is repeated in ids; give it once.")
        return positions

    def only(self, kept: np.ndarray) -> Self:
        return replace(self, ids=self.ids[kept], keys=self.keys[kept], texts=self.texts[kept])

    def to_state(self) -> State:
        return {"ids": self.ids, "texts": self.texts, "next_id": self.next_id}

    @classmethod
    def from_state(cls, state: State) -> Self:
        return cls(state["ids"], id_keys(state["ids"]), state["texts"], state["next_id"])
