"""Score and seconds between their own units and a network's outputs."""

from typing import Any, Self

import numpy as np
import pandas as pd
import torch
from scipy.special import expit
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from semgraph._core.columns import READERS, as_frame, read_scores
from semgraph._core.ids import name_row
from semgraph._core.state import State, immutable

NAMES = list(READERS)
#: This puts the seconds' absolute error on about the scale of the score's cross-entropy.
_SECONDS_WEIGHT = 0.5
#: The spread only sizes the intervals, so it has little say in what the network learns.
_SPREAD_WEIGHT = 0.05
_LARGEST_EXPONENT = 700


def name_targets(y: Any, stored: np.ndarray) -> list[str]:
    """Which targets the columns of ``y`` are. ``stored`` are the same rows' logged outcomes."""
    table = _check_table(y, len(stored))
    if set(table) <= set(NAMES) and table.columns.is_unique:
        return list(table)
    if table.shape[1] == 2:
        return list(NAMES)
    is_seconds = np.array_equal(read_scores(table.iloc[:, 0]), stored[:, 1], equal_nan=True)
    return ["seconds" if is_seconds or np.isnan(stored[:, 0]).all() else "score"]


def _check_table(y: Any, n_rows: int) -> pd.DataFrame:
    if y is None or np.ndim(y) not in (1, 2) or np.shape(y)[1:] not in [(), (1,), (2,)]:
        raise ValueError("y must be the second table from make_histories, or one of its columns.")
    if len(y) != n_rows:
        raise ValueError(f"X has {n_rows} rows, but y has {len(y)}.")
    return as_frame(y)


def read_targets(y: Any, names: list[str], n_rows: int) -> np.ndarray:
    """Score and seconds as two columns, with NaN for blanks and for a target not in ``names``."""
    table = _check_table(y, n_rows)
    if not set(names) <= set(table):
        if table.shape[1] != len(names) or set(table) & set(NAMES):
            raise ValueError(f"y must have the targets {names}; it has {list(table)}.")
        table = table.set_axis(names, axis=1)
    blank = np.full(n_rows, np.nan)
    return np.column_stack([READERS[n](table[n]) if n in names else blank for n in NAMES])


@immutable
class Targets:
    """The columns of ``y``. Scores map onto [0, 1], and seconds onto ``log(1 + seconds)``, scaled.

    A network has three outputs: the score's logit, the seconds, and the log of their spread.
    """

    names: list[str]
    is_flat: bool
    score_range: tuple[float, float]
    seconds_range: tuple[float, float]
    centre: float
    spread: float

    @classmethod
    def fit(cls, y: Any, names: list[str], values: np.ndarray, score_range: Any) -> Self:
        """From ``y``, and the ``values`` that `read_targets` found in it."""
        for name, column in zip(NAMES, values.T, strict=True):
            if name in names and np.isnan(column).all():
                raise ValueError(f"Every {name} in y is blank. Pass {name}=None to make_histories.")
        known = [column[~np.isnan(column)] for column in values.T]
        scores, seconds = (column if column.size else np.zeros(1) for column in known)
        low, high = (scores.min(), scores.max()) if score_range is None else _check(score_range)
        if (outside := (values[:, 0] < low) | (values[:, 0] > high)).any():
            row = int(outside.argmax())
            raise ValueError(
                f"The score {values[row, 0]} in {name_row(y, row)} is outside "
                f"score_range={score_range!r}."
            )
        logs = np.log1p(np.sort(seconds))
        return cls(
            names,
            np.ndim(y) == 1,
            (float(low), float(high)),
            (float(seconds.min()), float(seconds.max())),
            float(logs.mean()),
            float(logs.std()) or 1.0,
        )

    def encode(self, values: np.ndarray) -> np.ndarray:
        low, high = self.score_range
        scores = (values[:, 0] - low) / ((high - low) or 1.0)
        seconds = (np.log1p(values[:, 1]) - self.centre) / self.spread
        return np.column_stack([scores, seconds]).astype(np.float32)

    def decode(self, outputs: np.ndarray) -> pd.DataFrame:
        low, high = self.score_range
        scores = low + (high - low) * expit(outputs[:, 0].astype(np.float64))
        columns = {"score": scores.clip(max=high), "seconds": self.seconds(outputs[:, 1])}
        return pd.DataFrame({name: columns[name] for name in self.names})

    def seconds(self, standardised: np.ndarray) -> np.ndarray:
        logs = self.centre + self.spread * standardised.astype(np.float64)
        return np.expm1(logs.clip(max=_LARGEST_EXPONENT)).clip(*self.seconds_range)

    def to_state(self) -> State:
        return {
            "names": self.names,
            "is_flat": self.is_flat,
            "score_range": self.score_range,
            "seconds_range": self.seconds_range,
            "centre": self.centre,
            "spread": self.spread,
        }

    @classmethod
    def from_state(cls, state: State) -> Self:
        return cls(
            state["names"],
            state["is_flat"],
            state["score_range"],
            state["seconds_range"],
            state["centre"],
            state["spread"],
        )


def _check(score_range: Any) -> Any:
    if np.shape(score_range) != (2,) or not -np.inf < score_range[0] < score_range[1] < np.inf:
        raise ValueError(f"score_range must be (lowest, highest); got {score_range!r}.")
    return score_range


def target_loss(outputs: Tensor, targets: Tensor, kind: str, fits_spread: bool = True) -> Tensor:
    """The sum over the targets of their mean losses, leaving blanks out."""
    known = ~targets.isnan()
    score, seconds = targets.nan_to_num().expand(*outputs.shape[:-1], 2).unbind(-1)
    logit, centre, log_spread = outputs.unbind(-1)
    if kind == "absolute":
        score_loss = (logit.sigmoid() - score).abs()
    else:
        score_loss = binary_cross_entropy_with_logits(logit, score, reduction="none")
    error = (centre - seconds).abs()
    seconds_loss = _SECONDS_WEIGHT * error
    if fits_spread:  # a Laplace likelihood, detached so that it cannot bend the median
        seconds_loss = seconds_loss + _SPREAD_WEIGHT * (
            error.detach() * (-log_spread).exp() + log_spread
        )
    losses = torch.stack([score_loss, seconds_loss], dim=-1) * known
    return (losses.sum(dim=-2) / known.sum(dim=0).clamp(min=1)).sum(dim=-1).mean()
