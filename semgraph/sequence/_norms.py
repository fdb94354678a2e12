"""What every estimator on histories learns first: what is usual in the log."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from semgraph._core.arrays import join_blocks
from semgraph._core.parameters import check_option
from semgraph._core.state import State, immutable
from semgraph.graph._catalogue import Catalogue
from semgraph.sequence._difficulty import Tally
from semgraph.sequence._sequences import N_FOLDS, Log, Queries, Sequences
from semgraph.sequence._summaries import Summaries


@immutable
class Norms:
    """The catalogue, its activities' usual outcomes, and the log's clock.

    ``time_unit`` is a typical gap between attempts, and ``stamps`` says which end a stamp marks.
    """

    catalogue: Catalogue
    tally: Tally
    time_unit: float
    stamps: str
    first_stamp: float
    last_stamp: float
    largest_score: float

    @classmethod
    def fit(cls, log: Log, catalogue: Catalogue, stamps: str) -> Self:
        check_option("stamps", stamps, ["end", "start"])
        catalogue, activities = catalogue.locate(log.rows.activity)
        tally = Tally.of(activities, log.outcomes(), len(catalogue))
        time = log.rows.time
        gaps = np.diff(time)[np.diff(log.rows.earliest) == 0]
        unit = float(np.median(gaps[gaps > 0])) if (gaps > 0).any() else 1.0
        largest = float(np.nanmax(np.abs(log.values[:, 1]), initial=0))
        return cls(catalogue, tally, unit, stamps, float(time.min()), float(time.max()), largest)

    def extended(self, activities: Any) -> Self:
        return replace(self, catalogue=self.catalogue.extended(activities))

    def read(self, X: Any) -> Log:
        """The rows of ``X``, checked against the units of the fitted log."""
        log = Log.read(X)
        self._check_stamps(log.rows.time)
        self._check_outcomes(_shown_outcomes(log))
        return log

    def map_sequences(
        self, function: Callable[[Sequences], np.ndarray], log: Log, rows: Queries
    ) -> np.ndarray:
        """``function`` of the rows' sequences, which it is given in blocks."""
        blocks = rows.blocks()
        results = (function(Sequences.gather(log, rows[b], self.catalogue)) for b in blocks)
        return join_blocks(zip(blocks, results, strict=True), len(rows))

    def summaries(self, sequences: Sequences) -> Summaries:
        is_own = sequences.catalogue is self.catalogue
        table = self._table if is_own else self.tally.table(sequences.catalogue)
        return Summaries(sequences, table[None], self.time_unit, self.stamps)

    def training_summaries(
        self, log: Log, sequences: Sequences, hidden: np.ndarray | None = None
    ) -> Summaries:
        """Summarise each fold with the difficulties of the other folds.

        ``hidden`` marks, for each fold, the activities to treat as never attempted.
        """
        rows, outcomes, tables = sequences.rows, log.outcomes(), []
        for fold in range(N_FOLDS):
            others = rows.fold != fold
            tally = Tally.of(rows.activity[others], outcomes[others], len(self.catalogue))
            tables.append(tally.table(self.catalogue, None if hidden is None else hidden[fold]))
        return Summaries(sequences, np.stack(tables), self.time_unit, self.stamps)

    @cached_property
    def _table(self) -> np.ndarray:
        return self.tally.table(self.catalogue)

    def _check_stamps(self, stamps: np.ndarray) -> None:
        """Stamps counted from 1970 keep their size, unless their unit has changed."""
        fitted_low, fitted_high = self.first_stamp, self.last_stamp
        if max(stamps.min(), fitted_low) > max(1e8, 100 * min(stamps.max(), fitted_high)):
            raise ValueError(
                f"The stamps reach {stamps.max():.3g}, against {fitted_high:.3g} in fit. Give the "
                "time column in the same unit, and time=None either both times or never."
            )

    def _check_outcomes(self, outcomes: np.ndarray) -> None:
        """Catch a change between shares and percentages, or seconds and milliseconds."""
        usual_time = self.tally.means[1]
        scores, seconds = (np.abs(column[column != 0]) for column in np.nan_to_num(outcomes).T)
        largest = scores.max(initial=0)
        fitted = self.largest_score
        are_shares = len(scores) >= 3 and largest <= 1 and self.tally.has_large_scores
        if largest > 4 * fitted > 0 or are_shares:
            raise ValueError(
                f"The scores reach {largest:g}, against {fitted:g} in fit. "
                "Give them on the same scale."
            )
        if len(seconds) >= 10 and usual_time > 0:
            typical, fitted = np.expm1([np.log1p(seconds).mean(), usual_time])
            if not fitted / 300 < typical < fitted * 300:
                raise ValueError(
                    f"The durations are around {typical:.3g}, against {fitted:.3g} in fit. "
                    "Give them in the same unit."
                )

    def to_state(self) -> State:
        return {
            "catalogue": self.catalogue.to_state(),
            "tally": self.tally.to_state(),
            "time_unit": self.time_unit,
            "stamps": self.stamps,
            "first_stamp": self.first_stamp,
            "last_stamp": self.last_stamp,
            "largest_score": self.largest_score,
        }

    @classmethod
    def from_state(cls, state: State) -> Self:
        return cls(
            Catalogue.from_state(state["catalogue"]),
            Tally.from_state(state["tally"]),
            state["time_unit"],
            state["stamps"],
            state["first_stamp"],
            state["last_stamp"],
            state["largest_score"],
        )


def _shown_outcomes(log: Log) -> np.ndarray:
    """The score and seconds of each attempt that is in any row's history."""
    spans = np.bincount(log.rows.start, minlength=len(log.values) + 1)
    spans = spans - np.bincount(log.rows.stop, minlength=len(spans))
    return log.values[spans.cumsum()[:-1] > 0, 1:]
