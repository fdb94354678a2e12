"""Score and seconds between their own units and a network's outputs."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
import torch
from scipy.special import expit
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from semgraph._core.columns import READERS, as_frame, read_scores
from semgraph._core.ids import is_reordered, name_row

NAMES = list(READERS)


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


def check_order(X: Any, y: Any, targets: np.ndarray, stored: np.ndarray) -> None:
    """Refuse a ``y`` that fits the logged outcomes by its index, but not by position."""
    if is_reordered(X, y):
        by_index = targets[y.index.get_indexer(X.index)]
        if (by_index == stored).sum() > (targets == stored).sum():
            raise ValueError("X and y have their rows in different orders. Pass y.loc[X.index].")


@dataclass(eq=False, repr=False)
class TargetScale:
    """Scores map onto [0, 1], and seconds onto standardised ``log(1 + seconds)``.

    A network has three outputs: the score's logit, the seconds, and the log of their spread.
    """

    low: np.ndarray
    high: np.ndarray
    centre: float
    spread: float

    @classmethod
    def fit(cls, targets: np.ndarray, score_range: Any, y: Any) -> Self:
        known = [column[~np.isnan(column)] for column in targets.T]
        known = [column if column.size else np.zeros(1) for column in known]
        low, high = np.array([[column.min(), column.max()] for column in known]).T
        if score_range is not None:
            if (
                np.shape(score_range) != (2,)
                or not -np.inf < score_range[0] < score_range[1] < np.inf
            ):
                raise ValueError(f"score_range must be (lowest, highest); got {score_range!r}.")
            low[0], high[0] = score_range
            if (outside := (targets[:, 0] < low[0]) | (targets[:, 0] > high[0])).any():
                row = int(outside.argmax())
                raise ValueError(
                    f"The score {targets[row, 0]} in {name_row(y, row)} is outside "
                    f"score_range={score_range!r}."
                )
        logs = np.log1p(np.sort(known[1]))
        return cls(low, high, float(logs.mean()), float(logs.std()) or 1.0)

    @property
    def width(self) -> float:
        return float(self.high[0] - self.low[0]) or 1.0

    def encode(self, targets: np.ndarray) -> np.ndarray:
        scores = (targets[:, 0] - self.low[0]) / self.width
        seconds = (np.log1p(targets[:, 1]) - self.centre) / self.spread
        return np.column_stack([scores, seconds]).astype(np.float32)

    def decode(self, outputs: np.ndarray) -> np.ndarray:
        scores = self.low[0] + self.width * expit(outputs[:, 0].astype(np.float64))
        return np.column_stack([scores.clip(max=self.high[0]), self.seconds(outputs[:, 1])])

    def seconds(self, standardised: np.ndarray) -> np.ndarray:
        logs = (self.centre + self.spread * standardised.astype(np.float64)).clip(max=700)
        return np.expm1(logs).clip(self.low[1], self.high[1])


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
    seconds_loss = error / 2  # puts it on about the scale of the score's loss
    if fits_spread:  # a Laplace likelihood, detached so that it cannot bend the median
        seconds_loss = seconds_loss + 0.05 * (error.detach() * (-log_spread).exp() + log_spread)
    losses = torch.stack([score_loss, seconds_loss], dim=-1) * known
    return (losses.sum(dim=-2) / known.sum(dim=0).clamp(min=1)).sum(dim=-1).mean()
