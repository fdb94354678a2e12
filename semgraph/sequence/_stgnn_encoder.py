"""The numbers that the STGNN reads about each attempt and each row."""

from typing import ClassVar, NamedTuple, Self

import numpy as np

from semgraph._core.state import State, immutable
from semgraph._core.training import Builder, Scaler
from semgraph.sequence._inputs import OutcomeScaler
from semgraph.sequence._norms import Norms
from semgraph.sequence._sequences import N_FOLDS, Log, Sequences
from semgraph.sequence._stgnn_inputs import STGNNInputs
from semgraph.sequence._stgnn_network import STGNN
from semgraph.sequence._summaries import Summaries, as_table

#: With fewer attempts than this, an embedding of an activity's own would only overfit.
_EMBEDDED_FROM = 100
#: The share of activities that each training fold sees as new, to learn what to do with those.
_HIDDEN_SHARE = 0.05


class _Tables(NamedTuple):
    """The numbers that describe each step, the score first, and each row."""

    steps: np.ndarray
    rows: np.ndarray


@immutable
class STGNNEncoder:
    """``embeddings`` gives each activity's place among the network's own, where 0 is none."""

    build: ClassVar[Builder] = STGNN

    is_summarised: bool
    outcomes: OutcomeScaler
    steps: Scaler
    rows: Scaler
    embeddings: np.ndarray

    @classmethod
    def fit(
        cls, log: Log, norms: Norms, is_summarised: bool, rng: np.random.Generator
    ) -> tuple[Self, STGNNInputs]:
        """The encoder, and the training rows as it describes them without their own outcomes."""
        hidden = rng.random((N_FOLDS, len(norms.catalogue))) < _HIDDEN_SHARE
        hidden[0] = False  # the held-out students are judged as new ones will be
        is_embedded = (norms.tally.counts.max(axis=1) >= _EMBEDDED_FROM) & is_summarised
        embeddings = is_embedded.cumsum() * is_embedded
        outcomes = OutcomeScaler.fit(log.outcomes())
        sequences = Sequences.gather(log, log.rows, norms.catalogue)
        tables = _tables(norms.training_summaries(log, sequences, hidden), outcomes, is_summarised)
        steps, rows = Scaler.fit(tables.steps), Scaler.fit(tables.rows)
        inputs = STGNNInputs(
            sequences, steps(tables.steps), rows(tables.rows), embeddings * ~hidden
        )
        return cls(is_summarised, outcomes, steps, rows, embeddings), inputs

    def encode(self, sequences: Sequences, norms: Norms) -> STGNNInputs:
        tables = _tables(norms.summaries(sequences), self.outcomes, self.is_summarised)
        embeddings = np.pad(self.embeddings, (0, len(sequences.catalogue) - len(self.embeddings)))
        steps, rows = self.steps(tables.steps), self.rows(tables.rows)
        return STGNNInputs(sequences, steps, rows, embeddings[None])

    def to_state(self) -> State:
        return {
            "is_summarised": self.is_summarised,
            "outcomes": self.outcomes.to_state(),
            "steps": self.steps.to_state(),
            "rows": self.rows.to_state(),
            "embeddings": self.embeddings,
        }

    @classmethod
    def from_state(cls, state: State) -> Self:
        return cls(
            state["is_summarised"],
            OutcomeScaler.from_state(state["outcomes"]),
            Scaler.from_state(state["steps"]),
            Scaler.from_state(state["rows"]),
            state["embeddings"],
        )


def _tables(summaries: Summaries, scaler: OutcomeScaler, is_summarised: bool) -> _Tables:
    outcomes = scaler(summaries.sequences.outcomes)
    if not is_summarised:
        return _Tables(outcomes, np.empty((len(summaries.rows), 0), np.float32))
    steps = np.column_stack([outcomes, summaries.evidence, summaries.gaps()])
    return _Tables(steps, as_table(summaries.columns()))
