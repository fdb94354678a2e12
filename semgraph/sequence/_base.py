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
        masks = [None] * N_FOLDS if hidden is None else hidden(n)
        tables = [
            Tally.of(rows.activity[others], outcomes[others], n).table(catalogue, mask)
            for others, mask in zip(rows.fold != np.arange(N_FOLDS)[:, None], masks, strict=True)
        ]
        return Summaries(sequences, np.stack(tables), self._time_unit, self.stamps)

    def _read(self, X: Any) -> Log:
        check_is_fitted(self)
        return Log.read(X)

    def _summaries(self, log: Log, rows: Rows) -> Summaries:
        sequences = Sequences.gather(log, rows, self._catalogue)
        table = self._tally.table(sequences.catalogue)
        return Summaries(sequences, table[None], self._time_unit, self.stamps)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        return tags
