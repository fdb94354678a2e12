"""What each student can do on each skill, and how that compares with their general level."""

from dataclasses import replace

import numpy as np
import pandas as pd
import torch
from scipy import sparse
from scipy.special import expit, logit

from semgraph._core.arrays import row_blocks
from semgraph.logs._skill_gaps import count_later, fit_gaps
from semgraph.sequence.features._statistics import LogStatistics
from semgraph.sequence.histories._q_matrix import QMatrix
from semgraph.sequence.histories._sequences import Log, Queries, Sequences
from semgraph.sequence.networks._predictor import PAIRS_A_BLOCK, Predictor

#: At most this many activities stand for a skill. On validation students of statics, using them
#: all adds only .002 to the AUC of the next answer.
_SAMPLED_ACTIVITIES = 12
#: The prior deviation of a student's general level, in log-odds.
_LEVEL_SPREAD = 1.2
#: A mean over students of such abilities has log-odds about this much nearer to zero.
_ATTENUATION = 1.25
#: No activity is taken to be surer than this, either way.
_SUREST = 0.98
#: An attempt keeps this weight at each later one on its skill, so old mistakes fade.
_FADING = 0.98
#: Newton's method has converged well before this.
_N_STEPS = 15


def mastery_table(
    predictor: Predictor, log: Log, skills: QMatrix, device: torch.device
) -> pd.DataFrame:
    """The table of ``mastery``."""
    stats, targets, students = predictor.stats, predictor.targets, log.latest()
    sampled, weights = _sample_activities(stats, skills)
    try:
        order = np.argsort(skills.names)
    except TypeError:  # numbers beside strings
        order = np.argsort(skills.names.astype(str))
    tables = []
    for block in row_blocks(len(students), max(1, PAIRS_A_BLOCK // max(weights.shape))):
        rows = students[block]
        pairs = rows.asking(
            np.repeat(np.arange(len(rows)), len(sampled)), np.tile(sampled, len(rows))
        )
        common = targets.common_scores(predictor.outputs(log, pairs, device))
        shares = common.reshape(len(rows), -1) / (targets.scale.high or 1)
        scores = np.where(weights.sum(axis=1) > 0, (weights @ shares.T).T, np.nan)
        attempts, gaps = _weigh_attempts(stats, skills, log, rows.asking(slice(None), sampled[:1]))
        columns = {
            "student": np.repeat(rows.student, len(order)),
            "skill": np.tile(skills.names[order], len(rows)),
            "attempts": attempts[:, order].ravel(),
            "score": scores[:, order].ravel(),
            "gap": gaps[:, order].ravel(),
        }
        tables.append(pd.DataFrame(columns))
    return pd.concat(tables, ignore_index=True).dropna(subset="score", ignore_index=True)


def _sample_activities(
    stats: LogStatistics, skills: QMatrix
) -> tuple[np.ndarray, sparse.csr_array]:
    """The ids of the activities that stand for the skills, and each skill's weights on them."""
    catalogue = stats.catalogue
    if catalogue.graph is None:
        catalogue, _ = catalogue.locate(skills.ids)
    pairs = skills.of(catalogue.ids)
    if not pairs.nnz:
        raise ValueError(
            f"No activity in skills is in the catalogue: their ids look like "
            f"{skills.ids[:1].tolist()[0]!r} and {catalogue.ids[:1].tolist()[0]!r}."
        )
    counts, usual = stats.tally.padded(len(catalogue)).counts, stats.difficulties(catalogue)
    order = np.lexsort([pairs.row, usual[pairs.row, 0], pairs.col])
    activity, skill = pairs.row[order], pairs.col[order]
    weight = _sample_weights(skill, counts[activity, 0] + 1)
    activity, skill, weight = (part[weight > 0] for part in (activity, skill, weight))
    sampled, place = np.unique(activity, return_inverse=True)
    shape = (len(skills.names), len(sampled))
    return catalogue.ids[sampled], sparse.csr_array((weight, (skill, place)), shape)


def _sample_weights(skill: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Each activity's weight in its skill, for activities sorted by skill and then by difficulty.

    That is its share of the skill's ``counts``. In a large skill, only the activities at evenly
    spaced quantiles of those have any, so that the sample is as hard as the skill.
    """
    totals = np.bincount(skill, counts)
    through = counts.cumsum() - (totals.cumsum() - totals)[skill]
    before, after = (
        np.floor(_SAMPLED_ACTIVITIES * passed / totals[skill] + 0.5)
        for passed in (through - counts, through)
    )
    is_large = np.bincount(skill)[skill] > _SAMPLED_ACTIVITIES
    return np.where(is_large, (after - before) / _SAMPLED_ACTIVITIES, counts / totals[skill])


def _weigh_attempts(
    stats: LogStatistics, skills: QMatrix, log: Log, rows: Queries
) -> tuple[np.ndarray, np.ndarray]:
    """For each of the rows' students and each skill: the number of attempts, and the gap."""
    sequences = Sequences.gather(log, replace(rows, start=rows.earliest), stats.catalogue)
    student, step = sequences.shown_steps()
    shares = stats.scale.places(sequences.outcomes[step, 0])
    activity = sequences.activity[step]
    usual = stats.scale.places(stats.difficulties(sequences.catalogue)[activity, 0])
    easiness = _ATTENUATION * logit(usual.clip(1 - _SUREST, _SUREST))
    logged = None if sequences.skills is None else sequences.skills[step]
    pairs = skills.of(sequences.catalogue.ids[activity], logged)
    shape = (len(rows), len(skills.names))
    cell = np.ravel_multi_index((student[pairs.row], pairs.col), shape)
    practised = sparse.csr_array((pairs.data, (pairs.row, cell)), (len(step), np.prod(shape)))
    n_later = np.bincount(pairs.row, count_later(cell, pairs.row), len(step))
    n_skills = np.bincount(pairs.row, minlength=len(step)).clip(min=1)
    weights = _FADING ** (n_later / n_skills) * ~np.isnan(shares)
    answers = (student, easiness, np.nan_to_num(shares), weights)
    gaps, _ = fit_gaps(practised, *answers, shape, level_spread=_LEVEL_SPREAD, n_steps=_N_STEPS)
    # One slope for all, the steepest, keeps gaps comparable between easy and hard skills.
    return np.bincount(cell, minlength=np.prod(shape)).reshape(shape), expit(gaps) - 0.5
