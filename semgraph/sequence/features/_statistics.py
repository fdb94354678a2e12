"""What every estimator on histories learns first: what is usual in the log."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from semgraph._core.arrays import join_blocks
from semgraph._core.exceptions import warn
from semgraph._core.parameters import check_option
from semgraph._core.state import Record, immutable
from semgraph.graph._catalogue import Catalogue
from semgraph.logs._scale import ScoreScale
from semgraph.logs._scores import Marks
from semgraph.sequence.features._difficulty import Tally
from semgraph.sequence.features._summaries import Summaries
from semgraph.sequence.histories._q_matrix import QMatrix
from semgraph.sequence.histories._sequences import N_FOLDS, Log, Queries, Sequences, take_in

#: Stamps beyond this count from 1970, and then keep their size unless their unit has changed.
_CALENDAR_STAMP, _STAMP_RATIO = 1e8, 100
#: So many durations, this many times the usual or this fraction of it, suggest another unit.
_ENOUGH_DURATIONS, _DURATION_RATIO = 10, 300
#: So many scores of at most one suggest shares, where percentages were fitted.
_ENOUGH_SCORES = 3


@immutable
class LogStatistics(Record):
    """The catalogue, its activities' skills and usual outcomes, and the log's units.

    ``time_unit`` is a typical gap between attempts, and ``stamps`` says which end a stamp marks.
    Every log that this takes or returns has its scores on the common ``scale``.
    """

    catalogue: Catalogue
    skills: QMatrix | None
    scale: ScoreScale
    tally: Tally
    time_unit: float
    stamps: str
    first_stamp: float
    last_stamp: float

    @classmethod
    def fit(
        cls, log: Log, scale: ScoreScale, catalogue: Catalogue, skills: Any, stamps: str
    ) -> Self:
        check_option("stamps", stamps, ["end", "start"])
        catalogue, activities = catalogue.locate(log.rows.activity)
        tally = Tally.of(activities, log.rows.counted(log.outcomes()), len(catalogue))
        time = log.rows.time
        gaps = np.diff(time)[np.diff(log.rows.earliest) == 0]
        unit = float(np.median(gaps[gaps > 0])) if (gaps > 0).any() else 1.0
        first, last = float(time.min()), float(time.max())
        return cls(catalogue, QMatrix.gather(skills, log), scale, tally, unit, stamps, first, last)

    def updated(self, log: Log, skills: Any) -> Self:
        """With the log's rows counted, and their new activities and skills known."""
        ids = np.append(log.rows.activity, log.activities[log.is_shown()])
        catalogue, places = take_in(self.catalogue, ids)
        added = Tally.of(places[: len(log.rows)], log.rows.counted(log.outcomes()), len(catalogue))
        return replace(
            self,
            catalogue=catalogue,
            skills=self.skills and QMatrix.gather(skills, log, self.skills),
            tally=self.tally.plus(added),
            last_stamp=max(self.last_stamp, float(log.rows.time.max())),
        )

    def extended(self, activities: Any, skills: Any) -> Self:
        if skills is not None and self.skills is None:
            raise ValueError("This model was fitted without skills. Fit it again to use them.")
        skills = QMatrix.gather(skills, None, self.skills)
        return replace(self, catalogue=self.catalogue.extended(activities), skills=skills)

    def read(self, X: Any) -> Log:
        """The rows of ``X``, to predict for."""
        log = Log.read(X)
        if self.catalogue.graph is None:
            self.catalogue.roster.warn_of_unknown(log.rows.activity)
        return self.rescale(log)

    def rescale(self, raw: Log) -> Log:
        """Put a log on the common scale, and warn if its units seem not to be those of the fit."""
        log, shown = raw.rescaled(self.scale), raw.is_shown()
        self.scale.check(raw.marks.where(shown))
        self.scale.check(raw.own_marks())
        for doubt in (
            self._doubt_stamps(log.rows.time),
            self._doubt_scores(raw.marks.where(shown)),
            self._doubt_seconds(log.values[shown, 2]),
        ):
            if doubt:
                warn(doubt)
        return log

    def map_sequences(
        self, function: Callable[[Sequences], np.ndarray], log: Log, rows: Queries
    ) -> np.ndarray:
        """``function`` of the rows' sequences, which it is given in blocks."""
        blocks = rows.blocks()
        results = (function(Sequences.gather(log, rows[b], self.catalogue)) for b in blocks)
        return join_blocks(zip(blocks, results, strict=True), len(rows))

    def difficulties(self, catalogue: Catalogue) -> np.ndarray:
        """`Tally.table` for this catalogue, or for one that has grown from it."""
        return self._difficulties if catalogue is self.catalogue else self.tally.table(catalogue)

    def fold_difficulties(
        self, log: Log, hidden: np.ndarray | None = None, earlier: Tally | None = None
    ) -> np.ndarray:
        """For each fold of the training log, the difficulties that the other folds show.

        ``hidden`` marks, for each fold, the activities to treat as never attempted. In an update,
        every fold also has the ``earlier`` attempts.
        """
        _, activities = self.catalogue.locate(log.rows.activity)
        outcomes, tables = log.rows.counted(log.outcomes()), []
        for fold in range(N_FOLDS):
            others = log.rows.fold != fold
            tally = Tally.of(activities[others], outcomes[others], len(self.catalogue))
            tally = tally if earlier is None else earlier.plus(tally)
            tables.append(tally.table(self.catalogue, None if hidden is None else hidden[fold]))
        return np.stack(tables)

    def summaries(self, sequences: Sequences, by_fold: np.ndarray | None = None) -> Summaries:
        """Training rows need their `fold_difficulties`, or they would see their own outcomes."""
        tables = self.difficulties(sequences.catalogue)[None] if by_fold is None else by_fold
        return Summaries(sequences, tables, self.skills, self.time_unit, self.stamps)

    @cached_property
    def _difficulties(self) -> np.ndarray:
        return self.tally.table(self.catalogue)

    def _doubt_stamps(self, stamps: np.ndarray) -> str | None:
        later, earlier = max(stamps.min(), self.first_stamp), min(stamps.max(), self.last_stamp)
        if later <= max(_CALENDAR_STAMP, _STAMP_RATIO * earlier):
            return None
        return (
            f"The stamps reach {stamps.max():.3g}, against {self.last_stamp:.3g} in fit. Give the "
            "time column in the same unit, and time=None either both times or never."
        )

    def _doubt_scores(self, marks: Marks) -> str | None:
        scores = marks.scores[marks.scores > 0]
        is_known = self.scale.is_stated or marks.maxima is not None or (scores > 1).any()
        if is_known or len(scores) < _ENOUGH_SCORES or not self.tally.has_large_scores:
            return None
        return (
            f"The scores reach {scores.max():g}, against {self.scale.high:g} in fit, and were "
            "taken as written. If they are shares, pass max_score=1 to make_histories."
        )

    def _doubt_seconds(self, seconds: np.ndarray) -> str | None:
        seconds = seconds[seconds > 0]
        if len(seconds) < _ENOUGH_DURATIONS or self.tally.means[1] <= 0:
            return None
        typical, fitted = np.expm1([np.log1p(seconds).mean(), self.tally.means[1]])
        if fitted / _DURATION_RATIO < typical < fitted * _DURATION_RATIO:
            return None
        return (
            f"The durations are around {typical:.3g} seconds, against {fitted:.3g} in fit. If they "
            "are in another unit, pass seconds_unit to make_histories."
        )
