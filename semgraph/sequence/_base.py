"""What every estimator on histories learns first: the catalogue and its difficulties."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from semgraph._core.arrays import join_blocks
from semgraph._core.parameters import check_option
from semgraph.graph._catalogue import CatalogueEstimator
from semgraph.sequence._difficulty import Tally
from semgraph.sequence._sequences import N_FOLDS, Log, Rows, Sequences
from semgraph.sequence._summaries import Summaries


class HistoryEstimator(CatalogueEstimator):
    """Base class for estimators whose ``X`` comes from `make_histories`."""

    stamps = "end"

    def _fit_sequences(self, log: Log) -> Sequences:
        """Learn the catalogue, its difficulties and the log's scales."""
        check_option("stamps", self.stamps, ["end", "start"])
        sequences = Sequences.gather(log, log.rows, self._new_catalogue())
        self._catalogue = sequences.catalogue
        self._tally = Tally.of(sequences.rows.activity, log.outcomes(), len(self._catalogue))
        stamps = log.rows.time
        gaps = np.diff(stamps)[np.diff(log.rows.earliest) == 0]
        self._time_unit = float(np.median(gaps[gaps > 0])) if (gaps > 0).any() else 1.0
        largest_score = float(np.nanmax(np.abs(_shown_outcomes(log)[:, 0]), initial=0))
        self._extents = (float(stamps.min()), float(stamps.max()), largest_score)
        return sequences

    def _training_summaries(
        self, log: Log, sequences: Sequences, hidden: np.ndarray | None = None
    ) -> Summaries:
        """Summarise each fold with the difficulties of the other folds.

        ``hidden`` marks, for each fold, the activities to treat as never attempted.
        """
        rows, outcomes, tables = sequences.rows, log.outcomes(), []
        for fold in range(N_FOLDS):
            others = rows.fold != fold
            tally = Tally.of(rows.activity[others], outcomes[others], len(self._catalogue))
            tables.append(tally.table(self._catalogue, None if hidden is None else hidden[fold]))
        return Summaries(sequences, np.stack(tables), self._time_unit, self.stamps)

    def _read(self, X: Any) -> Log:
        check_is_fitted(self)
        log = Log.read(X)
        self._check_stamps(log.rows.time)
        self._check_outcomes(_shown_outcomes(log))
        return log

    def _check_stamps(self, stamps: np.ndarray) -> None:
        """Stamps counted from 1970 keep their size, unless their unit has changed."""
        fitted_low, fitted_high, _ = self._extents
        if max(stamps.min(), fitted_low) > max(1e8, 100 * min(stamps.max(), fitted_high)):
            raise ValueError(
                f"The stamps reach {stamps.max():.3g}, against {fitted_high:.3g} in fit. Give the "
                "time column in the same unit, and time=None either both times or never."
            )

    def _check_outcomes(self, outcomes: np.ndarray) -> None:
        """Catch a change between shares and percentages, or seconds and milliseconds."""
        usual_time = self._tally.means[1]
        scores, seconds = (np.abs(column[column != 0]) for column in np.nan_to_num(outcomes).T)
        largest = scores.max(initial=0)
        fitted = max([self._extents[2], *map(abs, getattr(self, "score_range_", []))])
        are_shares = len(scores) >= 3 and largest <= 1 and self._tally.has_large_scores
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

    def _map_sequences(
        self, function: Callable[[Sequences], np.ndarray], log: Log, rows: Rows
    ) -> np.ndarray:
        """``function`` of the rows' sequences, which it is given in blocks."""
        blocks = rows.blocks()
        results = (function(Sequences.gather(log, rows[b], self._catalogue)) for b in blocks)
        return join_blocks(zip(blocks, results, strict=True), len(rows))

    def _summaries(self, sequences: Sequences) -> Summaries:
        table = self._tally.kept_table(sequences.catalogue)
        return Summaries(sequences, table[None], self._time_unit, self.stamps)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        return tags


def _shown_outcomes(log: Log) -> np.ndarray:
    """The score and seconds of each attempt that is in any row's history."""
    spans = np.bincount(log.rows.start, minlength=len(log.values) + 1)
    spans = spans - np.bincount(log.rows.stop, minlength=len(spans))
    return log.values[spans.cumsum()[:-1] > 0, 1:]
