"""What a platform does with predictions: choose the next activity, and show the evidence."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from semgraph._core.arrays import ranges, row_blocks
from semgraph._core.ids import check_ids
from semgraph._core.parameters import check_count, check_number
from semgraph.sequence._regressor import HistoryRegressor
from semgraph.sequence._sequences import Log, Rows, Sequences
from semgraph.sequence._summaries import Repeats

_PAIRS_A_BLOCK = 100_000


class AdvisingRegressor(HistoryRegressor):
    """Adds `recommend` and `explain` to `HistoryRegressor`."""

    def recommend(
        self,
        X: Any,
        target_score: float | None = None,
        *,
        n: int | None = 10,
        candidates: Any = None,
        unseen_only: bool = False,
    ) -> pd.DataFrame:
        """Rank activities for each student by how near their predicted score is to a target.

        A student's history runs up to and including their latest row in ``X``. With
        ``stamps="start"``, that row's stamp is taken as the present.

        Parameters
        ----------
        X : DataFrame
            Rows from :func:`make_histories`, of one student or many. A new student needs one
            row with blank targets.
        target_score : float, default=None
            The score to aim at, in its own units. By default 70% of the way up ``score_range_``.
        n : int or None, default=10
            Activities a student. ``None`` ranks them all.
        candidates : array-like, default=None
            The activity ids to choose from. By default, the whole catalogue.
        unseen_only : bool, default=False
            Leave out the activities that the student has attempted.

        Returns
        -------
        recommendations : DataFrame
            ``student``, ``rank`` (from 1), ``activity``, and the predicted targets.
        """
        log = self._read(X)
        if "score" not in self.target_names_:
            raise ValueError("recommend ranks by score, and this model was fitted without one.")
        low, high = self.score_range_
        target_score = low + 0.7 * (high - low) if target_score is None else target_score
        check_number("target_score", target_score, low, high, closed=True)
        if 0 < target_score < 1 and high >= 100:
            raise ValueError(
                f"target_score={target_score} looks like a share, but the scores run to {high:g}."
            )
        if n is not None:
            check_count("n", n)
        catalogue = self._catalogue
        options = np.arange(len(self._catalogue))
        if candidates is not None:
            catalogue, options = catalogue.locate(check_ids(candidates, "candidates"))
            options = np.unique(options)
            if not options.size:
                raise ValueError("candidates is empty.")

        students, tables = log.latest(), []
        for block in row_blocks(len(students), max(1, _PAIRS_A_BLOCK // len(options))):
            who = np.repeat(np.arange(block.start, block.stop), len(options))
            choices = np.tile(options, block.stop - block.start)
            rows = replace(students[who], activity=catalogue.ids[choices])
            table = self._predict(log, rows)
            table.insert(0, "student", rows.student)
            table.insert(1, "activity", rows.activity)
            order = np.lexsort([np.abs(table["score"].to_numpy() - target_score), who])
            if unseen_only:
                order = order[~self._is_attempted(log, rows)[order]]
            ranks = _ranks(who[order])
            table = table.iloc[order]
            table.insert(1, "rank", ranks)
            tables.append(table[ranks <= (n or len(options))])
        return pd.concat(tables, ignore_index=True)

    def explain(self, X: Any, n_attempts: int = 5) -> pd.DataFrame:
        """List the earlier attempts that are most related to each row's activity.

        These are the attempts that the summaries weigh: those at the same content, and at its
        neighbours in the graph. The latest unrelated attempts fill any places left.

        Parameters
        ----------
        X : DataFrame
            Rows from :func:`make_histories`.
        n_attempts : int, default=5
            The most attempts a row.

        Returns
        -------
        attempts : DataFrame
            ``query`` (a position in ``X``), ``rank`` (from 1; most similar, then latest,
            first), the attempt's ``activity``, ``similarity`` (0 if not a neighbour),
            ``steps_ago``, ``score`` and ``seconds``.
        """
        check_count("n_attempts", n_attempts)
        log = self._read(X)
        tables: list[pd.DataFrame] = []
        for block in log.rows.blocks():
            sequences = Sequences.gather(log, log.rows[block], self._catalogue)
            tables.extend(_list_attempts(sequences, block, n_attempts))
        return pd.concat(tables).sort_values("query", kind="stable", ignore_index=True)

    def _is_attempted(self, log: Log, rows: Rows) -> np.ndarray:
        """Looks past any window: an attempt is no less made for being old."""
        sequences = Sequences.gather(log, replace(rows, start=rows.earliest), self._catalogue)
        rows = sequences.rows
        return (
            Repeats(sequences, sequences.activity).latest(rows.start, rows.stop, rows.activity) >= 0
        )


def _ranks(groups: np.ndarray) -> np.ndarray:
    """Each entry's place, from 1, within its run of sorted ``groups``."""
    return np.arange(len(groups)) - np.searchsorted(groups, groups) + 1


def _list_attempts(sequences: Sequences, positions: np.ndarray, n: int) -> Iterator[pd.DataFrame]:
    """The table of `explain` in parts, for the rows that have these ``positions`` in ``X``."""
    repeats = Repeats(sequences, sequences.catalogue.node[sequences.activity])
    for block in row_blocks(len(positions), max(1, _PAIRS_A_BLOCK // (20 * n))):
        row, step, similarity = _related_steps(sequences, repeats, block, n)
        # Positive floats sort as their bits do, so one key holds the row and the similarity.
        order = np.lexsort([-step, (row << 32) - similarity.view(np.int32)])
        ranks = _ranks(row[order])
        best = order[ranks <= n]
        row, step = row[best], step[best]
        columns = {
            "query": positions[row],
            "rank": ranks[ranks <= n],
            "activity": sequences.catalogue.ids[sequences.activity[step]],
            "similarity": similarity[best],
            "steps_ago": sequences.rows.stop[row] - step,
            "score": sequences.outcomes[step, 0],
            "seconds": sequences.outcomes[step, 1],
        }
        yield pd.DataFrame(columns)


def _related_steps(
    sequences: Sequences, repeats: Repeats, block: slice, n: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Rows, steps and similarities, among which are each row's ``n`` most related steps."""
    rows, catalogue = sequences.rows[block], sequences.catalogue
    nodes = catalogue.node[rows.activity]
    at_own_node = repeats.latest(rows.start, rows.stop, nodes)
    # Only a row that is short of attempts looks further: to its neighbours, and then to any.
    short = np.flatnonzero(repeats.count[at_own_node] < n)
    links = catalogue.links[nodes[short]].tocoo()
    linked = short[links.row]
    at_neighbors = repeats.latest(rows.start[linked], rows.stop[linked], links.col)
    found = np.concatenate([at_own_node, at_neighbors])
    counts = repeats.count[found].clip(max=n)
    row = np.repeat(np.concatenate([np.arange(len(rows)), linked]), counts)
    step = repeats.step[ranges(found - counts + 1, counts)]
    similarity = np.repeat(np.concatenate([np.ones(len(rows), np.float32), links.data]), counts)

    counts = (rows.stop - rows.start).clip(max=n) * (np.bincount(row, minlength=len(rows)) < n)
    other_row = np.repeat(np.arange(len(rows)), counts)
    other_step = ranges(rows.stop - counts, counts)
    is_unrelated = sequences.similarity(block.start + other_row, other_step) == 0
    return (
        block.start + np.concatenate([row, other_row[is_unrelated]]),
        np.concatenate([step, other_step[is_unrelated]]),
        np.pad(similarity, (0, is_unrelated.sum())),
    )
