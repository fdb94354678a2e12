"""A classifier's answers, with the Rasch model that every one of them builds on."""

from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from semgraph._core.state import Record, immutable
from semgraph.logs._pairs import Pairs, by_id
from semgraph.logs._rasch import Rasch
from semgraph.signed._answers import Answers

#: Rounds that reach the mode from the model before a batch of answers.
_WARM_ROUNDS = 4


@immutable
class FittedRasch(Record):
    """The answers and their Rasch model. ``n_learnt`` of them were there at the last full fit.

    A method's ``device`` is for the networks, whose fitted value extends this one.
    """

    VERSION: ClassVar[int] = 1

    answers: Answers
    rasch: Rasch
    use_semantics: bool
    n_learnt: int

    @classmethod
    def learn(cls, answers: Answers, use_semantics: bool) -> Self:
        rasch = Rasch.fit(answers.edges, answers.shape, answers.content(use_semantics))
        return cls(answers, rasch, use_semantics, len(answers.edges))

    def absorbing(self, answers: Answers, device: str) -> Self:
        """Brought up to date with more answers, without training."""
        content = answers.content(self.use_semantics)
        rasch = Rasch.fit(answers.edges, answers.shape, content, self.rasch, _WARM_ROUNDS)
        return replace(self, answers=answers, rasch=rasch)

    def widened(self, activities: Any, device: str) -> Self:
        """With more activities, which nobody has answered. Earlier predictions stay the same."""
        answers = replace(self.answers, catalogue=self.answers.catalogue.extended(activities))
        content = answers.content(self.use_semantics)
        rasch = self.rasch.widened(answers.edges, answers.shape.n_questions, content)
        return replace(self, answers=answers, rasch=rasch)

    def logits(self, pairs: Pairs, device: str) -> np.ndarray:
        """The log-odds of a right answer."""
        return self.rasch.logits(pairs)

    @property
    def ability(self) -> pd.Series:
        self.answers.outcomes.require_right()
        return by_id(self.rasch.ability, self.answers.students.ids, "student").rename("ability")

    @property
    def difficulty(self) -> pd.Series:
        self.answers.outcomes.require_right()
        ids = self.answers.catalogue.ids
        return by_id(self.rasch.difficulty, ids, "activity").rename("difficulty")
