"""What some answers say about every node, and about any pair that is not among them."""

from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.special import expit
from sklearn.utils.extmath import randomized_svd

from semgraph._core.arrays import row_blocks
from semgraph.graph._catalogue import Catalogue
from semgraph.signed._answers import Edges
from semgraph.signed._rasch_model import Rasch
from semgraph.signed._relatives import CoAttempts, semantic_relatives

#: A full table of students by questions is quicker to search, and is used up to this size.
_CELLS_AN_ANSWER = 64


class View:
    """``edges`` are the messages. Nodes are numbered students first, then questions."""

    def __init__(
        self,
        edges: Edges,
        rasch: Rasch,
        catalogue: Catalogue,
        use_semantics: bool = True,
        is_fold: bool = False,
    ) -> None:
        self.edges = edges
        self.rasch = rasch
        self.catalogue = catalogue
        self.is_fold = is_fold
        self.has_content = use_semantics and catalogue.graph is not None
        self.n_students = len(rasch.ability)
        self.n_questions = len(rasch.difficulty)
        expected = expit(rasch.logits(edges.student, edges.question))
        self.residuals = edges.right - expected
        self.information = expected * (1 - expected)

    @property
    def ends(self) -> np.ndarray:
        return np.stack([self.edges.student, self.n_students + self.edges.question])

    @cached_property
    def node_features(self) -> np.ndarray:
        """Level, log degree, log information, discrimination, and the other side's mean level.

        Discrimination is one Newton step on a slope: how much more than Rasch expects a node
        separates the strong from the weak on the other side.
        """
        levels = np.concatenate(
            [self.rasch.ability, self.rasch.difficulty - self.rasch.difficulty[-1]]
        )
        nodes = self.ends.ravel()
        others = levels[self.ends[::-1].ravel()]
        residuals = np.tile(self.residuals, 2)
        information = np.tile(self.information, 2)

        def total(values: np.ndarray | None) -> np.ndarray:
            return np.bincount(nodes, values, len(levels))

        degrees = total(None)
        return np.column_stack(
            [
                levels,
                np.log1p(degrees),
                np.log1p(total(information)),
                total(residuals * others) / (total(information * others**2) + 3),
                total(others) / (degrees + 1),
            ]
        ).astype(np.float32)

    def pair_features(
        self, student: np.ndarray, question: np.ndarray, co_attempts: CoAttempts
    ) -> np.ndarray:
        """The two nodes' features and products, and the student's residuals on relatives."""
        parts = []
        for rows in row_blocks(len(student), 4096):
            who, what = student[rows], question[rows]
            ours = self.node_features[who]
            theirs = self.node_features[self.n_students + what]
            columns = [self.rasch.logits(who, what), ours, theirs]
            columns += [ours[:, 0] * theirs[:, 3], ours[:, 3] * theirs[:, 0]]
            columns += [self._factors[0][who] * self._factors[1][what]]
            columns += [*self._co_attempted(who, what, co_attempts)]
            if self.has_content:
                links = self._semantic_relatives[what].tocoo()
                found = self._by_content.find(who.take(links.row), links.col)
                columns += self._by_content.summarise(len(who), links.row, found, links.data)
            parts.append(np.column_stack(columns).astype(np.float32))
        return np.concatenate(parts)

    def _co_attempted(
        self, who: np.ndarray, what: np.ndarray, graph: CoAttempts
    ) -> list[np.ndarray]:
        tally = self._by_question
        repeats = self._by_question.find(who, what)
        links = graph.shared[what.clip(max=len(graph.sizes) - 1)].tocoo()
        # A question that this view has no answers for is new, and a new one has no such links.
        has_answers = self.node_features[self.n_students + what, 1] > 0
        found = tally.find(who.take(links.row), links.col)
        hits = np.flatnonzero(found > 0)
        hits = hits[has_answers[links.row[hits]]]
        row, other, shared, found = (
            part[hits] for part in (links.row, links.col, links.data, found)
        )
        # In training the graph counts the very attempt that is being predicted.
        own = (repeats[row] == 0) * self.is_fold
        cosines = graph.cosines(shared, what[row], other, own)
        residual, information, count = tally.sums[repeats].T
        return [
            residual / (information + 0.3),
            np.log1p(count),
            *tally.summarise(len(who), row, found, cosines),
        ]

    @cached_property
    def _factors(self) -> tuple[np.ndarray, np.ndarray]:
        """The two strongest patterns of who does unexpectedly well on what."""
        student, question = self.edges.student, self.edges.question
        rows = (np.bincount(student, self.information, self.n_students) + 3) ** -0.5
        columns = (np.bincount(question, self.information, self.n_questions) + 3) ** -0.5
        entries = (self.residuals * rows[student] * columns[question], (student, question))
        left, _, right = randomized_svd(
            sparse.csr_array(entries, (len(rows), len(columns))), 2, n_oversamples=6, random_state=0
        )
        # Scaled so that a product is of about the same size however many nodes there are.
        of_students = left * rows[:, None] * len(rows) ** 0.5
        of_questions = right.T * columns[:, None] * len(columns) ** 0.5
        return of_students, of_questions

    @cached_property
    def _by_question(self) -> "_Residuals":
        return _Residuals(self, self.edges.question, self.n_questions)

    @cached_property
    def _by_content(self) -> "_Residuals":
        return _Residuals(
            self, self.catalogue.node[self.edges.question], self.catalogue.links.shape[0]
        )

    @cached_property
    def _semantic_relatives(self) -> sparse.csr_array:
        return semantic_relatives(self.catalogue)


class _Residuals:
    """Each student's summed residual, information and count in each group of questions."""

    def __init__(self, view: View, groups: np.ndarray, n_groups: int) -> None:
        pairs, pair = np.unique(view.edges.student * n_groups + groups, return_inverse=True)
        weights = (view.residuals, view.information, None)
        self.sums = np.column_stack([np.bincount(pair + 1, w, len(pairs) + 1) for w in weights])
        places = (np.arange(1, len(pairs) + 1, dtype=np.int32), np.divmod(pairs, n_groups))
        self.places = sparse.csr_array(places, (view.n_students, n_groups))
        if view.n_students * n_groups <= _CELLS_AN_ANSWER * len(pairs):
            self.places = self.places.toarray()

    def find(self, students: np.ndarray, groups: np.ndarray) -> np.ndarray:
        """Places in ``sums``, where 0 is a row of zeros for a pair with no answer."""
        if isinstance(self.places, np.ndarray):
            return self.places.take(students * self.places.shape[1] + groups)
        return self.places[students, groups] if len(students) else np.empty(0, np.int64)

    def summarise(
        self, n_rows: int, row: np.ndarray, found: np.ndarray, similarity: np.ndarray
    ) -> list[np.ndarray]:
        """Mean residuals under broad, sharp and absolute weights, and the highest similarity."""
        hits = np.flatnonzero(found > 0)
        row, similarity = row[hits].astype(np.intp), similarity[hits]
        highest = np.zeros(n_rows)
        sums = self.sums.take(found[hits], axis=0).T
        np.maximum.at(highest, row, similarity.astype(float))
        relative = (similarity / (highest[row] + 1e-9)) ** 4
        columns = [highest]
        for weights in (relative, np.square(np.square(relative)), similarity**2):
            residual, information, count = (np.bincount(row, weights * s, n_rows) for s in sums)
            columns += [residual / (information + 0.3), residual / (count + 0.3), np.log1p(count)]
        return columns
