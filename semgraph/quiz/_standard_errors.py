"""How uncertain the two-parameter model's estimates are, given that no ability is known."""

from collections.abc import Iterator
from concurrent.futures import Executor
from functools import partial

import numpy as np
from scipy import linalg
from scipy.special import expit

from semgraph.quiz._priors import ItemPrior
from semgraph.quiz._score_table import ScoreTable, StudentBlock
from semgraph.quiz._two_parameter import Curves, Expectation, powers
from semgraph.text._vectors import to_dense

#: The joint information is inverted up to this many questions, and this product of students
#: and questions squared. Either limit takes a few seconds.
_MAX_QUESTIONS, _MAX_WORK = 1000, 5e9
#: Polynomials in the ability of the first degree give standard errors to well within 1%. Over the
#: wide posteriors of a short quiz a steep curve bends more, and that takes the second.
_DEGREE, _SHORT_QUIZ_DEGREE = 4, 8
_WIDE_POSTERIOR = 0.5


def covariances(
    table: ScoreTable, fit: Expectation, prior: ItemPrior, pool: Executor
) -> np.ndarray:
    """The 2 × 2 covariance of each question's slope and intercept."""
    found = _given_the_prior(table, fit, prior, pool)
    # A slope follows the prior's uncertain centre as far as it rests on the prior.
    reliance = (found * prior.curvature(fit.curves.parameters))[:, 0, 0].clip(max=1)
    found[:, 0, 0] += (reliance * prior.slope_error) ** 2
    return found


def _given_the_prior(
    table: ScoreTable, fit: Expectation, prior: ItemPrior, pool: Executor
) -> np.ndarray:
    n_students, n_questions = table.shape
    if n_questions <= _MAX_QUESTIONS and n_students * n_questions**2 <= _MAX_WORK:
        try:
            return joint_covariances(table, fit, prior, pool)
        except linalg.LinAlgError:
            pass  # without a prior, a tiny table's likelihood may be flat in some direction
    return separate_covariances(table, fit, prior)


def joint_covariances(
    table: ScoreTable, fit: Expectation, prior: ItemPrior, pool: Executor
) -> np.ndarray:
    """From the observed information of all the questions at once (Louis's identity).

    That is the information with known abilities, less what is missing for want of them.
    """
    n = table.shape.n_questions
    degree = _SHORT_QUIZ_DEGREE if np.median(fit.ability_se) > _WIDE_POSTERIOR else _DEGREE
    missing = sum(pool.map(partial(_missing_information, fit.curves, degree), table.blocks))
    own = (slice(None), np.arange(n), slice(None), np.arange(n))
    information = -np.reshape(missing, (2, n, 2, n))
    information[own] += fit.information() + prior.curvature(fit.curves.parameters)
    factor = linalg.cho_factor(information.reshape(2 * n, 2 * n))
    return linalg.cho_solve(factor, np.eye(2 * n)).reshape(2, n, 2, n)[own]


def _missing_information(curves: Curves, degree: int, block: StudentBlock) -> np.ndarray:
    """The summed covariances of the students' gradients over their posteriors, slopes first.

    Each is the sum of the squares of the gradient's coefficients in polynomials that are
    orthonormal under that posterior.
    """
    answered, scores = to_dense(block.answered), to_dense(block.scores) * curves.trials
    weights, _ = curves.posterior(block)
    expected = curves.trials[:, None] * curves.chances
    missing = np.zeros((curves.parameters.size, curves.parameters.size))
    for polynomial in _orthonormal_polynomials(weights, curves.grid, degree):
        projection = weights * polynomial
        coefficients = np.hstack(
            [
                scores * (projection @ term)[:, None]
                - answered * (projection @ (term * expected).T)
                for term in powers(curves.grid)
            ]
        )
        missing += coefficients.T @ coefficients
    return missing


def _orthonormal_polynomials(
    weights: np.ndarray, grid: np.ndarray, degree: int
) -> Iterator[np.ndarray]:
    """Degrees 1 to ``degree`` under each row of weights, by the three-term recurrence."""
    previous, current, norm = np.zeros_like(weights), np.ones_like(weights), np.zeros((1, 1))
    for _ in range(degree):
        centre = (weights * current**2) @ grid[:, None]
        following = (grid - centre) * current - norm * previous
        norm = np.sqrt((weights * following**2).sum(axis=1, keepdims=True))
        previous, current = current, following / norm
        yield current


def separate_covariances(table: ScoreTable, fit: Expectation, prior: ItemPrior) -> np.ndarray:
    """An approximation in linear time, for banks with many questions.

    An answer counts for less by the share of its student's precision that it supplies itself. The
    questions depend on each other mainly through the ability scale's origin and unit, whose
    variances are added.
    """
    edges, parameters = table.edges, fit.curves.parameters
    slope, intercept = parameters[edges.question].T
    ability, variance = fit.ability[edges.student], fit.ability_se[edges.student] ** 2
    p = expit(slope * ability + intercept)
    weight = fit.curves.trials[edges.question] * p * (1 - p)
    weight *= (1 - variance * slope**2 * weight).clip(min=0)
    moments = np.column_stack([table.by_question(weight * ability**k) for k in (2, 1, 1, 0)])
    own = np.linalg.inv(moments.reshape(-1, 2, 2) + prior.curvature(parameters))
    reliabilities = (1 - fit.ability_se**2).clip(min=0)
    of_scale = np.diag(1 / (1 + np.array([2 * reliabilities @ reliabilities, reliabilities.sum()])))
    return own + parameters[:, 0, None, None] ** 2 * of_scale


def difficulty_se(parameters: np.ndarray, covariance: np.ndarray) -> np.ndarray:
    """The standard error of ``−intercept / slope``, by the delta method."""
    slope, intercept = parameters.T
    gradient = np.column_stack([intercept / slope**2, -1 / slope])
    return np.sqrt(np.einsum("ji,jik,jk->j", gradient, covariance, gradient))
