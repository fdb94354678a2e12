"""The Rasch model: an answer's log-odds are the student's ability minus the difficulty."""

from dataclasses import replace
from typing import NamedTuple, Protocol, Self

import numpy as np
from scipy.special import expit

from semgraph._core.state import Record, immutable
from semgraph.logs._pairs import Edges, Pairs, Shape

#: Rounds that reach the mode from nothing.
_COLD_ROUNDS = 15
#: In log-odds. Where nearly every answer is right, a full Newton step overshoots.
_MAX_STEP = 1
#: Below this many questions, half a pseudo-question at even odds keeps their mean finite.
_FEW_QUESTIONS = 10
#: A ridge on how much of its neighbours' difficulty a question takes, for a small bank.
_CARRY_OVER_PENALTY = 0.1


class Content(Protocol):
    """How questions relate, as a catalogue knows."""

    def suggest(self, excess: np.ndarray, trust: np.ndarray) -> np.ndarray:
        """Each question's ``excess``, as the similar ones have it. ``trust`` is from 0 to 1."""


@immutable
class Rasch(Record):
    """Posterior modes under Gaussian priors whose variances are estimated from the answers.

    ``ability`` has mean zero, and ``difficulty`` carries the intercept. A node without answers
    gets its prior mean: for a question, what similar questions suggest.
    """

    ability: np.ndarray
    difficulty: np.ndarray
    ability_variance: float
    difficulty_variance: float

    @classmethod
    def fit(
        cls,
        edges: Edges,
        shape: Shape,
        content: Content | None,
        start: "Rasch | None" = None,
        n_rounds: int = _COLD_ROUNDS,
    ) -> Self:
        """Alternate Newton steps on each side with EM steps on the priors."""
        right = edges.right.astype(np.float32)
        odds_against = (len(edges) - right.sum() + 1) / (right.sum() + 1)
        students = _Side(np.zeros(shape.n_students))
        questions = _Side(np.full(shape.n_questions, np.log(odds_against)))
        if start is not None:
            students.levels[: len(start.ability)] = start.ability
            questions.levels[: len(start.difficulty)] = start.difficulty
            students = _Side(students.levels, start.ability_variance)
            questions = _Side(questions.levels, start.difficulty_variance)
        has_answered = np.bincount(edges.student, minlength=shape.n_students) > 0
        is_answered = np.bincount(edges.question, minlength=shape.n_questions) > 0
        information = 1.0 * is_answered
        for _ in range(n_rounds if len(edges) else 0):
            prior = expected_difficulty(questions.levels, information, content)
            p = _chances(edges, students, questions)
            students, _ = students.stepped(edges.student, right - p, p, 0, has_answered)
            p = _chances(edges, students, questions)
            questions, information = questions.stepped(
                edges.question, p - right, p, prior, is_answered
            )
            shift = students.levels[has_answered].mean()
            students.levels[has_answered] -= shift
            questions.levels[:] -= shift
        prior = expected_difficulty(questions.levels, information, content)
        difficulty = np.where(is_answered, questions.levels, prior)
        return cls(students.levels, difficulty, students.variance, questions.variance)

    def logits(self, pairs: Pairs) -> np.ndarray:
        return self.ability[pairs.student] - self.difficulty[pairs.question]

    def widened(self, edges: Edges, n_questions: int, content: Content | None) -> Self:
        """With difficulties for new, unanswered questions. Every other value stays as it is."""
        p = expit(self.logits(edges))
        information = np.bincount(edges.question, p * (1 - p), n_questions)
        padded = np.pad(self.difficulty, (0, n_questions - len(self.difficulty)))
        expected = expected_difficulty(padded, information, content)
        return replace(self, difficulty=keep_earlier(self.difficulty, expected))


def keep_earlier(earlier: np.ndarray, wider: np.ndarray) -> np.ndarray:
    """The rows of ``earlier``, with those that ``wider`` adds put before the last, blank one."""
    return np.concatenate([earlier[:-1], wider[len(earlier) - 1 : -1], earlier[-1:]])


class _Side(NamedTuple):
    """The abilities or the difficulties during a fit, and their prior's variance."""

    levels: np.ndarray
    variance: float = 1.0

    def stepped(
        self,
        nodes: np.ndarray,
        slopes: np.ndarray,
        p: np.ndarray,
        means: np.ndarray | float,
        is_seen: np.ndarray,
    ) -> tuple["_Side", np.ndarray]:
        """After a Newton step and an EM step, and the information in each node's answers."""
        information = np.bincount(nodes, p * (1 - p), len(self.levels))
        slope = np.bincount(nodes, slopes, len(self.levels)) - (self.levels - means) / self.variance
        precision = information + 1 / self.variance
        levels = self.levels.copy()
        levels += (slope / precision).clip(-_MAX_STEP, _MAX_STEP)
        # One pseudo-node of variance 1 keeps a tiny table from collapsing the prior.
        squares = ((levels - means) ** 2 + 1 / precision)[is_seen]
        return _Side(levels, float((squares.sum() + 1) / (len(squares) + 1))), information


def _chances(edges: Edges, students: _Side, questions: _Side) -> np.ndarray:
    ability, difficulty = students.levels.astype(np.float32), questions.levels.astype(np.float32)
    return expit(ability[edges.student] - difficulty[edges.question])


def expected_difficulty(
    difficulty: np.ndarray, information: np.ndarray, content: Content | None
) -> np.ndarray:
    """The mean, plus as much of the similar questions' excess as has proved to carry over."""
    seen = information > 0
    if not seen.any():
        return difficulty.copy()
    mean = difficulty[seen].sum() / (seen.sum() + 0.5 * (seen.sum() < _FEW_QUESTIONS))
    if content is None:
        return np.full(len(difficulty), mean)
    trust = (information / (information + 1))[:-1]
    excess = (difficulty - mean)[:-1]
    similar = content.suggest(excess, trust)
    trusted = trust * similar
    carry_over = np.clip(trusted @ excess / (trusted @ similar + _CARRY_OVER_PENALTY), 0, 1)
    return mean + carry_over * np.append(similar, 0)
