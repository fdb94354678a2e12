"""The labels of a bank's rows."""

from dataclasses import replace
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse

from semgraph._core.labels import collect_classes, count_pairs, encode
from semgraph._core.state import State, immutable

#: Fewer rows than this may well be one text under several labels.
_FEWEST_SWAPPED = 20


@immutable
class RowLabels:
    """``codes`` are positions in ``classes``, which may not change if it ``is_fixed``."""

    classes: np.ndarray
    codes: np.ndarray
    is_fixed: bool

    @classmethod
    def of(cls, labels: np.ndarray, declared: np.ndarray | None = None) -> Self:
        classes = collect_classes(labels) if declared is None else declared
        return cls(classes, np.empty(0, np.int64), declared is not None).extended(labels)

    @property
    def values(self) -> np.ndarray:
        return self.classes[self.codes]

    @property
    def totals(self) -> np.ndarray:
        return np.bincount(self.codes, minlength=len(self.classes))

    def counts(self, groups: np.ndarray) -> sparse.csr_array:
        """Each group's number of rows of each label, given each row's group."""
        return count_pairs(groups, self.codes, (groups.max() + 1, len(self.classes)))

    def declaring(self, classes: np.ndarray | None) -> Self:
        """With its classes fixed from now on, if a later call names them."""
        if classes is None:
            return self
        if not np.array_equal(classes, self.classes):
            raise ValueError(
                f"classes={classes.tolist()} is not the same as classes_, "
                f"{self.classes.tolist()}. Leave it out to allow new labels; ids go in ids=."
            )
        return replace(self, is_fixed=True)

    def extended(self, labels: np.ndarray) -> Self:
        wider = self._admitting(labels)
        return replace(wider, codes=np.concatenate([wider.codes, encode(labels, wider.classes)]))

    def changed(self, rows: np.ndarray, labels: np.ndarray) -> Self:
        wider = self._admitting(labels, will_shrink=True)
        codes = wider.codes.copy()
        codes[rows] = encode(labels, wider.classes)
        return wider._with_only(codes)

    def only(self, kept: np.ndarray) -> Self:
        return self._with_only(self.codes[kept])

    def _admitting(self, labels: np.ndarray, will_shrink: bool = False) -> Self:
        classes = collect_classes(labels, self.classes, will_shrink)
        if len(classes) == len(self.classes):
            return self
        if self.is_fixed:
            raise ValueError(
                f"y has labels that are not in classes: "
                f"{np.setdiff1d(classes, self.classes).tolist()}. "
                "To allow new labels, never pass classes to partial_fit."
            )
        columns = np.searchsorted(classes, self.classes)
        return replace(self, classes=classes, codes=columns[self.codes])

    def _with_only(self, codes: np.ndarray) -> Self:
        """With these codes, and without the classes that they leave unused."""
        if self.is_fixed:
            return replace(self, codes=codes)
        used, codes = np.unique(codes, return_inverse=True)
        return replace(self, classes=collect_classes(self.classes[used]), codes=codes)

    def to_state(self) -> State:
        return {"classes": self.classes, "codes": self.codes, "is_fixed": self.is_fixed}

    @classmethod
    def from_state(cls, state: State) -> Self:
        return cls(state["classes"], state["codes"], state["is_fixed"])


def check_not_swapped(
    labels: np.ndarray, texts: list[str] | None, n_nodes: int, known: np.ndarray | None = None
) -> None:
    """Refuse labels given as ``X``, and texts as ``y``. ``known`` are a bank's labels so far."""
    if known is not None and texts is not None:
        is_swapped = set(known).issuperset(texts) and set(known).isdisjoint(labels)
    else:
        is_many = len(labels) > max(_FEWEST_SWAPPED, 2 * n_nodes)
        is_swapped = is_many and len(pd.unique(labels)) == len(labels)
    if is_swapped:
        raise ValueError("X holds what look like labels, and y does not. Are they swapped?")
