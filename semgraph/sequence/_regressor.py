"""What the networks on histories share: fitting and predicting."""

from collections.abc import Callable, Iterator
from typing import Any, Protocol, Self

import numpy as np
import pandas as pd
import torch
from sklearn.base import RegressorMixin
from sklearn.utils import Tags
from torch import Tensor

from semgraph._core.device import choose_device, one_thread
from semgraph._core.estimator import atomic, make_generator
from semgraph._core.parameters import check_count, check_number, check_option
from semgraph._core.training import NetworkMixin
from semgraph.sequence._base import HistoryEstimator
from semgraph.sequence._difficulty import on_model_scale
from semgraph.sequence._per_target import mean_r2
from semgraph.sequence._sequences import Log, Rows, Sequences
from semgraph.sequence._targets import (
    NAMES,
    TargetScale,
    check_order,
    name_targets,
    read_targets,
    target_loss,
)

_LEVELS = np.linspace(0, 1, 1001)


class Inputs(Protocol):
    """A network's view of some rows."""

    def batches(
        self, rows: np.ndarray, size: int, rng: np.random.Generator | None
    ) -> Iterator[tuple[np.ndarray, tuple[Any, ...]]]:
        """About ``size`` of the rows at a time, each with the network's arguments."""


class HistoryRegressor(RegressorMixin, NetworkMixin, HistoryEstimator):
    """Base class for networks that predict score and seconds.

    A network returns the three outputs of `TargetScale` for each member of an ensemble.
    """

    loss: str
    batch_size: int
    score_range: Any
    _build: Callable[..., Any]
    _averaging = 0.0

    def _prepare(self, log: Log, rng: np.random.Generator) -> tuple[Inputs, dict[str, Any]]:
        """The training rows' inputs, and the arguments of `_build`."""
        raise NotImplementedError

    def _inputs(self, sequences: Sequences) -> Inputs:
        raise NotImplementedError

    @atomic
    def fit(self, X: Any, y: Any) -> Self:
        """Train on the rows of ``X``, stopping early on a tenth of its students.

        Parameters
        ----------
        X : DataFrame
            Rows from :func:`make_histories`. Attempts that are not among them are not read.
        y : DataFrame, Series or array
            Their ``score``, their ``seconds``, or both. Blanks are left out of the loss.

        Returns
        -------
        self : object
            The fitted regressor.
        """
        self._check_training_parameters()
        check_count("batch_size", self.batch_size)
        check_option("loss", self.loss, ["auto", "absolute"])
        log, rng = Log.read(X), make_generator(self.random_state)
        stored = log.outcomes()
        self.target_names_ = name_targets(y, stored)
        targets = read_targets(y, self.target_names_, len(log.rows))
        check_order(X, y, targets, stored)
        for name, column in zip(NAMES, targets.T, strict=True):
            if name in self.target_names_ and np.isnan(column).all():
                raise ValueError(f"Every {name} in y is blank. Pass {name}=None to make_histories.")
        self._scale = TargetScale.fit(targets, self.score_range, y)
        self._is_flat = np.ndim(y) == 1
        self.score_range_ = (float(self._scale.low[0]), float(self._scale.high[0]))

        log, order = log.for_fit(rng, usable=~np.isnan(targets).all(axis=1))
        logged = pd.DataFrame(on_model_scale(log.outcomes()))
        self._usual = np.stack([logged.mean(), logged.std().replace(0, 1)])
        inputs, architecture = self._prepare(log, rng)
        encoded = self._scale.encode(targets[order])
        held_out = np.flatnonzero(log.rows.fold == 0)
        train = np.flatnonzero(log.rows.fold > 0)
        if not len(train):
            raise ValueError(
                "There is too little to fit: give ten students, or two attempts of one."
            )
        truth = torch.tensor(encoded, device=choose_device(self.device))
        # A small log still needs several steps an epoch.
        size = min(self.batch_size, max(len(train) // 16, 32))

        def losses(network: Any) -> Iterator[Tensor]:
            for rows, arguments in inputs.batches(train, size, rng):
                yield target_loss(network(*arguments), truth[rows], self.loss)

        def validate(network: Any) -> float:
            outputs = _run(network, inputs, held_out)
            return target_loss(outputs, truth[held_out], self.loss, fits_spread=False).item()

        self._weights = self._train(
            self._build, architecture, losses, validate, rng, self._averaging
        )
        self._calibrate(self._outputs(inputs, held_out), encoded[held_out, 1])
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Predict each row's targets from its whole history.

        Parameters
        ----------
        X : DataFrame
            Rows from :func:`make_histories`, of any students.

        Returns
        -------
        targets : ndarray of shape (n_samples, n_targets), or (n_samples,) if ``y`` was
            The expected score and the median seconds, in the order of ``target_names_``.
        """
        log = self._read(X)
        predicted = self._predict(log, log.rows).to_numpy(copy=True)
        return predicted[:, 0] if self._is_flat else predicted

    def predict_interval(self, X: Any, coverage: float = 0.9) -> np.ndarray:
        """Bound each row's seconds.

        The network predicts a spread for each row, and the errors of the students held out in
        ``fit`` set how many spreads are needed.

        Parameters
        ----------
        X : DataFrame
            Rows from :func:`make_histories`.
        coverage : float, default=0.9
            The share of attempts that should fall within their bounds.

        Returns
        -------
        bounds : ndarray of shape (n_samples, 2)
            The lower and the upper bound.
        """
        check_number("coverage", coverage, 0, 1)
        log = self._read(X)
        if self._error_quantiles is None:
            raise ValueError("Intervals are on seconds, and this model was fitted with too few.")
        outputs = self._outputs_for(log, log.rows)
        tail = (1 - coverage) / 2
        lower, upper = np.interp([tail, 1 - tail], _LEVELS, self._error_quantiles)
        spreads = np.exp(outputs[:, 2:]) * [min(lower, 0), max(upper, 0)]
        return self._scale.seconds(outputs[:, 1:2] + spreads)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the mean of the targets' R², each over its non-blank rows.

        Parameters
        ----------
        X : DataFrame
            Rows from :func:`make_histories`.
        y : DataFrame, Series or array
            Their targets.
        sample_weight : array-like of shape (n_samples,), default=None
            The rows' weights.

        Returns
        -------
        r2 : float
            At most 1.
        """
        log = self._read(X)
        columns = [NAMES.index(name) for name in self.target_names_]
        truth = read_targets(y, self.target_names_, len(X))[:, columns]
        return mean_r2(truth, self._predict(log, log.rows).to_numpy(), sample_weight)

    def _predict(self, log: Log, rows: Rows) -> pd.DataFrame:
        outputs = self._outputs_for(log, rows)
        return pd.DataFrame(self._scale.decode(outputs), columns=NAMES)[self.target_names_]

    def _step_outcomes(self, sequences: Sequences) -> np.ndarray:
        """Each step's score and seconds on a scale of about one, with blanks in the middle."""
        return np.nan_to_num((on_model_scale(sequences.outcomes) - self._usual[0]) / self._usual[1])

    def _outputs_for(self, log: Log, rows: Rows) -> np.ndarray:
        def outputs(sequences: Sequences) -> np.ndarray:
            return self._outputs(self._inputs(sequences), np.arange(len(sequences.rows)))

        return self._map_sequences(outputs, log, rows)

    def _outputs(self, inputs: Inputs, rows: np.ndarray) -> np.ndarray:
        network = self._weights.network(self._build, choose_device(self.device))
        with torch.no_grad(), one_thread():
            return _run(network, inputs, rows).cpu().numpy()

    def _calibrate(self, outputs: np.ndarray, seconds: np.ndarray) -> None:
        errors = ((seconds - outputs[:, 1]) / np.exp(outputs[:, 2]))[~np.isnan(seconds)]
        self._error_quantiles = (
            np.quantile(errors, _LEVELS, method="weibull") if errors.size else None
        )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags


def _run(network: Any, inputs: Inputs, rows: np.ndarray) -> Tensor:
    """The mean of the members' outputs, for rows in increasing order."""
    parts = [
        (part, network(*given).mean(dim=0)) for part, given in inputs.batches(rows, 4096, None)
    ]
    order = np.argsort(np.concatenate([part for part, _ in parts]))
    return torch.cat([outputs for _, outputs in parts])[order]
