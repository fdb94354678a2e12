"""The one torch training loop: seeding, device, early stopping and progress."""

from collections.abc import Callable, Iterable
from copy import deepcopy
from dataclasses import fields
from functools import cached_property, partial
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim.swa_utils import get_ema_multi_avg_fn

from semgraph._core.device import OwnGenerator, choose_device, isolated, seeded
from semgraph._core.parameters import check_count, check_number, check_option
from semgraph._core.progress import progress_bar
from semgraph._core.state import Record, immutable

_OPTIMIZERS: dict[str, Callable[..., torch.optim.Optimizer]] = {
    "adamw": partial(torch.optim.AdamW, fused=True),
    "adam": partial(torch.optim.Adam, fused=True),
    "radam": partial(torch.optim.RAdam, foreach=True),  # torch has no fused one
}
_MAX_GRADIENT_NORM = 5.0
#: The moving average is shorter for about this many steps, so that the initial weights fade.
_AVERAGING_WARM_UP = 5
#: A scaled input is capped at this many deviations, so that an outlier cannot swamp the rest.
_MAX_DEVIATIONS = 6

#: Makes a network from its architecture. The network's ``named_weights()`` gives each of its
#: parameters under a name of ours, which outlasts those that torch and PyG choose.
Builder = Callable[..., nn.Module]


@immutable
class Schedule:
    """How to train. Every estimator with a network has these as parameters."""

    learning_rate: float
    weight_decay: float
    optimizer: str
    max_epochs: int
    patience: int
    device: torch.device
    progress: bool

    @classmethod
    def of(cls, estimator: Any) -> Self:
        """Check the parameters that all the networks share, and take those of the loop."""
        for name in ("hidden_size", "max_epochs", "patience"):
            check_count(name, getattr(estimator, name))
        check_number("dropout", estimator.dropout, 0, 0.99, closed=True)
        check_number("learning_rate", estimator.learning_rate)
        check_number("weight_decay", estimator.weight_decay, closed=True)
        check_option("optimizer", estimator.optimizer, _OPTIMIZERS)
        given = {field.name: getattr(estimator, field.name) for field in fields(cls)}
        given["device"] = choose_device(estimator.device)
        return cls(**given)


@immutable
class TrainedNetwork(Record):
    """A network as plain data, which any device and any file can hold, and how it was trained."""

    architecture: dict[str, Any]
    weights: dict[str, np.ndarray]
    loss_curve: list[float]
    validation_curve: list[float]
    best_epoch: int

    @property
    def n_epochs(self) -> int:
        return len(self.loss_curve)

    def module(self, build: Builder, device: torch.device) -> Any:
        """The network in evaluation mode, built on first use."""
        if device not in self._modules:
            with isolated():
                with OwnGenerator():
                    network: Any = build(**self.architecture).float()
                _set_weights(network, self.weights)
                self._modules[device] = network.to(device).eval()
        return self._modules[device]

    @cached_property
    def _modules(self) -> dict[torch.device, nn.Module]:
        return {}


@immutable
class Scaler(Record):
    """Standardises a network's inputs, and caps outliers.

    A column that was constant in training stays zero, since its weights are untrained.
    """

    mean: np.ndarray
    scale: np.ndarray

    @classmethod
    def fit(cls, table: np.ndarray) -> Self:
        mean = table.mean(axis=0, dtype=float)
        deviation = table.std(axis=0, dtype=float)
        scale = np.divide(1, deviation, out=np.zeros_like(mean), where=deviation > 1e-6)
        return cls(mean.astype(np.float32), scale.astype(np.float32))

    def __call__(self, table: np.ndarray) -> np.ndarray:
        scaled = (table.astype(np.float32, copy=False) - self.mean) * self.scale
        return scaled.clip(-_MAX_DEVIATIONS, _MAX_DEVIATIONS)


def train(
    build: Builder,
    architecture: dict[str, Any],
    losses: Callable[[Any], Iterable[Tensor]],
    validate: Callable[[Any], float] | None,
    schedule: Schedule,
    rng: np.random.Generator,
    averaging: float = 0.0,
    start: dict[str, np.ndarray] | None = None,
    tolerance: float = 0.0,
) -> TrainedNetwork:
    """Train until ``validate`` has not fallen for ``patience`` epochs, and keep the best weights.

    ``losses`` yields one epoch's batch losses. With ``averaging``, the weights that are judged
    and kept are a moving average that retains that share at each step. Training goes on from
    the weights ``start`` if there are any, and without ``validate`` it keeps the last ones.
    Only a fall of more than ``tolerance`` in all renews the patience.
    """
    loss_curve: list[float] = []
    validation_curve: list[float] = []
    best, best_epoch, n_steps = np.inf, 0, 0
    to_beat, last_gain = np.inf, 0
    bar = progress_bar("Training", "epoch", schedule.progress)
    with seeded(int(rng.integers(2**31)), schedule.device), isolated(), bar:
        network = build(**architecture).to(schedule.device, torch.float32)
        if start is not None:
            _set_weights(network, start)
        judged: Any = deepcopy(network).eval()
        parameters, averages = list(network.parameters()), list(judged.parameters())
        optimizer = _OPTIMIZERS[schedule.optimizer](
            parameters, schedule.learning_rate, weight_decay=schedule.weight_decay
        )
        for epoch in range(schedule.max_epochs):
            batch_losses = []
            for loss in losses(network):
                optimizer.zero_grad()
                loss.backward()
                nn.utils.clip_grad_norm_(parameters, _MAX_GRADIENT_NORM, foreach=True)
                optimizer.step()
                batch_losses.append(loss.detach())
                n_steps += 1
                if averaging:
                    retained = min(averaging, n_steps / (n_steps + _AVERAGING_WARM_UP))
                    get_ema_multi_avg_fn(retained)(averages, parameters, n_steps)
            if not averaging:
                judged.load_state_dict(network.state_dict())
            loss_curve.append(torch.stack(batch_losses).mean().item())
            with torch.no_grad():
                current = float(validate(judged)) if validate else loss_curve[-1]
            validation_curve.append(current)
            bar.set_postfix(validation=current, refresh=False)
            bar.update()
            if current < best or (validate is None and np.isfinite(current)):
                best, best_epoch, weights = current, epoch, _copy_weights(judged)
            if current < to_beat or validate is None:
                to_beat, last_gain = current - tolerance, epoch
            if not np.isfinite(current) or epoch - last_gain >= schedule.patience:
                break
    if best == np.inf:
        raise ValueError(f"Training diverged; lower learning_rate={schedule.learning_rate}.")
    return TrainedNetwork(architecture, weights, loss_curve, validation_curve, best_epoch)


def _set_weights(network: Any, weights: dict[str, np.ndarray]) -> None:
    with torch.no_grad():
        for name, parameter in network.named_weights().items():
            parameter.copy_(torch.tensor(weights[name]))


def _copy_weights(network: Any) -> dict[str, np.ndarray]:
    return {name: w.detach().cpu().numpy().copy() for name, w in network.named_weights().items()}
