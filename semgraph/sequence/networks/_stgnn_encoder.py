"""The numbers that the STGNN reads about each attempt and each row."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice
from typing import ClassVar, NamedTuple, Self

import numpy as np
from scipy import sparse

from semgraph._core.state import Record, immutable
from semgraph._core.training import Builder, Scaler
from semgraph.graph._catalogue import Catalogue
from semgraph.sequence.features._carry_over import CarryOver, find_cues
from semgraph.sequence.features._difficulty import Tally
from semgraph.sequence.features._fallback import N_TERMS, simple_terms
from semgraph.sequence.features._statistics import LogStatistics
from semgraph.sequence.features._summaries import Summaries, as_table
from semgraph.sequence.histories._sequences import N_FOLDS, Log, Sequences
from semgraph.sequence.networks._inputs import OutcomeScaler
from semgraph.sequence.networks._stgnn_inputs import STGNNInputs
from semgraph.sequence.networks._stgnn_network import STGNN

#: With fewer attempts than this, an embedding of an activity's own would only overfit.
_EMBEDDED_FROM = 100
#: The share of activities that each training fold sees as new, to learn what to do with those.
_HIDDEN_SHARE = 0.05
#: A log is described this many steps at a time. The first few blocks fit the scalers, and their
#: students are a fair sample, since they come in the order of their hashed ids.
_STEPS_A_BLOCK, _SAMPLED_BLOCKS = 2**16, 4
#: The tables of a log with more steps than this are kept in half precision, to save memory.
_MOST_PRECISE_STEPS = 2**19


class _Tables(NamedTuple):
    """The numbers that describe each step, the score first, and each row."""

    steps: np.ndarray
    rows: np.ndarray
    simple_terms: np.ndarray


@immutable
class _Describer(Record):
    """Makes the unscaled tables. Without summaries, as in the paper, there are only outcomes."""

    is_summarised: bool
    outcomes: OutcomeScaler
    carry_over: CarryOver | None

    def describe(self, summaries: Summaries, stats: LogStatistics) -> _Tables:
        outcomes = self.outcomes(summaries.sequences.outcomes)
        if not self.is_summarised:
            nothing = np.empty((len(summaries.rows), 0), np.float32)
            return _Tables(outcomes, nothing, nothing)
        steps = np.column_stack([outcomes, summaries.evidence, summaries.gaps()])
        columns = summaries.columns()
        if self.carry_over is not None:
            cues = find_cues(summaries, stats.scale)
            columns |= self.carry_over.columns(cues, summaries.rows.fold)
        return _Tables(steps, as_table(columns), simple_terms(columns, stats))

    def in_blocks(
        self, log: Log, stats: LogStatistics, by_fold: np.ndarray
    ) -> Iterator[tuple[np.ndarray, _Tables]]:
        for block, summaries in _summarise(log, stats, by_fold):
            yield block, self.describe(summaries, stats)


@immutable
class STGNNEncoder(_Describer):
    """``embeddings`` gives each activity's place among the network's own, where 0 is none.

    The first ``n_skills`` skills have embeddings too.
    """

    build: ClassVar[Builder] = STGNN
    KEYS: ClassVar = {"carry_over": "transfer"}

    steps: Scaler
    rows: Scaler
    embeddings: np.ndarray
    n_skills: int

    @classmethod
    def fit(
        cls,
        log: Log,
        stats: LogStatistics,
        is_summarised: bool,
        is_ordered: bool,
        rng: np.random.Generator,
    ) -> tuple[Self, STGNNInputs]:
        """The encoder, and the training rows as it describes them without their own outcomes."""
        hidden = _hide(stats, rng)
        by_fold = stats.fold_difficulties(log, hidden)
        total = of_others = None
        if is_summarised and is_ordered:
            carry_over = CarryOver.joined(_carry_overs(log, stats, by_fold, hidden))
            total, of_others = carry_over.total(), carry_over.of_others(hidden)
        outcomes = OutcomeScaler.fit(log.outcomes())
        tables = _Describer(is_summarised, outcomes, of_others).in_blocks(log, stats, by_fold)
        sample = list(islice(tables, _SAMPLED_BLOCKS))
        steps = Scaler.fit(np.vstack([part.steps for _, part in sample]))
        rows = Scaler.fit(np.vstack([part.rows for _, part in sample]))
        n_skills = len(stats.skills.names) if stats.skills and is_summarised else 0
        encoder = cls(is_summarised, outcomes, total, steps, rows, np.empty(0, np.int64), n_skills)
        encoder = encoder._grown(stats)
        return encoder, encoder._join(log, stats, chain(sample, tables), hidden)

    def updated(
        self, log: Log, stats: LogStatistics, earlier: Tally, rng: np.random.Generator
    ) -> tuple[Self, STGNNInputs]:
        """The same for later rows. The scalers stay, since the weights were trained on them."""
        encoder, hidden = self._grown(stats), _hide(stats, rng)
        by_fold = stats.fold_difficulties(log, hidden, earlier)
        inputs = encoder._join(log, stats, self.in_blocks(log, stats, by_fold), hidden)
        if self.carry_over is not None:
            later = [part.total() for part in _carry_overs(log, stats, by_fold, hidden)]
            encoder = replace(encoder, carry_over=CarryOver.joined([self.carry_over, *later]))
        return encoder, inputs

    def encode(self, sequences: Sequences, stats: LogStatistics) -> STGNNInputs:
        tables = self.describe(stats.summaries(sequences), stats)
        embeddings = np.pad(self.embeddings, (0, len(sequences.catalogue) - len(self.embeddings)))
        steps, rows = self.steps(tables.steps), self.rows(tables.rows)
        skills = self._skills(stats, sequences.catalogue)
        return STGNNInputs(sequences, steps, rows, tables.simple_terms, embeddings[None], skills)

    def _grown(self, stats: LogStatistics) -> Self:
        """With an embedding for each activity that now has enough attempts."""
        embeddings = np.pad(self.embeddings, (0, len(stats.catalogue) - len(self.embeddings)))
        is_due = (stats.tally.counts.max(axis=1) >= _EMBEDDED_FROM) & (embeddings == 0)
        is_due &= self.is_summarised
        return replace(self, embeddings=embeddings + is_due * (embeddings.max() + is_due.cumsum()))

    def _join(
        self,
        log: Log,
        stats: LogStatistics,
        parts: Iterator[tuple[np.ndarray, _Tables]],
        hidden: np.ndarray,
    ) -> STGNNInputs:
        """The blocks' tables, scaled and end to end."""
        sequences = Sequences.gather(log, log.rows, stats.catalogue)
        precision = np.float32 if len(sequences.first) <= _MOST_PRECISE_STEPS else np.float16
        steps = np.empty((len(sequences.first), len(self.steps.mean)), precision)
        rows = np.empty((len(log.rows), len(self.rows.mean)), precision)
        terms = np.empty((len(log.rows), N_TERMS * self.is_summarised), precision)
        start = 0
        for block, part in parts:
            steps[start : start + len(part.steps)] = self.steps(part.steps)
            rows[block], terms[block] = self.rows(part.rows), part.simple_terms
            start += len(part.steps) - 1  # only the last block keeps its spare step
        skills = self._skills(stats, stats.catalogue)
        return STGNNInputs(sequences, steps, rows, terms, self.embeddings * ~hidden, skills)

    def _skills(self, stats: LogStatistics, catalogue: Catalogue) -> sparse.csr_array | None:
        if stats.skills is None or not self.n_skills:
            return None
        return stats.skills.of(catalogue.ids).tocsr()[:, : self.n_skills]


def _hide(stats: LogStatistics, rng: np.random.Generator) -> np.ndarray:
    """For each fold, the activities that it sees as never attempted."""
    hidden = rng.random((N_FOLDS, len(stats.catalogue))) < _HIDDEN_SHARE
    hidden[0] = False  # the held-out students are judged as new ones will be
    return hidden


def _summarise(
    log: Log, stats: LogStatistics, by_fold: np.ndarray
) -> Iterator[tuple[np.ndarray, Summaries]]:
    """Blocks of training rows, each with its summaries."""
    for block in log.rows.blocks(_STEPS_A_BLOCK):
        sequences = Sequences.gather(log, log.rows[block], stats.catalogue)
        yield block, stats.summaries(sequences, by_fold)


def _carry_overs(
    log: Log, stats: LogStatistics, by_fold: np.ndarray, hidden: np.ndarray
) -> list[CarryOver]:
    """The sums of the first few blocks, but for rows whose activity's difficulty is hidden."""
    shares, parts = stats.scale.places(log.outcomes()[:, 0]), []
    for block, summaries in islice(_summarise(log, stats, by_fold), _SAMPLED_BLOCKS):
        rows = summaries.rows
        counted = np.where(hidden[rows.fold, rows.activity], np.nan, shares[block])
        parts.append(CarryOver.of(find_cues(summaries, stats.scale), counted, rows.fold))
    return parts
