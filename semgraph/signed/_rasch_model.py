"""A classifier's answers, with the Rasch model that every one of them builds on."""

from dataclasses import replace
from typing import ClassVar, Self

import pandas as pd

from semgraph._core.state import State, immutable
from semgraph.graph._catalogue import Catalogue
from semgraph.logs._pairs import by_id
from semgraph.logs._rasch import Rasch
from semgraph.signed._answers import Answers

#: Rounds that reach the mode from the model before a batch of answers.
_WARM_ROUNDS = 4


def content_of(answers: Answers, use_semantics: bool) -> Catalogue | None:
    """The catalogue, if it has content and that is to be used."""
    return answers.catalogue if use_semantics and answers.catalogue.graph is not None else None


@immutable
class FittedRasch:
    """The answers and their Rasch model. ``n_learnt`` of them were there at the last full fit."""

    VERSION: ClassVar[int] = 1

    answers: Answers
    rasch: Rasch
    use_semantics: bool
    n_learnt: int

    @classmethod
    def learn(cls, answers: Answers, use_semantics: bool = True) -> Self:
        rasch = Rasch.fit(answers.edges, answers.shape, content_of(answers, use_semantics))
        return cls(answers, rasch, use_semantics, len(answers.edges))

    @property
    def base(self) -> Self:
        """A network's fitted value has one of these under this name."""
        return self

    def absorbing(self, answers: Answers) -> Self:
        """Brought up to date with more answers."""
        content = content_of(answers, self.use_semantics)
        rasch = Rasch.fit(answers.edges, answers.shape, content, self.rasch, _WARM_ROUNDS)
        return replace(self, answers=answers, rasch=rasch)

    def widened(self, answers: Answers) -> Self:
        """With more activities, which nobody has answered."""
        content = content_of(answers, self.use_semantics)
        rasch = self.rasch.widened(answers.edges, answers.shape.n_questions, content)
        return replace(self, answers=answers, rasch=rasch)

    @property
    def ability(self) -> pd.Series:
        self.answers.outcomes.require_right()
        return by_id(self.rasch.ability, self.answers.students.ids, "student").rename("ability")

    @property
    def difficulty(self) -> pd.Series:
        self.answers.outcomes.require_right()
        ids = self.answers.catalogue.ids
        return by_id(self.rasch.difficulty, ids, "activity").rename("difficulty")

    def to_state(self) -> State:
        return {
            "answers": self.answers.to_state(),
            "rasch": self.rasch.to_state(),
            "use_semantics": self.use_semantics,
            "n_learnt": self.n_learnt,
        }

    @classmethod
    def from_state(cls, state: State) -> Self:
        return cls(
            Answers.from_state(state["answers"]),
            Rasch.from_state(state["rasch"]),
            state["use_semantics"],
            state["n_learnt"],
        )
