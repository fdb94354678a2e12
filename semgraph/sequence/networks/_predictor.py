"""A trained network on histories, with all that it needs to predict score and seconds."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, ClassVar

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from semgraph._core.device import isolated
from semgraph._core.state import Record, immutable
from semgraph._core.training import Schedule, TrainedNetwork, train
from semgraph.sequence.advice._pathways import Pathways
from semgraph.sequence.features._fallback import THIN_BELOW, Fallback
from semgraph.sequence.features._statistics import LogStatistics
from semgraph.sequence.histories._sequences import Log, Queries, Sequences
from semgraph.sequence.networks._inputs import Design, HistoryEncoder, HistoryInputs
from semgraph.sequence.networks._targets import Targets, target_loss

#: So many pairs of a student and an activity are predicted at a time.
PAIRS_A_BLOCK = 100_000
_LEVELS = np.linspace(0, 1, 1001)
_PREDICTED_ROWS_A_BATCH = 4096
#: A small log still gets this many steps an epoch, as long as its batches keep this size.
_FEWEST_BATCHES, _SMALLEST_BATCH = 16, 32


@immutable
class Predictor(Record):
    """``error_quantiles`` are those of the held-out errors in seconds, counted in spreads."""

    VERSION: ClassVar[int] = 2
    KEYS: ClassVar = {"stats": "norms"}

    stats: LogStatistics
    targets: Targets
    encoder: HistoryEncoder  # a subclass says which, so that it can be read from a state
    network: TrainedNetwork
    error_quantiles: np.ndarray | None
    fallback: Fallback | None
    pathways: Pathways

    def predict(self, log: Log, rows: Queries, device: torch.device) -> pd.DataFrame:
        return self.targets.decode(self.outputs(log, rows, device), rows)

    def intervals(self, log: Log, coverage: float, device: torch.device) -> np.ndarray:
        if self.error_quantiles is None:
            raise ValueError("Intervals are on seconds, and this model was fitted with too few.")
        outputs = self.outputs(log, log.rows, device)
        tail = (1 - coverage) / 2
        lower, upper = np.interp([tail, 1 - tail], _LEVELS, self.error_quantiles)
        spreads = np.exp(outputs[:, 2:]) * [min(lower, 0), max(upper, 0)]
        return self.targets.seconds(outputs[:, 1:2] + spreads)

    def outputs(self, log: Log, rows: Queries, device: torch.device) -> np.ndarray:
        """The three outputs that `Targets` describes, for each row."""
        module = self.network.module(type(self.encoder).build, device)

        def of_block(sequences: Sequences) -> np.ndarray:
            inputs = self.encoder.encode(sequences, self.stats)
            outputs = run(module, inputs, np.arange(len(sequences.rows)))
            if self.fallback is not None and inputs.simple_terms is not None:
                outputs[:, 0] = self.fallback.blend(outputs[:, 0], inputs.simple_terms)
            return outputs

        return self.stats.map_sequences(of_block, log, rows)


@immutable
class TrainingRows:
    """Rows to train on: their inputs and encoded targets, and how to learn from them."""

    inputs: HistoryInputs
    truth: np.ndarray
    loss: str
    batch_size: int

    def losses(
        self, rows: np.ndarray, rng: np.random.Generator
    ) -> Callable[[Any], Iterator[Tensor]]:
        """An epoch over these rows, as `train` takes it."""
        size = min(self.batch_size, max(len(rows) // _FEWEST_BATCHES, _SMALLEST_BATCH))

        def epoch(module: Any) -> Iterator[Tensor]:
            for batch, arguments in self.inputs.batches(rows, size, rng):
                outputs = _forward(module, arguments)
                yield target_loss(outputs, outputs.new_tensor(self.truth[batch]), self.loss)

        return epoch

    def mean_loss(self, module: Any, rows: np.ndarray) -> float:
        outputs, truth = map(torch.tensor, (run(module, self.inputs, rows), self.truth[rows]))
        return target_loss(outputs, truth, self.loss, fits_spread=False).item()

    def error_quantiles(self, module: Any, rows: np.ndarray) -> np.ndarray | None:
        """How far these rows' seconds are from those predicted, counted in predicted spreads."""
        if not len(rows := rows[~np.isnan(self.truth[rows, 1])]):
            return None
        outputs = run(module, self.inputs, rows)
        errors = (self.truth[rows, 1] - outputs[:, 1]) / np.exp(outputs[:, 2])
        return np.quantile(errors, _LEVELS, method="weibull")

    def fit_fallback(self) -> Fallback | None:
        """The simple estimate is of the mean score, so it cannot stand in for a median."""
        terms, scores = self.inputs.simple_terms, self.truth[:, 0]
        if terms is None or not terms.size or self.loss != "auto":
            return None
        is_needed = 0 < (~np.isnan(scores)).sum() < THIN_BELOW
        return Fallback.prior().updated(terms, scores) if is_needed else None

    def train_network(
        self, design: Design, is_held_out: np.ndarray, schedule: Schedule, rng: np.random.Generator
    ) -> TrainedNetwork:
        """Train from scratch, stopping early on the held-out rows."""
        held_out, rows = np.flatnonzero(is_held_out), np.flatnonzero(~is_held_out)
        if not len(rows):
            raise ValueError(
                "There is too little to fit: give ten students, or two attempts of one."
            )
        build, validate = type(design.encoder).build, partial(self.mean_loss, rows=held_out)
        losses = self.losses(rows, rng)
        return train(
            build,
            design.architecture,
            losses,
            validate,
            schedule,
            rng,
            design.averaging,
            tolerance=design.tolerance,
        )


def run(module: Any, inputs: HistoryInputs, rows: np.ndarray) -> np.ndarray:
    """The mean of the members' outputs, for rows in increasing order."""
    outputs = np.empty((len(rows), 3), np.float32)
    with isolated(), torch.no_grad():
        for batch, arguments in inputs.batches(rows, _PREDICTED_ROWS_A_BATCH, None):
            outputs[rows.searchsorted(batch)] = _forward(module, arguments).mean(0).cpu().numpy()
    return outputs


def _forward(module: Any, arguments: dict[str, np.ndarray]) -> Tensor:
    device = next(module.parameters()).device
    return module(**{name: torch.as_tensor(a, device=device) for name, a in arguments.items()})
