"""What the attempts just before an activity say about it, in a course that has an order.

Students then meet the same pairs of activities, so the log shows which results carry over, such as
between the steps of one problem. Each row has *cues*: whether it is a repeat, the attempt before
it, and each of its latest attempts. For each activity and cue, `CarryOver` keeps the sums of a
regression of the activity's surprises on the cue's.
"""

from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from semgraph._core.state import Record, immutable
from semgraph.logs._scale import ScoreScale
from semgraph.sequence.features._summaries import Repeats, Summaries, running_sums
from semgraph.sequence.histories._sequences import N_FOLDS

_N_LATEST = 20
#: Pairs that fewer attempts show, and the rarest beyond this many, are not kept.
_FEWEST_ATTEMPTS, _MOST_PAIRS = 3, 200_000
#: Priors at zero, each in the units of the sum that it is added to.
_ABILITY_PRIOR, _MEAN_PRIOR, _SLOPE_PRIOR, _NOISE_PRIOR = 2.0, 15.0, 10.0, 0.5
#: A slope is half trusted at this many standard errors, since most of the many pairs are unrelated.
_HALF_TRUST = 3.0
_N_SUMS = 5


class Cues(NamedTuple):
    """For each row: its cues' keys (-1 for none) and values, and the share expected of it.

    That share is the activity's ``usual`` one, plus the ``edge`` that the student's ability gives.
    """

    keys: np.ndarray
    values: np.ndarray
    usual: np.ndarray
    edge: np.ndarray


def find_cues(summaries: Summaries, scale: ScoreScale) -> Cues:
    sequences, rows = summaries.sequences, summaries.rows
    usual = scale.places(summaries.of_step[:, 0])
    residual, variance = summaries.evidence[:, 0] / scale.width, usual * (1 - usual)
    variance *= summaries.evidence[:, 2]
    sums = running_sums(np.column_stack([residual, variance]), sequences.first)
    # One Newton step gives the student's ability, after each step and before it.
    after = sums[:, 0] / (sums[:, 1] + _ABILITY_PRIOR)
    before = (sums[:, 0] - residual) / (sums[:, 1] - variance + _ABILITY_PRIOR)
    surprise, ability = residual - before * variance, after[summaries.last]

    steps = sequences.recent(_N_LATEST)
    repeats = Repeats(sequences, sequences.activity)
    is_repeat = repeats.latest(rows.start, rows.stop, rows.activity) >= 0
    # Cues 0 and 1 are a first attempt and a repeat. Each activity then has two: latest and recent.
    latest = 2 + 2 * sequences.activity[steps]
    keys = (rows.activity[:, None] << 32) + np.column_stack([is_repeat, latest[:, -1], latest + 1])
    keys[:, 1:][np.column_stack([steps[:, -1], steps]) < 0] = -1
    values = np.column_stack([ability, surprise[steps[:, -1]], surprise[steps]])
    usual = scale.places(summaries.of_row[:, 0])
    return Cues(keys, values, usual, ability * usual * (1 - usual))


@immutable
class CarryOver(Record):
    """``sums[fold, pair]`` has ``n``, ``Σ(share − edge)``, ``Σ s·v``, ``Σ v²`` and ``Σ (s·v)²``.

    There ``s`` is a row's surprise, and ``v`` its cue's value. The usual share is taken from the
    second sum only when it is read: residuals add up to zero, so the other folds' would give away
    a fold's own. A fitted model has a single fold.
    """

    keys: np.ndarray
    sums: np.ndarray

    @classmethod
    def of(cls, cues: Cues, shares: np.ndarray, folds: np.ndarray) -> Self:
        """Each fold's own sums, from its rows' cues and scores."""
        row, column = np.nonzero((cues.keys >= 0) & ~np.isnan(shares)[:, None])
        pair, keys = pd.factorize(cues.keys[row, column])
        value, cell = cues.values[row, column], folds[row] * len(keys) + pair
        product = (shares - cues.usual - cues.edge)[row] * value
        terms = [None, (shares - cues.edge)[row], product, value**2, product**2]
        sums = [np.bincount(cell, term, N_FOLDS * len(keys)) for term in terms]
        return cls(keys, np.stack(sums, 1, dtype=np.float32).reshape(N_FOLDS, len(keys), _N_SUMS))

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        keys = np.concatenate([part.keys for part in parts])
        pair, keys = pd.factorize(keys, sort=True)
        counts = np.bincount(pair, np.concatenate([part.sums[..., 0].sum(0) for part in parts]))
        commonest = np.argsort(-counts, kind="stable")[:_MOST_PAIRS]
        keys = keys[np.sort(commonest[counts[commonest] >= _FEWEST_ATTEMPTS])]
        sums = np.zeros((len(parts[0].sums), len(keys) + 1, _N_SUMS), np.float32)
        joined = cls(keys, sums[:, :-1])
        for part in parts:
            sums[:, joined.places(part.keys)] += part.sums
        return joined

    def total(self) -> Self:
        return type(self)(self.keys, self.sums.sum(axis=0, keepdims=True))

    def of_others(self, hidden: np.ndarray) -> Self:
        """For each fold, the sums of the other folds, but none for its ``hidden`` activities."""
        others = [np.delete(self.sums, fold, axis=0).sum(axis=0) for fold in range(len(self.sums))]
        return type(self)(self.keys, np.stack(others) * ~hidden[:, self.keys >> 32, None])

    def places(self, keys: np.ndarray) -> np.ndarray:
        """Each key's place, or -1."""
        return self._index.get_indexer(keys.ravel()).reshape(keys.shape)

    def columns(self, cues: Cues, folds: np.ndarray) -> dict[str, np.ndarray]:
        """For each row: its first two cues' mean surprises, and what the slopes predict."""
        places, folds = self.places(cues.keys), folds[:, None] % len(self.sums)
        n, total, slope, trusted = self._estimates
        means = total[folds, places[:, :2]] - n[folds, places[:, :2]] * cues.usual[:, None]
        means /= n[folds, places[:, :2]] + _MEAN_PRIOR
        own = slope[folds, places[:, :2]] * cues.values[:, :2]
        carried = (trusted[folds, places[:, 2:]] * cues.values[:, 2:]).sum(axis=1)
        return {
            "own_surprise": means[:, 0],
            "surprise_after_latest": means[:, 1],
            "from_ability": own[:, 0],
            "from_latest": own[:, 1],
            "from_recent": carried,
        }

    @cached_property
    def _index(self) -> pd.Index:
        return pd.Index(self.keys)

    @cached_property
    def _estimates(self) -> np.ndarray:
        """Counts, totals, slopes, and the slopes as far as trusted. Unknown pairs come last."""
        padded = np.pad(self.sums, ((0, 0), (0, 1), (0, 0)))
        n, total, products, squares, noise = padded.transpose(2, 0, 1)
        slope = products / (squares + _SLOPE_PRIOR)
        evidence = products.clip(min=0) ** 2 / (noise + _NOISE_PRIOR)
        return np.stack([n, total, slope, slope * evidence / (evidence + _HALF_TRUST**2)])
