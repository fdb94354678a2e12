"""Score and seconds between their own units and a network's outputs."""

from dataclasses import replace
from itertools import compress
from typing import Any, Self

import numpy as np
import pandas as pd
import torch
from scipy.special import expit
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from semgraph._core.cells import as_frame
from semgraph._core.state import Record, immutable
from semgraph.logs._durations import read_seconds
from semgraph.logs._scale import ScoreScale
from semgraph.logs._scores import read_scores
from semgraph.sequence.histories._history import OUTCOMES
from semgraph.sequence.histories._sequences import Log, Queries

_READERS: dict[str, Any] = {"score": read_scores, "seconds": read_seconds}
#: This puts the seconds' absolute error on about the scale of the score's cross-entropy.
_SECONDS_WEIGHT = 0.5
#: The spread only sizes the intervals, so it has little say in what the network learns.
_SPREAD_WEIGHT = 0.05
_LARGEST_EXPONENT = 700


def name_targets(y: Any, logged: np.ndarray) -> list[str]:
    """Which targets the columns of ``y`` are. ``logged`` are the same rows' outcomes in the log."""
    first, *others = (_name(column, logged) for _, column in check_table(y, len(logged)).items())
    if others:
        return OUTCOMES[::-1] if first == "seconds" or others == ["score"] else list(OUTCOMES)
    names = list(compress(OUTCOMES, ~np.isnan(logged).all(axis=0)))
    if first is None and len(names) > 1:
        raise ValueError(
            "y has no name that says whether it holds scores or seconds, and is not a column of "
            "the log. Pass pd.Series(y, name='score'), or name='seconds'. Where a wrapper drops "
            "the name, make histories with one outcome, by seconds=None or score=None."
        )
    return [first or [*names, "score"][0]]


def _name(column: pd.Series, logged: np.ndarray) -> str | None:
    """A column's own name, or that of the logged outcome that it equals in every row."""
    if column.name in OUTCOMES:
        return column.name
    if column.dtype.kind == "m":
        return "seconds"
    values = read_scores(column)
    is_equal = [np.array_equal(values, outcome, equal_nan=True) for outcome in logged.T]
    return OUTCOMES[is_equal.index(True)] if sum(is_equal) == 1 else None


def check_table(y: Any, n_rows: int) -> pd.DataFrame:
    if y is None or np.ndim(y) not in (1, 2) or np.shape(y)[1:] not in [(), (1,), (2,)]:
        raise ValueError("y must be the second table from make_histories, or one of its columns.")
    if len(y) != n_rows:
        raise ValueError(f"X has {n_rows} rows, but y has {len(y)}.")
    return as_frame(y)


def read_targets(y: Any, names: list[str], n_rows: int) -> np.ndarray:
    """Score and seconds as two columns, with NaN for blanks and for a target not in ``names``."""
    table = check_table(y, n_rows)
    if not set(names) <= set(table):
        if table.shape[1] != len(names) or set(table) & set(OUTCOMES):
            raise ValueError(f"y must have the targets {names}; it has {list(table)}.")
        table = table.set_axis(names, axis=1)
    blank = np.full(n_rows, np.nan)
    return np.column_stack([_READERS[n](table[n]) if n in names else blank for n in OUTCOMES])


@immutable
class Targets(Record):
    """The columns of ``y``. Scores map onto [0, 1], and seconds onto ``log(1 + seconds)``, scaled.

    A network has three outputs: the score's logit, the seconds, and the log of their spread.
    """

    names: list[str]
    is_flat: bool
    scale: ScoreScale
    seconds_range: tuple[float, float]
    centre: float
    spread: float

    @classmethod
    def fit(cls, names: list[str], is_flat: bool, values: np.ndarray, scale: ScoreScale) -> Self:
        """From the ``values`` that `read_targets` found."""
        for name, column in zip(OUTCOMES, values.T, strict=True):
            if name in names and np.isnan(column).all():
                raise ValueError(f"Every {name} in y is blank. Pass {name}=None to make_histories.")
        seconds = np.sort(values[~np.isnan(values[:, 1]), 1]) if "seconds" in names else np.zeros(1)
        logs, extent = np.log1p(seconds), (float(seconds[0]), float(seconds[-1]))
        return cls(names, is_flat, scale, extent, float(logs.mean()), float(logs.std()) or 1.0)

    def updated(self, values: np.ndarray, rows: Queries) -> Self:
        """With the maxima and the range of seconds that later rows show."""
        seconds = np.append(values[:, 1], self.seconds_range)
        extent = (float(np.nanmin(seconds)), float(np.nanmax(seconds)))
        scale = self.scale.updated(rows.marks(values[:, 0]))
        return replace(self, scale=scale, seconds_range=extent)

    @property
    def score_range(self) -> tuple[float, float]:
        return self.scale.low, self.scale.largest

    def encode(self, values: np.ndarray, rows: Queries) -> np.ndarray:
        scores = self.scale.places(self.scale.to_common(rows.marks(values[:, 0])))
        seconds = (np.log1p(values[:, 1]) - self.centre) / self.spread
        return np.column_stack([scores, seconds]).astype(np.float32)

    def decode(self, outputs: np.ndarray, rows: Queries) -> pd.DataFrame:
        scores = self.scale.from_common(rows.marks(self.common_scores(outputs)))
        columns = {"score": scores, "seconds": self.seconds(outputs[:, 1])}
        return pd.DataFrame({name: columns[name] for name in self.names})

    def common_scores(self, outputs: np.ndarray) -> np.ndarray:
        low, high = self.scale.low, self.scale.high
        return low + (high - low) * expit(outputs[:, 0].astype(np.float64))

    def seconds(self, standardised: np.ndarray) -> np.ndarray:
        logs = self.centre + self.spread * standardised.astype(np.float64)
        return np.expm1(logs.clip(max=_LARGEST_EXPONENT)).clip(*self.seconds_range)


def fit_scales(log: Log, scores: np.ndarray, score_range: Any) -> tuple[ScoreScale, ScoreScale]:
    """The scales of the log's scores and of those in ``y``, which a user may have changed."""
    logged = log.own_marks()
    is_in_points = bool(((scores == logged.scores) | np.isnan(scores)).all())
    of_histories = ScoreScale.fit(logged, score_range if is_in_points else None)
    if np.array_equal(scores, logged.scores, equal_nan=True):
        return of_histories, of_histories
    return of_histories, ScoreScale.fit(log.rows.marks(scores), score_range, is_in_points)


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
        spread_loss = error.detach() * (-log_spread).exp() + log_spread
        seconds_loss = seconds_loss + _SPREAD_WEIGHT * spread_loss
    losses = torch.stack([score_loss, seconds_loss], dim=-1) * known
    return (losses.sum(dim=-2) / known.sum(dim=0).clamp(min=1)).sum(dim=-1).mean()
