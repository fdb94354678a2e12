"""A trained network on histories, with all that it needs to predict score and seconds."""

from collections.abc import Iterator
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from semgraph._core.device import isolated
from semgraph._core.state import State, immutable
from semgraph._core.training import Schedule, TrainedNetwork, train
from semgraph.sequence._inputs import Batch, Design, Encoder, Inputs
from semgraph.sequence._norms import Norms
from semgraph.sequence._sequences import Log, Queries, Sequences
from semgraph.sequence._targets import Targets, target_loss

#: So many pairs of a student and an activity are predicted at a time.
PAIRS_A_BLOCK = 100_000
_LEVELS = np.linspace(0, 1, 1001)
_PREDICTED_ROWS_A_BATCH = 4096
#: A small log still gets this many steps an epoch, as long as its batches keep this size.
_FEWEST_BATCHES, _SMALLEST_BATCH = 16, 32


@immutable
class Predictor:
    """``error_quantiles`` are those of the held-out errors in seconds, counted in spreads."""

    VERSION: ClassVar[int] = 1
    encoder_type: ClassVar[type[Encoder]]

    norms: Norms
    targets: Targets
    encoder: Encoder
    network: TrainedNetwork
    error_quantiles: np.ndarray | None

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
        module = self.network.module(self.encoder_type.build, device)

        def of_block(sequences: Sequences) -> np.ndarray:
            inputs = self.encoder.encode(sequences, self.norms)
            return run(module, inputs, np.arange(len(sequences.rows)))

        return self.norms.map_sequences(of_block, log, rows)

    def to_state(self) -> State:
        return {
            "norms": self.norms.to_state(),
            "targets": self.targets.to_state(),
            "encoder": self.encoder.to_state(),
            "network": self.network.to_state(),
            "error_quantiles": self.error_quantiles,
        }

    @classmethod
    def from_state(cls, state: State) -> Self:
        return cls(
            Norms.from_state(state["norms"]),
            Targets.from_state(state["targets"]),
            cls.encoder_type.from_state(state["encoder"]),
            TrainedNetwork.from_state(state["network"]),
            state["error_quantiles"],
        )


def train_network(
    design: Design,
    truth: np.ndarray,
    is_held_out: np.ndarray,
    loss: str,
    batch_size: int,
    schedule: Schedule,
    rng: np.random.Generator,
) -> TrainedNetwork:
    """Learn the encoded targets ``truth``, stopping early on the held-out rows."""
    held_out, rows = np.flatnonzero(is_held_out), np.flatnonzero(~is_held_out)
    if not len(rows):
        raise ValueError("There is too little to fit: give ten students, or two attempts of one.")
    size = min(batch_size, max(len(rows) // _FEWEST_BATCHES, _SMALLEST_BATCH))

    def losses(module: Any) -> Iterator[Tensor]:
        for batch in design.inputs.batches(rows, size, rng):
            outputs = _forward(module, batch)
            yield target_loss(outputs, outputs.new_tensor(truth[batch.rows]), loss)

    def validate(module: Any) -> float:
        outputs = torch.from_numpy(run(module, design.inputs, held_out))
        return target_loss(outputs, torch.tensor(truth[held_out]), loss, fits_spread=False).item()

    build = type(design.encoder).build
    return train(build, design.architecture, losses, validate, schedule, rng, design.averaging)


def find_error_quantiles(outputs: np.ndarray, truth: np.ndarray) -> np.ndarray | None:
    """How far the seconds are from those predicted, counted in predicted spreads."""
    errors = ((truth[:, 1] - outputs[:, 1]) / np.exp(outputs[:, 2]))[~np.isnan(truth[:, 1])]
    return np.quantile(errors, _LEVELS, method="weibull") if errors.size else None


def run(module: Any, inputs: Inputs, rows: np.ndarray) -> np.ndarray:
    """The mean of the members' outputs, for rows in increasing order."""
    outputs = np.empty((len(rows), 3), np.float32)
    with isolated(), torch.no_grad():
        for batch in inputs.batches(rows, _PREDICTED_ROWS_A_BATCH, None):
            outputs[rows.searchsorted(batch.rows)] = _forward(module, batch).mean(0).cpu().numpy()
    return outputs


def _forward(module: Any, batch: Batch) -> Tensor:
    device = next(module.parameters()).device
    given = batch.arguments.items()
    return module(**{name: torch.as_tensor(array, device=device) for name, array in given})
