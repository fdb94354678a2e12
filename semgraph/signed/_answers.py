"""The signed graph: who answered what, and whether they were right."""

from typing import Any, Self

import numpy as np

from semgraph._core.labels import check_length
from semgraph._core.state import State, immutable
from semgraph.graph._catalogue import Catalogue
from semgraph.logs._pairs import Edges, Nodes, Pairs, Shape, read_pairs
from semgraph.signed._outcomes import Outcomes


@immutable
class Answers:
    """All that a classifier has been told."""

    outcomes: Outcomes
    catalogue: Catalogue
    students: Nodes
    edges: Edges

    @classmethod
    def empty(cls, outcomes: Outcomes, catalogue: Catalogue) -> Self:
        no_edges = Edges(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0, bool))
        return cls(outcomes, catalogue, Nodes.empty("student"), no_edges)

    @property
    def shape(self) -> Shape:
        return Shape(len(self.students) + 1, len(self.catalogue) + 1)

    def extended(self, X: Any, y: Any) -> Self:
        """With more answers, put in an order that does not depend on theirs."""
        student_ids, activity_ids = read_pairs(X)
        right = self.outcomes.are_right(y)
        check_length(right, len(student_ids), "y")
        catalogue, question = self.catalogue.locate(activity_ids)
        students, student = self.students.including(student_ids)
        new = Edges(student, question, right)[np.lexsort([right, question, student])]
        return type(self)(self.outcomes, catalogue, students, self.edges.joined(new))

    def content(self, use_semantics: bool) -> Catalogue | None:
        """The catalogue, if it has content and that is to be used."""
        return self.catalogue if use_semantics and self.catalogue.graph is not None else None

    def locate(self, X: Any) -> Pairs:
        student_ids, activity_ids = read_pairs(X)
        catalogue, question = self.catalogue.locate(activity_ids)
        if catalogue is not self.catalogue:
            self.catalogue.roster.warn_of_unknown(activity_ids)
        return Pairs(self.students.locate(student_ids), question.clip(max=len(self.catalogue)))

    def to_state(self) -> State:
        return {
            "outcomes": self.outcomes.to_state(),
            "catalogue": self.catalogue.to_state(),
            "student_ids": self.students.ids,
            "student": self.edges.student,
            "question": self.edges.question,
            "right": self.edges.right,
        }

    @classmethod
    def from_state(cls, state: State) -> Self:
        return cls(
            Outcomes.from_state(state["outcomes"]),
            Catalogue.from_state(state["catalogue"]),
            Nodes(state["student_ids"], "student"),
            Edges(state["student"], state["question"], state["right"]),
        )
