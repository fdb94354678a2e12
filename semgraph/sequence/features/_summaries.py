"""What a row's history says about its activity, in time linear in the log."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from semgraph._core.arrays import add_up, row_blocks
from semgraph.sequence.features._difficulty import on_model_scale
from semgraph.sequence.histories._q_matrix import QMatrix
from semgraph.sequence.histories._sequences import Sequences

Columns = Iterator[tuple[str, np.ndarray]]

#: The weight that an attempt keeps at each later one: memories of about ten and two attempts.
_SLOW_DECAY, _FAST_DECAY = 0.9, 0.6
#: Powers of the similarity: the first counts every neighbour, and the second only near twins.
_RELATED_POWER, _CLOSE_POWER = 2, 8
_NEGLIGIBLE_WEIGHT = 1e-9
_NEIGHBOR_ROWS_A_BLOCK = 16_384


def running_sums(values: np.ndarray, first: np.ndarray, decay: float = 1.0) -> np.ndarray:
    """``sums[i] = Σ decay^(i − j) · values[j]`` for ``first[i] ≤ j ≤ i``.

    The sums double their reach each pass. Subtracting cumulative sums would be shorter, but
    would let the rounding of other rows' outcomes into a row's features.
    """
    sums = values.copy()
    depth = np.arange(len(first)) - first
    reach = 1
    while (is_deep := depth[reach:] >= reach).any() and decay**reach > _NEGLIGIBLE_WEIGHT:
        sums[reach:] += sums[:-reach] * (is_deep * decay**reach)[:, None]
        reach *= 2
    return sums


class Summaries:
    """``tables`` holds a `Tally.table` for each fold, and ``time_unit`` a typical gap."""

    def __init__(
        self,
        sequences: Sequences,
        tables: np.ndarray,
        skills: QMatrix | None,
        time_unit: float,
        stamps: str,
    ) -> None:
        self.sequences = sequences
        self.rows = sequences.rows
        self.skills = skills
        self.time_unit = time_unit
        self.of_row = tables[self.rows.fold, self.rows.activity]
        self.of_step = tables[sequences.fold, sequences.activity]
        residuals = on_model_scale(sequences.outcomes) - self.of_step[:, :2]
        #: For each step: score residual, log-seconds residual, and whether each is known.
        self.evidence = np.hstack([np.nan_to_num(residuals), ~np.isnan(residuals)])
        self.last = sequences.recent(1)[:, 0]
        # A stamp that marks the end of an attempt would give away its duration.
        self.now = self.rows.time if stamps == "start" else sequences.time[self.last]
        self.stamps = stamps

    def columns(self) -> dict[str, np.ndarray]:
        """Each summary by name, with one value per row."""
        sequences = self.sequences
        node = self.sequences.catalogue.node
        columns = dict(self._activity()) | dict(self._student())
        same_activity = _RepeatSums(sequences, self.evidence, sequences.activity)
        columns |= self._repeats("same_activity", same_activity, self.rows.activity)
        if sequences.catalogue.graph is not None:
            same_text = _RepeatSums(sequences, self.evidence, node[sequences.activity])
            columns |= self._repeats("same_text", same_text, node[self.rows.activity])
            blocks = row_blocks(len(self.rows), _NEIGHBOR_ROWS_A_BLOCK)
            parts = [dict(self._neighbors(same_text, block)) for block in blocks]
            columns |= {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
        return columns if self.skills is None else columns | dict(self._skills(self.skills))

    def gaps(self) -> np.ndarray:
        """For each step, the log of the time since the step before it."""
        time, first = self.sequences.time, self.sequences.first
        return self._log_time(np.diff(time, prepend=0) * (np.arange(len(time)) > first))

    def _log_time(self, elapsed: np.ndarray) -> np.ndarray:
        return np.log1p(elapsed.clip(min=0) / self.time_unit)

    def _since(self, steps: np.ndarray, rows: slice | np.ndarray = slice(None)) -> np.ndarray:
        return self._log_time(self.now[rows] - self.sequences.time[steps]) * (steps >= 0)

    def _activity(self) -> Columns:
        names = ["activity_score", "activity_log_seconds", "similar_score", "similar_log_seconds"]
        yield from zip([*names, "activity_log_count"], self.of_row.T, strict=True)

    def _student(self) -> Columns:
        first = self.sequences.first
        yield "log_count", np.log1p(self.rows.stop - self.rows.start)
        for name, decay in [("all", 1.0), ("recent", _SLOW_DECAY), ("latest", _FAST_DECAY)]:
            yield from _means(name, running_sums(self.evidence, first, decay)[self.last])
        gaps = self.gaps()
        yield "last_log_gap", gaps[self.last]
        yield "recent_log_gap", running_sums(gaps[:, None], first, _SLOW_DECAY)[self.last, 0]
        yield "log_time_since_first", self._since(np.where(self.last < 0, -1, self.rows.start))
        if self.stamps == "start":
            yield "log_time_since_last", self._since(self.last)

    def _repeats(self, name: str, repeats: "_RepeatSums", groups: np.ndarray) -> Columns:
        found = repeats.latest(self.rows.start, self.rows.stop, groups)
        step, previous = repeats.step[found], repeats.previous[found]
        yield f"{name}_log_count", np.log1p(repeats.count[found])
        yield from _means(name, repeats.sums[found])
        yield from _means(f"{name}_recent", repeats.recent_sums[found])
        yield from _pair(f"{name}_last", self.evidence[step])
        yield from _pair(f"{name}_second_last", self.evidence[previous])
        yield f"{name}_log_steps_ago", np.log1p(self.rows.stop - step) * (step >= 0)
        yield f"{name}_log_spacing", np.log1p(step - previous) * (previous >= 0)
        yield f"{name}_log_time_ago", self._since(step)
        yield f"{name}_second_last_log_time_ago", self._since(previous)

    def _neighbors(self, repeats: "_RepeatSums", block: slice) -> Columns:
        """Attempts at the graph's neighbours of each row's activity, weighted by similarity."""
        rows, catalogue = self.rows[block], self.sequences.catalogue
        links = catalogue.links[catalogue.node[rows.activity]].tocoo()
        found = repeats.latest(rows.start[links.row], rows.stop[links.row], links.col)
        row, similarity, found = (part[found >= 0] for part in (links.row, links.data, found))
        steps_ago = rows.stop[row] - repeats.step[found]

        related = similarity**_RELATED_POWER
        for name, weights, sums in [
            ("related", related, repeats.sums),
            ("close", similarity**_CLOSE_POWER, repeats.sums),
            ("related_recent", related * _SLOW_DECAY**steps_ago, repeats.recent_sums),
        ]:
            totals = add_up(row, weights[:, None] * sums.take(found, axis=0), len(rows))
            yield f"{name}_log_weight", np.log1p(totals[:, 2:].max(axis=1))
            yield from _means(name, totals)

        closest = np.full(len(rows), -1)
        nearness = np.zeros(len(rows), similarity.dtype)  # ufunc.at is slow on mixed types
        np.maximum.at(nearness, row, similarity)
        is_closest = similarity == nearness[row]
        closest[row[is_closest]] = found[is_closest]
        step = repeats.step[closest]
        yield "closest_similarity", nearness
        yield "closest_log_count", np.log1p(repeats.count[closest])
        yield from _means("closest", repeats.sums[closest])
        yield from _pair("closest_last", self.evidence[step])
        yield "closest_log_steps_ago", np.log1p(rows.stop - step) * (step >= 0)
        yield "closest_log_time_ago", self._since(step, block)

    def _skills(self, skills: QMatrix) -> Columns:
        """Attempts at each skill of the row's activity, averaged over those skills."""
        sequences, rows, ids = self.sequences, self.rows, self.sequences.catalogue.ids
        logged = None if sequences.skills is None else sequences.skills[:-1]
        practised = skills.of(ids[sequences.activity[:-1]], logged)
        spare = len(sequences.activity) - 1
        steps, groups = np.append(practised.row, spare), np.append(practised.col, 0)
        repeats = _RepeatSums(sequences, self.evidence, groups, steps, len(skills.names))
        row, skill = skills.of(ids[rows.activity], rows.skills).coords
        found = repeats.latest(rows.start[row], rows.stop[row], skill)
        step, count = repeats.step[found], repeats.count[found]
        n_skills = np.bincount(row, minlength=len(rows))
        each = {
            "skill_log_count": np.log1p(count),
            "skill_is_new": count == 0,
            **dict(_means("skill", repeats.sums[found])),
            **dict(_means("skill_recent", repeats.recent_sums[found])),
            **dict(_pair("skill_last", self.evidence[step])),
            "skill_log_steps_ago": np.log1p(rows.stop[row] - step) * (step >= 0),
            "skill_log_time_ago": self._since(step, row),
        }
        yield "log_n_skills", np.log1p(n_skills)
        for name, values in each.items():
            yield name, np.bincount(row, values, len(rows)) / n_skills.clip(min=1)
        weakest = np.full(len(rows), np.inf)
        np.minimum.at(weakest, row, each["skill_score_residual"])
        yield "weakest_skill_score_residual", np.where(n_skills > 0, weakest, 0)


def as_table(columns: dict[str, np.ndarray]) -> np.ndarray:
    """The columns side by side."""
    return np.stack(list(columns.values()), axis=1, dtype=np.float32)


class Repeats:
    """Steps ordered by sequence and then by group. The last place is blank.

    By default each step is in one group, which is an activity or a node. Otherwise ``steps`` has
    the step of each entry in ``groups``, and includes the spare one.
    """

    def __init__(
        self,
        sequences: Sequences,
        groups: np.ndarray,
        steps: np.ndarray | None = None,
        n_groups: int | None = None,
    ) -> None:
        self.n_steps = n = len(sequences.first)
        self.n_groups = n_groups or len(sequences.catalogue)
        steps = np.arange(n) if steps is None else steps
        # Numbering the (sequence, group) pairs keeps the keys below within 64 bits.
        self.pairs, pair = np.unique(
            sequences.first[steps] * self.n_groups + groups, return_inverse=True
        )
        self.keys = np.sort(pair * n + steps)
        self.step = self.keys % n
        self.first = np.searchsorted(self.keys, self.keys - self.step)
        self.count = np.arange(len(steps)) - self.first + 1
        self.previous = np.where(self.count > 1, np.roll(self.step, 1), -1)
        self.step[-1], self.count[-1] = -1, 0

    def latest(self, start: np.ndarray, stop: np.ndarray, groups: np.ndarray) -> np.ndarray:
        """The place of the latest step of each group within ``start:stop``, or -1."""
        n, wanted = self.n_steps, start * self.n_groups + groups
        pair = np.searchsorted(self.pairs, wanted).clip(max=len(self.pairs) - 1)
        found = np.searchsorted(self.keys, pair * n + stop) - 1
        is_found = (self.pairs[pair] == wanted) & (self.keys[found] // n == pair) & (stop > start)
        return np.where(is_found, found, -1)


class _RepeatSums(Repeats):
    def __init__(self, sequences: Sequences, evidence: np.ndarray, *grouping: Any) -> None:
        super().__init__(sequences, *grouping)
        self.sums = running_sums(evidence[self.step], self.first)
        self.recent_sums = running_sums(evidence[self.step], self.first, _FAST_DECAY)


def _means(name: str, sums: np.ndarray) -> Columns:
    """Mean residuals, shrunk to zero by one attempt's worth."""
    return _pair(name, sums[:, :2] / (sums[:, 2:] + 1))


def _pair(name: str, residuals: np.ndarray) -> Columns:
    yield f"{name}_score_residual", residuals[:, 0]
    yield f"{name}_time_residual", residuals[:, 1]


def paper_similarities(sequences: Sequences, steps: np.ndarray) -> np.ndarray:
    """For each of a row's steps: its similarity, the highest so far, and the mean of the top 3."""
    similarity = sequences.similarity(np.arange(len(steps))[:, None], steps)
    result = np.zeros((*steps.shape, 3), np.float32)
    top = np.zeros((len(steps), 3))
    n_seen = (steps >= 0).cumsum(axis=1).clip(1, 3)
    for i, column in enumerate(similarity.T):
        top = np.sort(np.column_stack([top, column]), axis=1)[:, 1:]
        result[:, i] = np.column_stack([column, top[:, -1], top.sum(axis=1) / n_seen[:, i]])
    return result
