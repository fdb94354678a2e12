"""The numbers that the STGNN reads about each attempt and each row."""

from collections.abc import Iterator
from itertools import chain
from typing import ClassVar, NamedTuple, Self

import numpy as np
from scipy import sparse

from semgraph._core.state import State, immutable
from semgraph._core.training import Builder, Scaler
from semgraph.graph._catalogue import Catalogue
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
#: A large log is described this many steps at a time. The first block fits the scalers, and its
#: students are a fair sample, since they come in the order of their hashed ids.
_STEPS_A_BLOCK = 2**18


class _Tables(NamedTuple):
    """The numbers that describe each step, the score first, and each row."""

    steps: np.ndarray
    rows: np.ndarray


@immutable
class STGNNEncoder:
    """``embeddings`` gives each activity's place among the network's own, where 0 is none.

    The first ``n_skills`` skills have embeddings too.
    """

    build: ClassVar[Builder] = STGNN

    is_summarised: bool
    outcomes: OutcomeScaler
    steps: Scaler
    rows: Scaler
    embeddings: np.ndarray
    n_skills: int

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
        by_fold, blocks = norms.fold_difficulties(log, hidden), log.rows.blocks(_STEPS_A_BLOCK)
        parts = (Sequences.gather(log, log.rows[block], norms.catalogue) for block in blocks)
        tables = (
            _tables(norms.summaries(part, by_fold), outcomes, is_summarised) for part in parts
        )
        first = next(tables)
        n_skills = len(norms.skills.names) if norms.skills and is_summarised else 0
        scalers = Scaler.fit(first.steps), Scaler.fit(first.rows)
        encoder = cls(is_summarised, outcomes, *scalers, embeddings, n_skills)
        steps, rows = encoder._join(blocks, chain([first], tables), sequences)
        skills = encoder._skills(norms, norms.catalogue)
        return encoder, STGNNInputs(sequences, steps, rows, embeddings * ~hidden, skills)

    def encode(self, sequences: Sequences, norms: Norms) -> STGNNInputs:
        tables = _tables(norms.summaries(sequences), self.outcomes, self.is_summarised)
        embeddings = np.pad(self.embeddings, (0, len(sequences.catalogue) - len(self.embeddings)))
        steps, rows = self.steps(tables.steps), self.rows(tables.rows)
        skills = self._skills(norms, sequences.catalogue)
        return STGNNInputs(sequences, steps, rows, embeddings[None], skills)

    def _join(
        self, blocks: list[np.ndarray], parts: Iterator[_Tables], sequences: Sequences
    ) -> _Tables:
        """The blocks' tables, scaled. Several are kept in half precision, to save memory."""
        precision = np.float32 if len(blocks) == 1 else np.float16
        steps = np.empty((len(sequences.first), len(self.steps.mean)), precision)
        rows = np.empty((len(sequences.rows), len(self.rows.mean)), precision)
        start = 0
        for block, part in zip(blocks, parts, strict=True):
            steps[start : start + len(part.steps)] = self.steps(part.steps)
            rows[block] = self.rows(part.rows)
            start += len(part.steps) - 1  # only the last block keeps its spare step
        return _Tables(steps, rows)

    def _skills(self, norms: Norms, catalogue: Catalogue) -> sparse.csr_array | None:
        if norms.skills is None or not self.n_skills:
            return None
        return norms.skills.of(catalogue.ids).tocsr()[:, : self.n_skills]

    def to_state(self) -> State:
        return {
            "is_summarised": self.is_summarised,
            "outcomes": self.outcomes.to_state(),
            "steps": self.steps.to_state(),
            "rows": self.rows.to_state(),
            "embeddings": self.embeddings,
            "n_skills": self.n_skills,
        }

    @classmethod
    def from_state(cls, state: State) -> Self:
        return cls(
            state["is_summarised"],
            OutcomeScaler.from_state(state["outcomes"]),
            Scaler.from_state(state["steps"]),
            Scaler.from_state(state["rows"]),
            state["embeddings"],
            state["n_skills"],
        )


def _tables(summaries: Summaries, scaler: OutcomeScaler, is_summarised: bool) -> _Tables:
    outcomes = scaler(summaries.sequences.outcomes)
    if not is_summarised:
        return _Tables(outcomes, np.empty((len(summaries.rows), 0), np.float32))
    steps = np.column_stack([outcomes, summaries.evidence, summaries.gaps()])
    return _Tables(steps, as_table(summaries.columns()))
