"""What a Leiden estimator has learnt, and how that changes."""

from dataclasses import replace
from operator import attrgetter
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from semgraph._core.labels import count_pairs
from semgraph._core.state import State, immutable
from semgraph.community._bank import Bank
from semgraph.community._label_model import LabelModel, ReadoutSettings
from semgraph.community._row_labels import RowLabels
from semgraph.text._vectors import Vectors

# A new label needs prototypes of its own, which means refitting the read-out. Each 1% of growth
# earns one such refit, and this many can be saved up. So a new label is learnt at once, while
# a flood of them keeps the stream's cost proportional to its length.
_MAX_REFITS = 32.0


@immutable
class FittedBank:
    """A bank, and for a classifier its ``labels`` and the ``model`` of them.

    ``n_learnt`` is the number of rows at the read-out's last fit.
    """

    VERSION: ClassVar[int] = 1

    bank: Bank
    labels: Any = None
    model: Any = None
    n_learnt: int = 0
    refits: float = 0

    reader = property(attrgetter("bank.reader"))
    communities = property(attrgetter("bank.communities"))
    community_of_row = property(attrgetter("bank.community_of_row"))

    def table(self, rows: np.ndarray) -> pd.DataFrame:
        table = self.bank.table(rows)
        if self.labels is not None:
            table.insert(1, "label", self.labels.classes[self.labels.codes[rows]])
        return table

    def logits(self, vectors: Vectors) -> np.ndarray:
        return self.model.logits(self.model.readout.scores(vectors, self.communities))

    def top_scores(self, vectors: Vectors) -> np.ndarray | None:
        return None if self.model is None else self.model.top_scores(vectors, self.communities)

    def to_state(self) -> State:
        return {
            "bank": self.bank.to_state(),
            "labels": self.labels and self.labels.to_state(),
            "model": self.model and self.model.to_state(),
            "n_learnt": self.n_learnt,
            "refits": self.refits,
        }

    @classmethod
    def from_state(cls, state: State) -> Self:
        return cls(
            Bank.from_state(state["bank"]),
            state["labels"] and RowLabels.from_state(state["labels"]),
            state["model"] and LabelModel.from_state(state["model"]),
            state["n_learnt"],
            state["refits"],
        )


def learn_labels(
    bank: Bank, labels: RowLabels, settings: ReadoutSettings, refits: float = _MAX_REFITS
) -> FittedBank:
    """Fit the read-out on a whole bank."""
    counts = labels.counts(bank.index.node_of_row)
    model = LabelModel.fit(bank.index.vectors, counts, bank.communities, labels.classes, settings)
    return FittedBank(bank, labels, model, len(labels.codes), refits)


def learn_new_rows(
    before: FittedBank, bank: Bank, labels: RowLabels, vectors: Vectors, settings: ReadoutSettings
) -> FittedBank:
    """Bring the read-out up to date with the last rows of ``bank``, which are ``vectors``."""
    n_new, n_classes = vectors.shape[0], len(labels.classes)
    refits = min(before.refits + 100 * n_new / len(labels.codes), _MAX_REFITS)
    then, since = (
        np.bincount(codes, minlength=n_classes)
        for codes in np.split(labels.codes, [before.n_learnt])
    )
    if before.model.readout.HAS_PROTOTYPES and (since > then).any() and refits >= 1:
        return learn_labels(bank, labels, settings, refits - 1)
    readout = before.model.readout.updated(
        vectors,
        count_pairs(np.arange(n_new), labels.codes[-n_new:], (n_new, n_classes)),
        bank.communities.of_node[bank.index.node_of_row[-n_new:]],
        np.searchsorted(labels.classes, before.labels.classes),
    )
    model = before.model.with_readout(readout, labels.classes, labels.totals, settings.class_weight)
    return replace(before, bank=bank, labels=labels, model=model, refits=refits)
