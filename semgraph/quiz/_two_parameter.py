"""The two-parameter logistic model.

A student of ability θ expects the share ``expit(slope·θ + intercept)`` of a question's marks.
Abilities are normal within each group, and are integrated out on a grid. Arrays of ``parameters``
have one row per question, with its slope and then its intercept. Arrays of ``populations`` have one
row per group, with its mean and then the logarithm of its standard deviation.

A partly right answer counts as that share of successes in the question's number of ``trials``.
That number is estimated, and it is 1 for a question that is only ever right or wrong.
"""

from concurrent.futures import Executor
from functools import cached_property
from typing import Self

import numpy as np
from numpy.polynomial.hermite_e import hermegauss
from scipy.special import expit, gammaln, log_softmax

from semgraph._core.state import immutable
from semgraph.quiz._score_table import ScoreTable, StudentBlock

#: The grid's end. Fewer than one student in ten million lies beyond it.
_GRID_END = 5.5
#: In deviations of a posterior. At this spacing, a sum over the grid is right to 3 in 10,000.
_SPACING = 1.5
_MIN_NODES, _MAX_NODES = 29, 401
#: Below its peak by this much, a log-posterior is cut off, since subnormal numbers are slow.
_NEGLIGIBLE = -60
#: Nodes for an expectation over one student's posterior, which is close to normal.
_HERMITE_NODES, _HERMITE_WEIGHTS = hermegauss(15)


@immutable
class Curves:
    """The questions' expected scores along a ``grid`` of abilities."""

    parameters: np.ndarray
    trials: np.ndarray
    grid: np.ndarray
    populations: np.ndarray
    chances: np.ndarray
    #: ``trials · log(1 − chances)``, the log-likelihood of a score of zero.
    log_misses: np.ndarray

    @classmethod
    def of(
        cls, parameters: np.ndarray, trials: np.ndarray, grid: np.ndarray, populations: np.ndarray
    ) -> Self:
        logits = parameters @ powers(grid)
        softplus = logits.clip(min=0) + np.log1p(np.exp(-np.abs(logits)))
        chances, log_misses = np.exp(logits - softplus), -trials[:, None] * softplus
        return cls(parameters, trials, grid, populations, chances, log_misses)

    @cached_property
    def standardised(self) -> np.ndarray:
        """The grid in each group's own standard deviations from its mean."""
        return (self.grid - self.populations[:, :1]) / np.exp(self.populations[:, 1:])

    @cached_property
    def log_priors(self) -> np.ndarray:
        """Each group's weights on the grid."""
        return log_softmax(-0.5 * self.standardised**2, axis=1)

    def posterior(self, block: StudentBlock) -> tuple[np.ndarray, float]:
        """Each student's weights on the grid, and the log-likelihood of their scores."""
        # A score enters only through score · logit, which is linear in the ability.
        lines = block.scores @ (self.trials[:, None] * self.parameters)
        logs = block.answered @ self.log_misses
        terms = np.vstack([powers(self.grid), self.log_priors])
        logs += np.column_stack([lines, np.eye(len(self.populations))[block.group]]) @ terms
        peaks = np.take_along_axis(logs, logs.argmax(axis=1, keepdims=True), axis=1)
        logs -= peaks
        weights = np.exp(np.maximum(logs, _NEGLIGIBLE, out=logs), out=logs)
        totals = weights @ np.ones((len(self.grid), 1))
        weights *= 1 / totals
        return weights, (peaks + np.log(totals)).sum()


def moments(weights: np.ndarray, grid: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean and the standard deviation of each row of weights."""
    mean = weights @ grid
    return mean, np.sqrt((weights @ grid**2 - mean**2).clip(min=0))


def powers(abilities: np.ndarray) -> np.ndarray:
    """What a slope and an intercept multiply, as two rows."""
    return np.stack([abilities, np.ones_like(abilities)])


@immutable
class Expectation:
    """What the scores say of the students, given the ``curves``.

    ``counts`` is the expected number of each question's students at each node, and ``observed``
    holds each question's sums of score times ability, and of score. ``members`` is the expected
    number of each group's students at each node.
    """

    curves: Curves
    ability: np.ndarray
    ability_se: np.ndarray
    counts: np.ndarray
    observed: np.ndarray
    members: np.ndarray
    log_likelihood: float

    @classmethod
    def of(cls, table: ScoreTable, curves: Curves, pool: Executor) -> Self:
        parts = list(pool.map(lambda block: cls._of_block(block, curves), table.blocks))
        return cls(
            curves,
            np.concatenate([part.ability for part in parts]),
            np.concatenate([part.ability_se for part in parts]),
            np.sum([part.counts for part in parts], axis=0),
            np.sum([part.observed for part in parts], axis=0),
            np.sum([part.members for part in parts], axis=0),
            sum(part.log_likelihood for part in parts),
        )

    @classmethod
    def _of_block(cls, block: StudentBlock, curves: Curves) -> Self:
        weights, log_likelihood = curves.posterior(block)
        ability, ability_se = moments(weights, curves.grid)
        counts, observed = block.answered.T @ weights, block.scores.T @ powers(ability).T
        members = np.eye(len(curves.populations))[:, block.group] @ weights
        return cls(curves, ability, ability_se, counts, observed, members, log_likelihood)

    def gradient(self) -> np.ndarray:
        """Of the log-likelihood."""
        expected = (self.counts * self.curves.chances) @ powers(self.curves.grid).T
        return self.curves.trials[:, None] * (self.observed - expected)

    def population_gradient(self) -> np.ndarray:
        """Of the log-likelihood."""
        curves, z = self.curves, self.curves.standardised
        excess = self.members - self.members.sum(axis=1, keepdims=True) * np.exp(curves.log_priors)
        of_mean = (excess * z).sum(axis=1) / np.exp(curves.populations[:, 1])
        return np.column_stack([of_mean, (excess * z**2).sum(axis=1)])

    def information(self) -> np.ndarray:
        """Each question's 2 × 2 information, as if the abilities were known."""
        terms = powers(self.curves.grid)
        products = (terms[:, None] * terms).reshape(4, -1)
        return (self.curves.trials[:, None] * (self.variances() @ products.T)).reshape(-1, 2, 2)

    def variances(self) -> np.ndarray:
        """The summed variance of one trial, for each question's students at each node."""
        return self.counts * self.curves.chances * (1 - self.curves.chances)


def make_grid(
    table: ScoreTable, parameters: np.ndarray, trials: np.ndarray, suited_share: float
) -> np.ndarray:
    """Evenly spaced abilities, close enough for that share of the students' posteriors."""
    most_information = trials * parameters[:, 0] ** 2 / 4
    by_student = np.concatenate([block.answered @ most_information for block in table.blocks])
    spacing = _SPACING / np.sqrt(1 + np.quantile(by_student, suited_share))
    n_nodes = np.clip(2 * np.ceil(_GRID_END / spacing) + 1, _MIN_NODES, _MAX_NODES)
    return np.linspace(-_GRID_END, _GRID_END, int(n_nodes))


def log_binomial_coefficients(table: ScoreTable, trials: np.ndarray) -> float:
    """The part of the log-likelihood that no parameter changes. It is 0 without partial credit."""
    partial = table.edges[(table.edges.right > 0) & (table.edges.right < 1)]
    n = trials[partial.question]
    successes = n * partial.right
    return (gammaln(n + 1) - gammaln(successes + 1) - gammaln(n - successes + 1)).sum()


def expected_scores(
    parameters: np.ndarray, ability: np.ndarray, ability_se: np.ndarray
) -> np.ndarray:
    """Each row's expected score, averaged over the abilities that its student may have."""
    slope, intercept = parameters.T
    centre, spread = slope * ability + intercept, slope * ability_se
    nodes = zip(_HERMITE_NODES, _HERMITE_WEIGHTS / _HERMITE_WEIGHTS.sum(), strict=True)
    return np.clip(sum(weight * expit(centre + node * spread) for node, weight in nodes), 0, 1)
