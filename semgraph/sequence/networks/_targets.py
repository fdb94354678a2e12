"""Score and seconds between their own units and a network's outputs."""

from dataclasses import replace
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
import torch
from scipy.special import expit
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from semgraph._core.state import State, immutable
from semgraph.logs._scale import ScoreScale, check_score_range
from semgraph.logs._values import READERS, as_frame, read_scores
from semgraph.sequence.histories._sequences import Log, Queries

NAMES = list(READERS)
#: This puts the seconds' absolute error on about the scale of the score's cross-entropy.
_SECONDS_WEIGHT = 0.5
#: The spread only sizes the intervals, so it has little say in what the network learns.
_SPREAD_WEIGHT = 0.05
_LARGEST_EXPONENT = 700
#: A column with no name is compared with the log on at most this many rows.
_COMPARED_ROWS = 10_000


def name_targets(y: Any, stored: np.ndarray) -> list[str]:
    """Which targets the columns of ``y`` are. ``stored`` are the same rows' logged outcomes."""
    table = _check_table(y, len(stored))
    if set(table) <= set(NAMES) and table.columns.is_unique:
        return list(table)
    first = table.iloc[:, 0]
    if table.shape[1] == 2:
        is_swapped = first.name == "seconds" or table.columns[1] == "score"
        return NAMES[::-1] if is_swapped or _recognise(first, stored) == "seconds" else list(NAMES)
    if (name := _recognise(first, stored)) is None:
        raise ValueError(
            "y has no name that says whether it holds scores or seconds, and its values match "
            "neither in the log. Pass pd.Series(y, name='score'), or name='seconds'."
        )
    return [name]


def _recognise(column: pd.Series, stored: np.ndarray) -> str | None:
    """The logged outcome that a column was made from, by capping, rescaling or shuffling it."""
    is_logged = ~np.isnan(stored).all(axis=0)
    if column.dtype.kind == "m" or not is_logged.all():
        return "seconds" if column.dtype.kind == "m" or not is_logged[0] else "score"
    values = read_scores(column)
    sample = slice(None, None, -(-len(values) // _COMPARED_ROWS))
    rising = [_rises_with(values[sample], logged[sample]) for logged in stored.T]
    if rising[0] != rising[1]:
        return NAMES[rising[1]]
    values = values[~np.isnan(values)]
    (lowest, fewest), (highest, most) = np.nanmin(stored, axis=0), np.nanmax(stored, axis=0)
    if ((min(lowest, 0) <= values) & (values <= max(highest, 1))).all():
        is_closer = np.isin(values, stored[:, 1]).mean() > np.isin(values, stored[:, 0]).mean()
        return "seconds" if values.size and is_closer else "score"
    return "seconds" if ((fewest <= values) & (values <= most)).all() else None


def _rises_with(values: np.ndarray, logged: np.ndarray) -> bool:
    """Whether the values are a non-decreasing function of the logged ones, where both are known."""
    pairs = pd.DataFrame({"logged": logged, "values": values}).dropna().drop_duplicates()
    return (
        pairs["logged"].is_unique and pairs.sort_values("logged")["values"].is_monotonic_increasing
    )


def _check_table(y: Any, n_rows: int) -> pd.DataFrame:
    if y is None or np.ndim(y) not in (1, 2) or np.shape(y)[1:] not in [(), (1,), (2,)]:
        raise ValueError("y must be the second table from make_histories, or one of its columns.")
    if len(y) != n_rows:
        raise ValueError(f"X has {n_rows} rows, but y has {len(y)}.")
    return as_frame(y)


def present_targets(y: Any, names: list[str], n_rows: int) -> list[str]:
    """Those of ``names`` that ``y`` has by name, or all of them if it names none."""
    table = _check_table(y, n_rows)
    return [name for name in names if name in table] or names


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
    scale: ScoreScale
    seconds_range: tuple[float, float]
    centre: float
    spread: float

    @classmethod
    def fit(cls, names: list[str], is_flat: bool, values: np.ndarray, scale: ScoreScale) -> Self:
        """From the ``values`` that `read_targets` found."""
        for name, column in zip(NAMES, values.T, strict=True):
            if name in names and np.isnan(column).all():
                raise ValueError(f"Every {name} in y is blank. Pass {name}=None to make_histories.")
        seconds = np.sort(values[~np.isnan(values[:, 1]), 1]) if "seconds" in names else np.zeros(1)
        logs, extent = np.log1p(seconds), (float(seconds[0]), float(seconds[-1]))
        return cls(names, is_flat, scale, extent, float(logs.mean()), float(logs.std()) or 1.0)

    def updated(self, values: np.ndarray, rows: Queries) -> Self:
        """With the maxima and the range of seconds that later rows show."""
        seconds = np.append(values[:, 1], self.seconds_range)
        extent = (float(np.nanmin(seconds)), float(np.nanmax(seconds)))
        return replace(
            self, scale=self.scale.updated(rows.marks(values[:, 0])), seconds_range=extent
        )

    @property
    def score_range(self) -> tuple[float, float]:
        return self.scale.low, self.scale.largest

    @property
    def max_scores(self) -> pd.Series:
        return pd.Series(
            self.scale.maxima, pd.Index(self.scale.ids, name="activity"), name="max_score"
        )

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

    def to_state(self) -> State:
        return {
            "names": self.names,
            "is_flat": self.is_flat,
            "scale": self.scale.to_state(),
            "seconds_range": self.seconds_range,
            "centre": self.centre,
            "spread": self.spread,
        }

    @classmethod
    def from_state(cls, state: State) -> Self:
        return cls(
            state["names"],
            state["is_flat"],
            ScoreScale.from_state(state["scale"]),
            state["seconds_range"],
            state["centre"],
            state["spread"],
        )


def read_training_targets(y: Any, names: list[str], rows: Queries, score_range: Any) -> np.ndarray:
    """`read_targets`, checked, and blank for the copies of an attempt."""
    values = read_targets(y, names, len(rows))
    check_score_range(score_range, values[:, 0], y)
    values[rows.is_copy()] = np.nan
    return values


class Scales(NamedTuple):
    of_histories: ScoreScale
    of_targets: ScoreScale


def fit_scales(log: Log, scores: np.ndarray, score_range: Any) -> Scales:
    """The ``scores`` in ``y`` are usually the log's own, but a user may have made others."""
    logged = log.counted_outcomes()[:, 0]
    is_in_points = bool(((scores == logged) | np.isnan(scores)).all())
    of_targets = ScoreScale.fit(log.rows.marks(scores), score_range, takes_maxima=is_in_points)
    if np.array_equal(scores, logged, equal_nan=True):
        return Scales(of_targets, of_targets)
    return Scales(ScoreScale.fit(log.rows.marks(logged), None), of_targets)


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
