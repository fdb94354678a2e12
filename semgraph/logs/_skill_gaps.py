"""How far each student is above or below their general level on each skill."""

import numpy as np
from scipy import sparse
from scipy.special import expit

#: The prior deviation of a gap, in log-odds.
GAP_SPREAD = 0.8
_LONGEST_STEP = 1.0


def count_later(cell: np.ndarray, moment: np.ndarray) -> np.ndarray:
    """How many entries of each one's cell have a later moment. Old mistakes fade by that."""
    key = cell * (moment.max(initial=0) + 1) + moment
    return np.bincount(cell).cumsum()[cell] - np.sort(key).searchsorted(key, "right")


def fit_gaps(
    practised: sparse.csr_array,
    student: np.ndarray,
    log_odds: np.ndarray,
    shares: np.ndarray,
    weights: np.ndarray,
    shape: tuple[int, int],
    *,
    level_spread: float,
    n_steps: int,
) -> tuple[np.ndarray, np.ndarray]:
    """The most probable gaps, by Newton's method. A fixed ``n_steps`` keeps students independent.

    An attempt's log-odds are ``log_odds + level + mean(gap over its skills)``, with normal priors
    on the student's level and gaps. ``level_spread`` is 0 if ``log_odds`` allows for the level.
    ``practised`` marks each attempt's cells in a table of students by skills of this ``shape``.
    The gaps and their errors, which take the level as known, are such tables in log-odds.
    """
    spread = sparse.diags_array(1 / practised.sum(axis=1).clip(min=1)) @ practised
    level, gap, variance = np.zeros(shape[0]), np.zeros(shape), level_spread**2
    for _ in range(n_steps):
        chance = expit(log_odds + level[student] + spread @ gap.ravel())
        slope, bend = weights * (shares - chance), weights * chance * (1 - chance)
        gap_slope = (slope @ spread).reshape(shape) - gap / GAP_SPREAD**2
        shared_bend = (bend @ spread).reshape(shape)
        gap_bend = shared_bend + GAP_SPREAD**-2
        # Each gap is coupled to the level alone, so that can be solved for first.
        coupling = shared_bend / gap_bend
        level_slope = np.bincount(student, slope, shape[0]) - (coupling * gap_slope).sum(axis=1)
        level_bend = np.bincount(student, bend, shape[0]) - (coupling * shared_bend).sum(axis=1)
        level_step = (variance * level_slope - level) / (variance * level_bend + 1)
        gap_step = gap_slope / gap_bend - coupling * level_step[:, None]
        level += level_step.clip(-_LONGEST_STEP, _LONGEST_STEP)
        gap += gap_step.clip(-_LONGEST_STEP, _LONGEST_STEP)
    return gap, gap_bend**-0.5
