"""What every estimator on histories learns first: the catalogue and its difficulties."""

from typing import Any

import numpy as np
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from semgraph._parameters import check_option
from semgraph.graph._catalogue import CatalogueEstimator
from semgraph.sequence._difficulty import Tally
from semgraph.sequence._sequences import N_FOLDS, Log, Rows, Sequences
from semgraph.sequence._summaries import Summaries


class HistoryEstimator(CatalogueEstimator):
    """Base class for estimators whose ``X`` comes from `make_histories`."""

    stamps = "end"

    def _fit_summaries(self, log: Log, hidden: Any = None) -> Summaries:
        """Learn the difficulties, and summarise each fold with those of the other folds.

        ``hidden(n_activities)`` may mark, for each fold, activities to treat as unattempted.
        """
        check_option("stamps", self.stamps, ["end", "start"])
        sequences = Sequences.gather(log, log.rows, self._new_catalogue())
        catalogue, rows = sequences.catalogue, sequences.rows
        outcomes, n = log.outcomes(), len(catalogue)
        self._catalogue, self._tally = catalogue, Tally.of(rows.activity, outcomes, n)
        gaps = np.diff(log.rows.time)[np.diff(log.rows.earliest) == 0]
        self._time_unit = float(np.median(gaps[gaps > 0])) if (gaps > 0).any() else 1.0
        self._extents = _extents(log)
        masks = [None] * N_FOLDS if hidden is None else hidden(n)
        tables = [
            Tally.of(rows.activity[others], outcomes[others], n).table(catalogue, mask)
            for others, mask in zip(rows.fold != np.arange(N_FOLDS)[:, None], masks, strict=True)
        ]
        return Summaries(sequences, np.stack(tables), self._time_unit, self.stamps)

    def _read(self, X: Any) -> Log:
        check_is_fitted(self)
        log = Log.read(X)
        (low, high, score), (fitted_low, fitted_high, fitted_score) = _extents(log), self._extents
        # Stamps counted from 1970 keep their size, unless their unit has changed.
        if max(low, fitted_low) > max(1e8, 100 * min(high, fitted_high)):
            raise ValueError(
                f"The stamps reach {high:.3g}, against {fitted_high:.3g} in fit. Give the time "
                "column in the same unit, and time=None either both times or never."
            )
        fitted_score = max([fitted_score, *map(abs, getattr(self, "score_range_", []))])
        if score > 4 * fitted_score > 0:
            raise ValueError(
                f"The scores reach {score:g}, against {fitted_score:g} in fit. "
                "Give them on the same scale."
            )
        return log

    def _summaries(self, log: Log, rows: Rows) -> Summaries:
        sequences = Sequences.gather(log, rows, self._catalogue)
        table = self._tally.table(sequences.catalogue)
        return Summaries(sequences, table[None], self._time_unit, self.stamps)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        return tags


def _extents(log: Log) -> tuple[float, float, float]:
    """The first and last stamp, and the size of the largest score in any row's history."""
    spans = np.bincount(log.rows.start, minlength=len(log.values) + 1)
    spans = spans - np.bincount(log.rows.stop, minlength=len(spans))
    scores = log.values[spans.cumsum()[:-1] > 0, 1]
    return (
        float(log.rows.time.min()),
        float(log.rows.time.max()),
        float(np.nanmax(np.abs(scores), initial=0)),
    )
