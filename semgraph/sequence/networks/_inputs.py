"""How a network on histories is fed."""

from collections.abc import Iterator
from typing import ClassVar, NamedTuple, Protocol, Self

import numpy as np
import pandas as pd

from semgraph._core.state import Record, State, immutable
from semgraph._core.training import Builder
from semgraph.sequence.features._difficulty import on_model_scale
from semgraph.sequence.features._statistics import LogStatistics
from semgraph.sequence.histories._sequences import Sequences

#: Some rows' positions, and the network's arguments for them by name.
Batch = tuple[np.ndarray, dict[str, np.ndarray]]


class HistoryInputs(Protocol):
    """A network's view of some rows."""

    @property
    def simple_terms(self) -> np.ndarray | None:
        """What a `Fallback` reads, if the network has one."""

    def batches(
        self, rows: np.ndarray, size: int, rng: np.random.Generator | None
    ) -> Iterator[Batch]:
        """About ``size`` of the rows at a time. With an ``rng``, they are shuffled to train on."""


class HistoryEncoder(Protocol):
    """Turns sequences into the inputs of the network that ``build`` makes."""

    build: ClassVar[Builder]

    def encode(self, sequences: Sequences, stats: LogStatistics) -> HistoryInputs: ...


class Design(NamedTuple):
    """A network to train. ``averaging`` and ``tolerance`` are those of `train`."""

    encoder: HistoryEncoder
    inputs: HistoryInputs
    architecture: State
    averaging: float = 0.0
    tolerance: float = 0.0


@immutable
class OutcomeScaler(Record):
    """Puts scores and seconds on a scale of about one, with blanks in the middle."""

    mean: np.ndarray
    deviation: np.ndarray

    @classmethod
    def fit(cls, outcomes: np.ndarray) -> Self:
        logged = pd.DataFrame(on_model_scale(outcomes))
        return cls(logged.mean().to_numpy(), logged.std().replace(0, 1).to_numpy())

    def __call__(self, outcomes: np.ndarray) -> np.ndarray:
        return np.nan_to_num((on_model_scale(outcomes) - self.mean) / self.deviation)
