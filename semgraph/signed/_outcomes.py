"""The two labels of an answer, and which of them means right."""

from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd

from semgraph._core.cells import is_blank, refuse
from semgraph._core.ids import name_row
from semgraph._core.labels import check_labels
from semgraph._core.state import Record, immutable
from semgraph.logs._scores import OPPOSITES, read_scores


@immutable
class Outcomes(Record):
    """The sorted ``classes``, of which the one at the position ``right`` is trained on as right.

    Several of scikit-learn's wrappers replace the labels with 0 and 1, so that ``pos_label`` names
    neither. A model can learn with either label as right, and predicts each label all the same,
    but it cannot tell able students from weak ones. ``is_right_known`` is then false.
    """

    classes: np.ndarray
    right: int
    is_right_known: bool = True

    @classmethod
    def read(cls, y: Any, pos_label: Any, name: str = "y") -> Self:
        """From labels among which both occur. Spellings of one number are one label."""
        spellings = np.sort(pd.unique(check_labels(y, name)))
        classes = spellings[~pd.Index(_meanings(spellings), object).duplicated()]
        names, meanings = classes.tolist(), _meanings(classes)
        if len(names) > 2:  # of only two labels, "-" may be the opposite of "+"
            column = pd.Series(y if isinstance(y, pd.Series) else np.ravel(y), name=name)
            if (blanks := is_blank(column)).any():
                refuse(column, blanks, "a blank", "Drop the rows that have no answer.")
        if len(names) != 2:
            remedy = (
                "Drop the rows with a code for 'no score'. Cut penalties and partial credit at a "
                "pass mark, as in y > 0, or model them with ItemResponseModel."
            )
            if len(names) < 2:
                remedy = "Give more answers, or name both labels with partial_fit(X, y, classes)."
            raise ValueError(
                f"{name} must have two labels, right and wrong; got {len(names)}: {names[:5]}. "
                + remedy
            )
        if pos_label is None:
            if set(meanings) not in ({0, 1}, {-1, 1}):
                raise ValueError(f"Say which of {names} is the right answer, with pos_label=.")
            return cls(classes, meanings.index(1))
        wanted, position = _meaning(pos_label), _likely_position(pos_label)
        if isinstance(y, np.ndarray) and y.dtype.kind == "i" and names == [0, 1]:
            return cls(classes, position, is_right_known=wanted == position)
        if wanted in meanings:
            return cls(classes, meanings.index(wanted))
        raise ValueError(f"pos_label={pos_label!r} is not one of the labels, {names}.")

    @property
    def pos_label(self) -> Any:
        self.require_right()
        return self.classes.tolist()[self.right]

    def require_right(self) -> None:
        """Refuse to show what would have the opposite meaning if the other label were right."""
        if not self.is_right_known:
            raise AttributeError(
                "This model can predict, but it does not know which label means right: y held 0 "
                "and 1, and pos_label is neither. scikit-learn's ensembles encode labels so. To "
                "see abilities and difficulties, fit on booleans, such as y == 'correct'."
            )

    def are_right(self, y: Any) -> np.ndarray:
        """Which labels mean right. One that is neither class is an error."""
        codes, spellings = pd.factorize(check_labels(y))
        positions = pd.Index(_meanings(self.classes), object).get_indexer(_meanings(spellings))
        if (is_stranger := positions < 0).any():
            raise ValueError(
                f"y has {spellings[is_stranger][:5].tolist()}, first in "
                f"{name_row(y, int(is_stranger[codes].argmax()))}, but the labels are "
                f"{self.classes.tolist()}. Write them as in fit."
            )
        return (positions == self.right)[codes]


def _meanings(labels: np.ndarray) -> list[Any]:
    return [_meaning(label) for label in labels.tolist()]


def _meaning(label: Any) -> Any:
    """The number that a label spells, as "1.00" and "Correct" spell 1, or else the label."""
    if not isinstance(label, str):
        return int(label) if isinstance(label, bool | np.bool_) else label
    try:
        number = read_scores(pd.Series([label])).item()
    except ValueError:
        return label
    return label if np.isnan(number) else number


def _likely_position(pos_label: Any) -> int:
    """Where a label usually sorts, so that a wrapped model trains exactly as a bare one does."""
    word, meaning = str(pos_label).strip().lower(), _meaning(pos_label)
    if opposite := (OPPOSITES | {wrong: right for right, wrong in OPPOSITES.items()}).get(word):
        return int(word > opposite)
    return int(not isinstance(meaning, Real) or float(meaning) > 0)
