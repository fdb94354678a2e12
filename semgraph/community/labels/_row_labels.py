"""The labels of a bank's rows, and how predictions are given back in the same form."""

from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse

from semgraph._core.labels import collect_classes, count_pairs, encode
from semgraph._core.state import Record, immutable
from semgraph.community.labels._paths import Level, find_levels, tidy_paths

#: The forms in which several tags come, and are given back.
COLLECTIONS = {"list": list, "set": set, "tuple": tuple}
MATRICES = ("dense", "sparse", "frame")
#: Fewer rows than this may well be one text under several labels.
_FEWEST_SWAPPED = 20


@immutable
class RowLabels(Record):
    """The row ``rows[i]`` has the label ``classes[codes[i]]``. The pairs are distinct and sorted.

    A row that ``is_labelled`` may have no tag at all. The ``declared`` classes stay even without
    rows, and if the classes are ``fixed`` no other may join them. The ``form`` is ``"single"``,
    a key of `COLLECTIONS`, one of `MATRICES`, or ``None`` if no row has been labelled. ``columns``
    are the classes in the order of the frame that they came in, if they did.
    """

    classes: np.ndarray
    rows: np.ndarray
    codes: np.ndarray
    is_labelled: np.ndarray
    form: str | None
    declared: np.ndarray
    is_fixed: bool
    separator: str | None
    columns: np.ndarray

    @classmethod
    def of(
        cls, rows: np.ndarray, values: np.ndarray, is_labelled: np.ndarray, form: str | None
    ) -> Self:
        """From checked labels, each of which belongs to the row at the same place in ``rows``."""
        classes, none = np.sort(pd.unique(values)), np.empty(0, object)
        n_classes = max(len(classes), 1)
        rows, codes = np.divmod(np.unique(rows * n_classes + encode(values, classes)), n_classes)
        return cls(classes, rows, codes, is_labelled, form, none, False, None, none)

    @classmethod
    def blank(cls, n_rows: int = 0, separator: str | None = None) -> Self:
        """Rows without labels, which is what ``y=None`` stands for."""
        labels = cls.of(np.empty(0, np.int64), np.empty(0, object), np.zeros(n_rows, bool), None)
        return replace(labels, separator=separator)

    @property
    def has_tags(self) -> bool:
        """Whether a row may have several labels."""
        return self.form not in (None, "single")

    @cached_property
    def totals(self) -> np.ndarray:
        return np.bincount(self.codes, minlength=len(self.classes))

    @cached_property
    def order(self) -> np.ndarray | slice:
        """The classes as users see them. Metrics compare frames by position, not by name."""
        if not len(self.columns):
            return slice(None)
        first = encode(self.columns, self.classes)
        return np.concatenate([first, np.setdiff1d(np.arange(len(self.classes)), first)])

    @property
    def ordered_classes(self) -> np.ndarray:
        return self.classes[self.order]

    @property
    def ordered_totals(self) -> np.ndarray:
        return self.totals[self.order]

    @cached_property
    def levels(self) -> list[Level]:
        return find_levels(self.classes, self.separator)

    @cached_property
    def every_row_has_a_tag(self) -> bool:
        return len(np.unique(self.rows)) == np.count_nonzero(self.is_labelled)

    def codes_among(self, classes: np.ndarray) -> np.ndarray:
        """The ``codes`` as positions among more ``classes``."""
        return encode(self.classes, classes)[self.codes]

    def counts(self, groups: np.ndarray) -> sparse.csr_array:
        """Each group's number of rows of each label, given each row's group."""
        return count_pairs(groups[self.rows], self.codes, (groups.max() + 1, len(self.classes)))

    def cells(self, rows: np.ndarray) -> np.ndarray:
        """The label, or the tags, of each of some rows. An unlabelled row has ``None``."""
        is_labelled = self.is_labelled[rows]
        starts = np.searchsorted(self.rows, rows[is_labelled])
        if self.has_tags:
            stops = np.searchsorted(self.rows, rows[is_labelled], "right")
            lists = (self.classes[self.codes[a:b]] for a, b in zip(starts, stops, strict=True))
            known = self._collect(lists, len(starts))
        else:
            known = self.classes[self.codes[starts]]
        if is_labelled.all():
            return known
        cells = np.full(len(rows), None)
        cells[is_labelled] = known
        return cells

    def all_cells(self) -> np.ndarray:
        return self.cells(np.arange(len(self.is_labelled)))

    def cells_of(self, chosen: np.ndarray, classes: np.ndarray) -> np.ndarray:
        """The label, or the tags, that each row of a boolean matrix has ``chosen``."""
        if self.has_tags:
            return self._collect((classes[row] for row in chosen), len(chosen))
        return classes[chosen.argmax(axis=1)]

    def _collect(self, lists: Any, n_rows: int) -> np.ndarray:
        kind = COLLECTIONS.get(str(self.form), list)
        return np.fromiter((kind(tags.tolist()) for tags in lists), object, n_rows)

    def declaring(self, classes: np.ndarray | None, fix: bool = False) -> Self:
        """With classes that stay even without rows. To ``fix`` them is to allow no others."""
        if classes is None or not (len(classes) or fix):
            return self
        classes = collect_classes(tidy_paths(classes, self.separator))
        if fix and len(self.classes) and not np.array_equal(classes, self.classes):
            raise ValueError(
                f"classes={classes.tolist()} is not the same as classes_, "
                f"{self.classes.tolist()}. Leave it out to allow new labels; ids go in ids=."
            )
        declared = collect_classes(classes, self.declared, will_shrink=True)
        return replace(self._admitting(classes), declared=declared, is_fixed=self.is_fixed or fix)

    def extended(self, given: Self) -> Self:
        """With more rows."""
        wider = self._joining(given)
        return replace(
            wider,
            rows=np.concatenate([wider.rows, len(self.is_labelled) + given.rows]),
            codes=np.concatenate([wider.codes, given.codes_among(wider.classes)]),
            is_labelled=np.concatenate([self.is_labelled, given.is_labelled]),
        )

    def changed(self, positions: np.ndarray, given: Self) -> Self:
        """With other labels, or none, for the rows at these positions."""
        wider = self._joining(given, will_shrink=True)
        kept = ~np.isin(self.rows, positions)
        rows = np.concatenate([self.rows[kept], positions[given.rows]])
        codes = np.concatenate([wider.codes[kept], given.codes_among(wider.classes)])
        is_labelled, order = self.is_labelled.copy(), np.lexsort([codes, rows])
        is_labelled[positions] = given.is_labelled
        return wider._left_with(rows[order], codes[order], is_labelled)

    def only(self, kept: np.ndarray) -> Self:
        pairs = kept[self.rows]
        rows = (kept.cumsum() - 1)[self.rows[pairs]]
        return self._left_with(rows, self.codes[pairs], self.is_labelled[kept])

    def _joining(self, given: Self, will_shrink: bool = False) -> Self:
        """With room for the ``given`` labels. The first form of tags stays the bank's."""
        wider = self.declaring(given.declared)._admitting(given.classes, will_shrink)
        if self.has_tags or given.form is None:
            return wider
        return replace(wider, form=given.form, columns=given.columns)

    def _admitting(self, labels: np.ndarray, will_shrink: bool = False) -> Self:
        classes = collect_classes(labels, self.classes, will_shrink)
        if len(classes) == len(self.classes):
            return self
        if self.is_fixed:
            raise ValueError(
                "y has labels that are not in classes: "
                f"{np.setdiff1d(classes, self.classes).tolist()}. "
                "To allow new labels, never pass classes to partial_fit."
            )
        return replace(self, classes=classes, codes=self.codes_among(classes))

    def _left_with(self, rows: np.ndarray, codes: np.ndarray, is_labelled: np.ndarray) -> Self:
        """With only these pairs, and without the classes that are neither in them nor declared."""
        kept = np.union1d(codes, encode(self.declared, self.classes))
        classes, codes = collect_classes(self.classes[kept]), np.searchsorted(kept, codes)
        return replace(self, classes=classes, rows=rows, codes=codes, is_labelled=is_labelled)


def check_not_swapped(
    given: RowLabels, texts: list[str] | None, n_nodes: int, known: np.ndarray | None = None
) -> None:
    """Refuse labels given as ``X``, and texts as ``y``. ``known`` are a bank's labels so far."""
    used = given.classes[given.totals > 0]
    if known is not None and texts is not None:
        names = set(known.tolist())
        is_swapped = len(used) > 0 and names.issuperset(texts) and names.isdisjoint(used)
    else:
        is_swapped = len(given.codes) == len(used) > max(_FEWEST_SWAPPED, 2 * n_nodes)
    if is_swapped:
        raise ValueError("X holds what look like labels, and y does not. Are they swapped?")
