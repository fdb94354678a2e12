"""Ids of rows, students and activities. An id is what it reads as: 7, 7.0 and "7" are one."""

import re
from collections.abc import Iterable
from decimal import Decimal
from functools import cached_property
from numbers import Integral, Real
from typing import Any, Self
from unicodedata import normalize
from uuid import UUID

import numpy as np
import pandas as pd
from xxhash import xxh3_64_intdigest

from semgraph._core.exceptions import warn

#: The first value that had each plain form: a folded string, or the number that it reads as.
Spellings = dict[str | int, Any]

_WHOLE_NUMBER = re.compile(r"([+-]?[0-9]{1,40})(?:\.0+)?")


def name_row(table: Any, position: int) -> str:
    """A row's position for an error message, with its pandas index where that differs."""
    index = getattr(table, "index", None)
    if getattr(index, "name", None) == "row of the file":  # as the readers of files number them
        return f"row {table.index[position]}"
    if index is None or callable(index) or str(index[position]) == str(position):
        return f"row {position}"
    return f"row {position} (index {index[position]})"


def match_columns(table: Any, name: Any) -> list[Any]:
    """The columns called ``name``, or failing that, so called but for case and outer spaces."""
    columns = list(getattr(table, "columns", []))
    exact = [column for column in columns if column == name]
    return exact or [c for c in columns if str(c).strip().lower() == str(name).strip().lower()]


def check_ids(ids: Any, name: str = "ids") -> np.ndarray:
    """Ids as an array of int64 if they all fit one, and of Python objects otherwise."""
    # Made an array, a column of Arrow strings would cost a Python object for each row.
    is_packed = isinstance(getattr(ids, "dtype", None), pd.StringDtype | pd.CategoricalDtype)
    kind = object if isinstance(ids, list | tuple) else None
    values = pd.array(ids, copy=False) if is_packed else np.asarray(ids, kind)
    if values.ndim != 1:
        raise TypeError(f"{name} must be a list of strings or whole numbers; got {ids!r:.60}.")
    if values.dtype.kind == "i":
        return values.astype(np.int64)
    codes, distinct = pd.factorize(values, use_na_sentinel=False)
    clean = [_clean(value) for value in np.asarray(distinct)]
    if None in clean:
        row = int(np.argmax(codes == clean.index(None)))
        raise ValueError(
            f"{name} must hold strings or whole numbers, but {name_row(ids, row)} is missing or "
            f"is neither: {values[row : row + 1].tolist()[0]!r}. Fill it in, or make it a str."
        )
    fits = all(isinstance(value, int) and abs(value) < 2**63 for value in clean)
    return np.array(clean, np.int64 if fits else object)[codes]


def _clean(value: Any) -> int | str | None:
    if isinstance(value, str | UUID):
        return str(value) if str(value).strip() else None
    if isinstance(value, Decimal):  # from a database
        return int(value) if value.is_finite() and value == int(value) else None
    if isinstance(value, bool) or not isinstance(value, Real):
        return None
    # Floats come from a column with blanks. Past this size, different ids have merged.
    exact = 2**24 if isinstance(value, np.float32) else 2**53
    is_whole = isinstance(value, Integral) or (
        float(value).is_integer() and abs(float(value)) <= exact
    )
    return int(value) if is_whole else None  # type: ignore[call-overload]


def id_keys(ids: np.ndarray) -> np.ndarray:
    """A 64-bit hash of each checked id."""
    codes, distinct = pd.factorize(ids)
    return _hash(distinct)[codes]


def distinct_ids(ids: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct ids in the order of their keys, and each id's place among them."""
    codes, spellings = pd.factorize(ids)
    _, first, places = np.unique(_hash(spellings), return_index=True, return_inverse=True)
    return spellings[first], places[codes]


def _hash(ids: np.ndarray) -> np.ndarray:
    written = (str(value).encode(errors="surrogatepass") for value in ids.tolist())
    return np.fromiter(map(xxh3_64_intdigest, written), np.uint64, len(ids))


def find(keys: np.ndarray, known: np.ndarray) -> np.ndarray:
    """The position of each key among distinct ``known`` keys, or -1."""
    inverse, wanted = pd.factorize(keys)
    matches = pd.Index(wanted).get_indexer(known)
    hits = np.flatnonzero(matches >= 0)
    positions = np.full(len(wanted), -1)
    positions[matches[hits]] = hits
    return positions[inverse]


class Roster:
    """Distinct ids of one ``kind``, among which others are found without a pass over them."""

    def __init__(
        self, ids: np.ndarray, kind: str = "known", keys: np.ndarray | None = None
    ) -> None:
        self.ids, self.kind = ids, kind
        self.keys = _hash(ids) if keys is None else keys
        self.order = np.argsort(self.keys)
        self.sorted_keys = self.keys[self.order]

    @cached_property
    def spellings(self) -> Spellings:
        return check_spellings(self.ids.tolist(), f"the {self.kind} ids")

    def extended(self, new: np.ndarray) -> Self:
        return type(self)(np.append(self.ids, new), self.kind, np.append(self.keys, _hash(new)))

    def find(self, ids: np.ndarray) -> np.ndarray:
        """Each id's position, or -1."""
        codes, distinct = pd.factorize(ids)
        keys = _hash(distinct)
        places = self.sorted_keys.searchsorted(keys)
        is_known = places < self.sorted_keys.searchsorted(keys, "right")
        places[is_known], places[~is_known] = self.order[places[is_known]], -1
        return places[codes]

    def warn_of_unknown(self, ids: np.ndarray) -> None:
        """A model can predict for a new id, but a mistyped one must not pass for a known one."""
        if len(unknown := pd.unique(ids[self.find(ids) < 0])):
            warn(
                f"The {self.kind} {unknown.tolist()[0]!r} was not in the fit ({len(unknown)} such "
                f"ids; the fitted ones look like {self.ids[:1].tolist()[0]!r}), so it counts as a "
                "typical one. If it is not new, correct its id."
            )

    def admit(self, ids: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The new ids in key order, and the places of ``ids`` once those are added."""
        codes, distinct = pd.factorize(ids)
        if not (is_new := (places := self.find(distinct)) < 0).any():
            return ids[:0], places[codes]
        new, among_new = distinct_ids(distinct[is_new])
        places[is_new] = len(self.ids) + among_new
        if object in (new.dtype, self.ids.dtype):
            check_spellings(new.tolist(), f"the {self.kind} ids", self.spellings)
        return new, places[codes]


def check_spellings(
    values: Iterable[Any], name: str, known: Spellings | None = None, numbers_only: bool = False
) -> Spellings:
    """Look for one value written in two ways, here or among the ``known``.

    A number beside another spelling of it, such as 7 and "007", is an error: either could have
    been meant. Strings that differ only in case, spaces or a final period are distinct, and get a
    warning. The result can be the ``known`` of a later call.
    """
    seen: Spellings = {}
    lookalikes = []

    def first_spelling(plain: str | int, value: Any) -> Any:
        return known[plain] if known and plain in known else seen.setdefault(plain, value)

    for value in values:
        written = str(value)
        plain = " ".join(normalize("NFC", written).replace("\ufeff", " ").casefold().split())
        if number := _WHOLE_NUMBER.fullmatch(plain):
            _check_same_number(first_spelling(int(number[1]), value), value, name)
        other = written if numbers_only else first_spelling(plain.removesuffix("."), written)
        if other != written:
            lookalikes.append(f"{other!r} and {written!r}")
    if lookalikes:
        warn(
            f"In {name}, {lookalikes[0]} differ only in case, spaces, a final period or the "
            f"encoding of an accent ({len(lookalikes)} such pairs). They are kept apart. If a pair "
            "is one thing, replace that one spelling with the other."
        )
    return seen


def _check_same_number(first: Any, second: Any, name: str) -> None:
    # Two strings such as "7" and "007" are different, since no reader changed either.
    was_converted = isinstance(first, str) != isinstance(second, str) or "." in f"{first}{second}"
    if was_converted and str(first) != str(second):
        raise ValueError(
            f"In {name}, {first!r} and {second!r} look like one value, read once as a number and "
            "once as a string. Read that column alike in every table, as with "
            "read_csv(..., dtype={'student': str}). Then, if both remain, remove the '.0' where "
            "they are one, or rename one where they are two."
        )
