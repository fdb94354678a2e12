"""What some answers say about every node, and about any pair that is not among them."""

from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.special import expit
from sklearn.utils.extmath import randomized_svd

from semgraph._core.arrays import row_blocks
from semgraph._core.state import immutable
from semgraph.graph._catalogue import Catalogue
from semgraph.logs._pairs import Edges, Pairs, Shape
from semgraph.logs._rasch import Rasch
from semgraph.signed.networks._relatives import CoAttempts, counted_questions
from semgraph.text._vectors import to_dense

#: The columns of `MessageGraph.node_features`.
LEVEL, LOG_DEGREE, LOG_INFORMATION, DISCRIMINATION, OTHERS_LEVEL = range(5)

#: A full table of students by questions is quicker to search, and is used up to this size.
_CELLS_PER_ANSWER = 64
#: Each pair looks at up to 48 relatives, and this many pairs keep that within the cache.
_PAIRS_PER_BLOCK = 4096
#: A node's discrimination and factors are shrunk as if by a dozen answers at even odds.
_NODE_PRIOR_INFORMATION = 3
#: A mean of residuals is shrunk as if by about one answer that went as expected.
_RESIDUAL_PRIOR = 0.3
#: The patterns in the residuals that are kept, and the spare ones that help to find them.
_N_FACTORS, _N_SPARE_FACTORS = 2, 6


@immutable
class MessageGraph:
    """``edges`` are the messages. Nodes are numbered students first, then questions.

    ``trained`` is the graph's shape when the network was trained. For ``n_counted``, see
    `counted_questions`. In a graph that ``is_fold``, the pairs to predict are held-out answers.
    """

    edges: Edges
    rasch: Rasch
    content: Catalogue | None
    trained: Shape
    n_counted: int
    is_fold: bool = False

    @property
    def shape(self) -> Shape:
        return Shape(len(self.rasch.ability), len(self.rasch.difficulty))

    @property
    def ends(self) -> np.ndarray:
        return self.nodes_of(self.edges)

    def nodes_of(self, pairs: Pairs) -> np.ndarray:
        return np.stack([pairs.student, self.shape.n_students + pairs.question])

    @cached_property
    def _expected(self) -> np.ndarray:
        return expit(self.rasch.logits(self.edges))

    @property
    def residuals(self) -> np.ndarray:
        return self.edges.right - self._expected

    @property
    def information(self) -> np.ndarray:
        return self._expected * (1 - self._expected)

    def slots(self) -> np.ndarray:
        """Numbers, from 1, for the nodes that had answers in training. Others have 0."""
        students, questions = (np.arange(n) for n in self.shape)
        slots = np.concatenate(
            [
                (students + 1) * (students < self.trained.n_students - 1),
                (questions + self.trained.n_students) * (questions < self.trained.n_questions - 1),
            ]
        )
        return slots * (np.bincount(self.ends.ravel(), minlength=len(slots)) > 0)

    @property
    def content_width(self) -> int:
        return 0 if self.content is None else self.content.vectors.shape[1]

    def vectors(self) -> np.ndarray:
        """Each question's vector, scaled to entries of about one. The blank question has zeros."""
        if self.content is None:
            return np.zeros((self.shape.n_questions, 0), np.float32)
        vectors = to_dense(self.content.vectors[self.content.node])
        return np.pad(vectors, ((0, 1), (0, 0))) * vectors.shape[1] ** 0.5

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
        curvature = total(information * others**2) + _NODE_PRIOR_INFORMATION
        return np.column_stack(
            [
                levels,
                np.log1p(degrees),
                np.log1p(total(information)),
                total(residuals * others) / curvature,
                total(others) / (degrees + 1),
            ]
        ).astype(np.float32)

    def pair_features(self, pairs: Pairs, co_attempts: CoAttempts) -> np.ndarray:
        """The two nodes' features and products, and the student's residuals on relatives."""
        blocks = row_blocks(len(pairs), _PAIRS_PER_BLOCK)
        return np.concatenate([self._describe(pairs[rows], co_attempts) for rows in blocks])

    def _describe(self, pairs: Pairs, co_attempts: CoAttempts) -> np.ndarray:
        ours, theirs = self.node_features[self.nodes_of(pairs)]
        student_factors, question_factors = self._factors
        columns = [
            self.rasch.logits(pairs),
            ours,
            theirs,
            ours[:, LEVEL] * theirs[:, DISCRIMINATION],
            ours[:, DISCRIMINATION] * theirs[:, LEVEL],
            student_factors[pairs.student] * question_factors[pairs.question],
            *self._co_attempted(pairs, theirs[:, LOG_DEGREE] > 0, co_attempts),
        ]
        if self.content is not None:
            links = self._semantic_relatives[pairs.question].tocoo()
            found = self._by_content.find(pairs.student.take(links.row), links.col)
            columns += self._by_content.summarise(len(pairs), links.row, found, links.data)
        return np.column_stack(columns).astype(np.float32)

    def _co_attempted(
        self, pairs: Pairs, has_answers: np.ndarray, graph: CoAttempts
    ) -> list[np.ndarray]:
        tally = self._by_question
        repeats = tally.find(pairs.student, pairs.question)
        links = graph.shared[pairs.question.clip(max=len(graph.sizes) - 1)].tocoo()
        found = tally.find(pairs.student.take(links.row), links.col)
        hits = np.flatnonzero(found > 0)
        # A question that this graph has no answers for is new, and a new one has no such links.
        hits = hits[has_answers[links.row[hits]]]
        row, other, shared, found = (
            part[hits] for part in (links.row, links.col, links.data, found)
        )
        # In training the graph counts the very attempt that is being predicted.
        own = (repeats[row] == 0) * self.is_fold
        cosines = graph.cosines(shared, pairs.question[row], other, own)
        residual, information, count = tally.sums[repeats].T
        return [
            residual / (information + _RESIDUAL_PRIOR),
            np.log1p(count),
            *tally.summarise(len(pairs), row, found, cosines),
        ]

    @cached_property
    def _factors(self) -> tuple[np.ndarray, np.ndarray]:
        """The strongest patterns of who does unexpectedly well on what, for each side."""
        counted = counted_questions(self.edges, self.shape.n_questions, self.n_counted)
        places = np.zeros(self.shape.n_questions, np.intp)
        places[counted] = np.arange(len(counted))
        student, question = self.edges.student, places[self.edges.question]
        rows, columns = (
            (np.bincount(nodes, self.information, n) + _NODE_PRIOR_INFORMATION) ** -0.5
            for nodes, n in [(student, self.shape.n_students), (question, len(counted))]
        )
        entries = (self.residuals * rows[student] * columns[question], (student, question))
        table = sparse.csr_array(entries, (len(rows), len(columns)))
        left, _, right = randomized_svd(
            table, _N_FACTORS, n_oversamples=_N_SPARE_FACTORS, random_state=0
        )
        # Scaled so that a product is of about the same size however many nodes there are.
        of_questions = np.zeros((self.shape.n_questions, len(right)))
        of_questions[counted] = right.T * columns[:, None] * len(columns) ** 0.5
        return left * rows[:, None] * len(rows) ** 0.5, of_questions

    @cached_property
    def _by_question(self) -> "_Residuals":
        return _Residuals(self, self.edges.question, self.shape.n_questions)

    @cached_property
    def _by_content(self) -> "_Residuals":
        assert self.content is not None
        return _Residuals(self, self.content.node[self.edges.question], self.content.links.shape[0])

    @cached_property
    def _semantic_relatives(self) -> sparse.csr_array:
        """From each question to the similarities of content nodes: its own, and its neighbours."""
        assert self.content is not None
        n_nodes = self.content.links.shape[0]
        by_node = self.content.links + sparse.eye_array(n_nodes, dtype=np.float32)
        by_node.sort_indices()  # so that sums keep their order as the catalogue grows
        return sparse.vstack([by_node[self.content.node], sparse.csr_array((1, n_nodes))], "csr")


class _Residuals:
    """Each student's summed residual, information and count in each group of questions."""

    def __init__(self, messages: MessageGraph, groups: np.ndarray, n_groups: int) -> None:
        pairs, pair = np.unique(messages.edges.student * n_groups + groups, return_inverse=True)
        weights = (messages.residuals, messages.information, None)
        self.sums = np.column_stack([np.bincount(pair + 1, w, len(pairs) + 1) for w in weights])
        places = (np.arange(1, len(pairs) + 1, dtype=np.int32), np.divmod(pairs, n_groups))
        self.places = sparse.csr_array(places, (messages.shape.n_students, n_groups))
        if messages.shape.n_students * n_groups <= _CELLS_PER_ANSWER * len(pairs):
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
            columns += [residual / (total + _RESIDUAL_PRIOR) for total in (information, count)]
            columns.append(np.log1p(count))
        return columns
