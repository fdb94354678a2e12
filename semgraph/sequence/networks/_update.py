"""Teaching a fitted STGNN a day's new attempts, without the earlier ones."""

from dataclasses import replace

import numpy as np
import torch

from semgraph._core.training import Schedule, TrainedNetwork, train
from semgraph.sequence.networks._predictor import TrainingRows
from semgraph.sequence.networks._stgnn_encoder import STGNNEncoder
from semgraph.sequence.networks._stgnn_network import STGNN

#: New rows that are all the evidence there is get this many epochs, and fewer get their share.
_FULL_EPOCHS = 10
#: The steps shrink with this power of the new rows' share of the evidence, so that a small
#: update cannot undo what the earlier rows taught.
_STEP_POWER = 0.5
#: An update is too short to average out the noise of a higher learning rate than this.
_HIGHEST_RATE = 0.006
#: So many rows, of students in the order of their hashed ids, are enough to check the intervals.
_CHECKED_ROWS = 1000


def update_errors(
    quantiles: np.ndarray | None,
    network: TrainedNetwork,
    training: TrainingRows,
    share: float,
    device: torch.device,
) -> np.ndarray | None:
    """Move the intervals towards the errors that the network makes before it learns the rows."""
    if np.isnan(training.truth[:, 1]).all():
        return quantiles
    rows = np.arange(min(len(training.truth), _CHECKED_ROWS))
    found = training.error_quantiles(network.module(STGNN, device), rows)
    if quantiles is None or found is None:
        return found if quantiles is None else quantiles
    return (1 - share) * quantiles + share * found


def tune_network(
    network: TrainedNetwork,
    training: TrainingRows,
    share: float,
    schedule: Schedule,
    rng: np.random.Generator,
    averaging: float,
) -> TrainedNetwork:
    """Go on training on rows that are this ``share`` of all that were learnt."""
    schedule = replace(
        schedule,
        learning_rate=min(schedule.learning_rate, _HIGHEST_RATE) * share**_STEP_POWER,
        max_epochs=min(schedule.max_epochs, int(np.ceil(share * _FULL_EPOCHS))),
    )
    losses = training.losses(np.arange(len(training.truth)), rng)
    tuned = train(
        STGNN, network.architecture, losses, None, schedule, rng, averaging, network.weights
    )
    return replace(network, weights=tuned.weights)


def with_embeddings(network: TrainedNetwork, encoder: STGNNEncoder) -> TrainedNetwork:
    """With zeros, which change nothing yet, for each embedding that the encoder has added."""
    n_embeddings = int(encoder.embeddings.max())
    room = ((0, n_embeddings - network.architecture["n_embeddings"]), (0, 0))
    embeddings = np.pad(network.weights["activity_embeddings"], room)
    return replace(
        network,
        architecture=network.architecture | {"n_embeddings": n_embeddings},
        weights=network.weights | {"activity_embeddings": embeddings},
    )
