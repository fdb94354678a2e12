"""Fitting the two-parameter model by marginal likelihood."""

import warnings
from concurrent.futures import Executor
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from sklearn.exceptions import ConvergenceWarning

from semgraph.logs._rasch import Content
from semgraph.quiz._priors import FLAT_SPREAD, ItemPrior, first_prior, next_prior
from semgraph.quiz._score_table import ScoreTable
from semgraph.quiz._two_parameter import Curves, Expectation, make_grid

#: A grid is kept until this many times its nodes are called for. A sum is still right to 0.3%.
_GRID_SLACK = 1.2
#: The questions are fitted on a grid that suits this share of the students.
_SUITED_SHARE = 0.95
#: A question's trials are estimated as if two more answers were wholly right or wrong.
_TRIALS_PRIOR = 0.5
#: However finely it is marked, one answer does not tell more than this many would.
_MAX_TRIALS = 25
#: The fit ends when no gradient exceeds the first, in units of about one standard error, no
#: question's trials change by the second share, and the prior moves by less than the third
#: share of its spread.
_GRADIENT_TOLERANCE, _TRIALS_TOLERANCE, _PRIOR_TOLERANCE = 1e-3, 0.02, 0.05
_MAX_ROUNDS, _STEPS_PER_ROUND = 30, 40
#: The standard deviations of the normal priors on a group's mean and on its log-deviation. In a
#: small class the unit is uncertain, which on average widens a gap as much as the first narrows it.
_POPULATION_SPREAD = np.array([2.0, 0.2])


class Solution(NamedTuple):
    """The fit, the prior that it settled on, and the optimiser's steps."""

    fit: Expectation
    prior: ItemPrior
    n_steps: int


def maximise_likelihood(
    table: ScoreTable,
    has_prior: bool,
    content: Content | None,
    pool: Executor,
    populations: np.ndarray,
    is_free: np.ndarray,
) -> Solution:
    """Climb in rounds. Between them, the trials, prior and grid catch up.

    Each group keeps its row of ``populations``, unless it ``is_free``.
    """
    parameters, prior = first_prior(table, has_prior, content)
    trials, n_steps = np.ones(table.shape.n_questions), 0
    partial_credit = table.by_question(table.edges.right * (1 - table.edges.right))
    grid = make_grid(table, parameters, trials, _SUITED_SHARE)
    is_answered = table.by_question()[:, None] > 0
    found = Expectation.of(table, Curves.of(parameters, trials, grid, populations), pool)
    prior = next_prior(table, found, prior, is_free, content)
    for _ in range(_MAX_ROUNDS):
        parameters = np.where(is_answered, parameters, prior.centre)
        curves = Curves.of(parameters, trials, grid, populations)
        found, n_taken = _climb(table, curves, prior, is_free, pool)
        parameters, populations = found.curves.parameters, found.curves.populations
        n_steps += n_taken
        new_trials = _estimate_trials(partial_credit, found)
        new_grid = make_grid(table, parameters, new_trials, _SUITED_SHARE)
        new_prior = next_prior(table, found, prior, is_free, content)
        if (
            n_taken < _STEPS_PER_ROUND
            and np.allclose(new_trials, trials, rtol=_TRIALS_TOLERANCE)
            and new_prior.is_close_to(prior, _PRIOR_TOLERANCE)
            and len(new_grid) <= _GRID_SLACK * len(grid)
        ):
            break
        trials, prior, grid = new_trials, new_prior, max(grid, new_grid, key=len)
    else:
        warnings.warn(
            f"The fit had not settled after {n_steps} steps. With prior=False, a small class may "
            "have no finite estimates.",
            ConvergenceWarning,
            stacklevel=3,
        )
    finest = max(grid, make_grid(table, parameters, trials, suited_share=1), key=len)
    curves = Curves.of(parameters, trials, finest, populations)
    return Solution(Expectation.of(table, curves, pool), prior, n_steps)


def _climb(
    table: ScoreTable, curves: Curves, prior: ItemPrior, is_free: np.ndarray, pool: Executor
) -> tuple[Expectation, int]:
    """Improve the parameters and the free populations by one round of L-BFGS, and count its steps.

    It runs in units of the standard errors that known abilities would give, where a plain
    gradient step is a step of EM. It then learns the few directions in which EM is slow.
    """
    latest = Expectation.of(table, curves, pool)
    curvature = latest.information() + prior.curvature(curves.parameters)
    units = np.linalg.inv(np.linalg.cholesky(curvature + np.eye(2) / FLAT_SPREAD**2))
    of_groups = latest.members.sum(axis=1)[:, None] * [1, 2] + _POPULATION_SPREAD**-2
    group_units, n_questions = is_free[:, None] / np.sqrt(of_groups), len(units)

    def expect(step: np.ndarray) -> Expectation:
        nonlocal latest  # the first and the last are each asked for twice
        own, theirs = np.split(step.reshape(-1, 2), [n_questions])
        parameters = curves.parameters + np.einsum("ji,jik->jk", own, units)
        populations = curves.populations + theirs * group_units
        is_same = np.array_equal(populations, latest.curves.populations)
        if not (is_same and np.array_equal(parameters, latest.curves.parameters)):
            moved = Curves.of(parameters, curves.trials, curves.grid, populations)
            latest = Expectation.of(table, moved, pool)
        return latest

    def loss_and_gradient(step: np.ndarray) -> tuple[float, np.ndarray]:
        found = expect(step)
        parameters, z = found.curves.parameters, found.curves.populations / _POPULATION_SPREAD
        own = np.einsum("jik,jk->ji", units, prior.gradient(parameters) - found.gradient())
        theirs = group_units * (z / _POPULATION_SPREAD - found.population_gradient())
        loss = prior.penalty(parameters) + (z**2).sum() / 2 - found.log_likelihood
        return loss, np.vstack([own, theirs]).ravel()

    options = {"maxiter": _STEPS_PER_ROUND, "gtol": _GRADIENT_TOLERANCE, "ftol": 0}
    origin = np.zeros(curves.parameters.size + curves.populations.size)
    result = minimize(loss_and_gradient, origin, jac=True, method="L-BFGS-B", options=options)
    return expect(result.x), result.nit


def _estimate_trials(partial_credit: np.ndarray, current: Expectation) -> np.ndarray:
    """For a share y of successes in m trials, E[y(1 − y)] = (1 − 1/m) · p(1 − p)."""
    dispersion = 1 - partial_credit / (current.variances().sum(axis=1) + _TRIALS_PRIOR)
    return 1 / dispersion.clip(min=1 / _MAX_TRIALS)
