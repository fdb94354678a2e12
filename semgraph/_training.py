"""The one torch training loop: seeding, device, early stopping and progress."""

from collections.abc import Callable, Iterable
from copy import deepcopy
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim.swa_utils import get_ema_multi_avg_fn
from tqdm.auto import tqdm

from semgraph._device import choose_device, one_thread, seeded
from semgraph._parameters import check_count, check_number, check_option
from semgraph._state import State

_OPTIMIZERS = {"adamw": torch.optim.AdamW, "adam": torch.optim.Adam, "radam": torch.optim.RAdam}


@dataclass(eq=False, repr=False)
class Weights(State):
    """A trained network as plain data, which any device and any file can hold."""

    architecture: dict[str, Any]
    arrays: dict[str, np.ndarray]

    def network(self, build: Callable[..., nn.Module], device: torch.device) -> Any:
        """The network in evaluation mode, built on first use."""
        built = vars(self).setdefault("_built", {})
        if device not in built:
            with seeded(0, device):
                network = build(**self.architecture).float()
            network.load_state_dict({name: torch.tensor(a) for name, a in self.arrays.items()})
            built[device] = network.to(device).eval()
        return built[device]


@dataclass(eq=False, repr=False)
class Scaler:
    """Standardises a network's inputs, and caps outliers at six deviations.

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
        return ((table.astype(np.float32, copy=False) - self.mean) * self.scale).clip(-6, 6)


class NetworkMixin:
    """For estimators that train a network. It owns the parameters that they all have."""

    hidden_size: int
    dropout: float
    learning_rate: float
    weight_decay: float
    optimizer: str
    max_epochs: int
    patience: int
    device: str
    progress: bool
    random_state: Any

    def _check_training_parameters(self) -> None:
        for name in ("hidden_size", "max_epochs", "patience"):
            check_count(name, getattr(self, name))
        check_number("dropout", self.dropout, 0, 0.99, closed=True)
        check_number("learning_rate", self.learning_rate)
        check_number("weight_decay", self.weight_decay, closed=True)
        check_option("optimizer", self.optimizer, _OPTIMIZERS)
        choose_device(self.device)

    def _train(
        self,
        build: Callable[..., nn.Module],
        architecture: dict[str, Any],
        losses: Callable[[Any], Iterable[Tensor]],
        validate: Callable[[Any], float],
        rng: np.random.Generator,
        averaging: float = 0.0,
    ) -> Weights:
        """Train until ``validate`` has not fallen for ``patience`` epochs, and keep the best.

        ``losses`` yields one epoch's batch losses. With ``averaging``, the weights that are
        judged and kept are a moving average that retains that share at each step.
        """
        device = choose_device(self.device)
        self.loss_curve_: list[float] = []
        self.validation_curve_: list[float] = []
        bar = tqdm(desc="Training", unit="epoch", delay=2, disable=not self.progress)
        with seeded(int(rng.integers(2**31)), device), one_thread(), bar, torch.enable_grad():
            network = build(**architecture).to(device, torch.float32)
            judged = deepcopy(network).eval()
            optimizer = _OPTIMIZERS[self.optimizer](
                network.parameters(),
                self.learning_rate,
                weight_decay=self.weight_decay,
                foreach=True,
            )
            weights = (list(judged.parameters()), list(network.parameters()))
            best, best_epoch, n_steps = np.inf, 0, 0
            for epoch in range(self.max_epochs):
                history = []
                for loss in losses(network):
                    optimizer.zero_grad()
                    loss.backward()
                    nn.utils.clip_grad_norm_(network.parameters(), 5.0, foreach=True)
                    optimizer.step()
                    history.append(loss.detach())
                    n_steps += 1
                    if averaging:  # short at first, so that the initial weights fade
                        retained = min(averaging, n_steps / (n_steps + 5))
                        get_ema_multi_avg_fn(retained)(*weights, n_steps)
                if not averaging:
                    judged.load_state_dict(network.state_dict())
                with torch.no_grad():
                    current = float(validate(judged))
                self.loss_curve_.append(torch.stack(history).mean().item())
                self.validation_curve_.append(current)
                bar.set_postfix(validation=current, refresh=False)
                bar.update()
                if current < best:
                    best = current
                    best_epoch = epoch
                    state = deepcopy(judged.state_dict())
                if not np.isfinite(current) or epoch - best_epoch >= self.patience:
                    break
        if best == np.inf:
            raise ValueError(f"Training diverged; lower learning_rate={self.learning_rate}.")
        self.n_iter_, self.best_epoch_ = epoch + 1, best_epoch
        return Weights(architecture, {name: a.cpu().numpy() for name, a in state.items()})
