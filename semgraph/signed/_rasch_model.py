"""The Rasch model: an answer's log-odds are the student's ability minus the difficulty."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import expit

from semgraph.graph._catalogue import Catalogue
from semgraph.signed._answers import Edges


@dataclass(eq=False, repr=False)
class Rasch:
    """Posterior modes under Gaussian priors whose variances are estimated from the answers.

    ``ability`` has mean zero, and ``difficulty`` carries the intercept. A node without answers
    gets its prior mean: for a question, what similar questions suggest.
    """

    ability: np.ndarray
    difficulty: np.ndarray
    variances: np.ndarray

    @classmethod
    def fit(
        cls,
        edges: Edges,
        shape: tuple[int, int],
        catalogue: Catalogue | None,
        n_rounds: int = 15,
        start: "Rasch | None" = None,
    ) -> Self:
        """Alternate Newton steps on each side with EM steps on the priors."""
        student = edges.student
        question = edges.question
        right = edges.right.astype(np.float32)
        ability = np.zeros(shape[0])
        difficulty = np.full(shape[1], np.log((len(edges) - right.sum() + 1) / (right.sum() + 1)))
        variances, prior = np.ones(2), difficulty.copy()
        if start is not None:
            variances = start.variances.copy()
            ability[: len(start.ability)] = start.ability
            difficulty[: len(start.difficulty)] = start.difficulty
        seen = (
            np.bincount(student, minlength=shape[0]) > 0,
            np.bincount(question, minlength=shape[1]) > 0,
        )
        information = 1.0 * seen[1]

        def step(values: np.ndarray, means: np.ndarray | int, side: int) -> np.ndarray:
            nodes, sign = (student, 1) if side == 0 else (question, -1)
            p = expit(ability.astype(np.float32)[student] - difficulty.astype(np.float32)[question])
            curvature = np.bincount(nodes, p * (1 - p), len(values))
            slope = (
                sign * np.bincount(nodes, right - p, len(values))
                - (values - means) / variances[side]
            )
            precision = curvature + 1 / variances[side]
            values += (slope / precision).clip(-1, 1)
            # One pseudo-node of variance 1 keeps a tiny table from collapsing the prior.
            squares = ((values - means) ** 2 + 1 / precision)[seen[side]]
            variances[side] = (squares.sum() + 1) / (len(squares) + 1)
            return curvature

        for _ in range(n_rounds if len(edges) else 0):
            prior = _expected_difficulty(difficulty, information, catalogue)
            step(ability, 0, 0)
            information = step(difficulty, prior, 1)
            shift = ability[seen[0]].mean()
            ability[seen[0]] -= shift
            difficulty -= shift
        prior = _expected_difficulty(difficulty, information, catalogue)
        return cls(ability, np.where(seen[1], difficulty, prior), variances)

    def logits(self, student: np.ndarray, question: np.ndarray) -> np.ndarray:
        return self.ability[student] - self.difficulty[question]


def _expected_difficulty(
    difficulty: np.ndarray, information: np.ndarray, catalogue: Catalogue | None
) -> np.ndarray:
    """The mean, plus as much of the similar questions' excess as has proved to carry over."""
    seen = information > 0
    if not seen.any():
        return difficulty.copy()
    # Half a pseudo-question at even odds keeps the mean finite when every answer is right.
    mean = difficulty[seen].sum() / (seen.sum() + 0.5 * (seen.sum() < 10))
    if catalogue is None or catalogue.graph is None:
        return np.full(len(difficulty), mean)
    trust = (information / (information + 1))[:-1]
    excess = (difficulty - mean)[:-1]

    def among_similar(values: np.ndarray) -> np.ndarray:
        by_node = np.bincount(catalogue.node, values, catalogue.links.shape[0])
        return (by_node + catalogue.links.power(2) @ by_node)[catalogue.node] - values

    similar = among_similar(trust * excess) / (among_similar(trust) + 1)
    carry_over = np.clip((trust * similar) @ excess / ((trust * similar) @ similar + 0.1), 0, 1)
    return mean + carry_over * np.append(similar, 0)
