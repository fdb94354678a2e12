"""The ids, texts and options of a bank's rows."""

from typing import Any, Self

import numpy as np
import pandas as pd

from semgraph._core.ids import check_ids, check_spellings, find, id_keys, name_row
from semgraph._core.labels import check_length
from semgraph._core.state import State, immutable
from semgraph.text._input import Questions


@immutable
class BankRows:
    """``keys`` are hashes of the ids as written, so 7 and "7" name the same row.

    A row that came as a vector has the text ``None``, and a row without ``options`` has ``None``
    there. ``next_id`` only ever rises.
    """

    ids: np.ndarray
    keys: np.ndarray
    texts: np.ndarray
    options: np.ndarray
    next_id: int

    @classmethod
    def empty(cls) -> Self:
        nothing = np.empty(0, object)
        return cls(np.empty(0, np.int64), np.empty(0, np.uint64), nothing, nothing, 0)

    @property
    def questions(self) -> Questions:
        """A row that came as a vector has an empty stem."""
        return Questions([text or "" for text in self.texts], [cell or () for cell in self.options])

    def extended(self, n_rows: int, ids: Any, questions: Questions | None) -> Self:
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
        texts = options = np.full(n_rows, None)
        if questions is not None:
            texts = np.array(questions.stems, object)
            options = np.fromiter((cell or None for cell in questions.options), object, n_rows)
        return type(self)(
            everyone,
            np.concatenate([self.keys, keys]),
            np.concatenate([self.texts, texts]),
            np.concatenate([self.options, options]),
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
        columns = (self.ids, self.keys, self.texts, self.options)
        ids, keys, texts, options = (column[kept] for column in columns)
        return type(self)(ids, keys, texts, options, self.next_id)

    def to_state(self) -> State:
        return {
            "ids": self.ids,
            "texts": self.texts,
            "options": self.options,
            "next_id": self.next_id,
        }

    @classmethod
    def from_state(cls, state: State) -> Self:
        ids = state["ids"]
        options = state.get("options", np.full(len(ids), None))  # version 1 had none
        return cls(ids, id_keys(ids), state["texts"], options, state["next_id"])
