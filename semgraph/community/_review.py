"""Which predictions and which labels a person should look at."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import softmax
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from semgraph._core.arrays import row_blocks
from semgraph._core.labels import count_pairs
from semgraph.community._bank import builds_own_graph
from semgraph.community._classifier import CommunityClassifier, doubt
from semgraph.community._inspection import InspectableBank, remoteness
from semgraph.community._kernel_readout import KernelReadout
from semgraph.graph._index import MIN_WIDTH
from semgraph.text._vectors import BLOCK_ROWS, Vectors


class ReviewableBank(CommunityClassifier, InspectableBank):
    """Adds to `InspectableBank` what needs labels. ``_codes`` are the rows' labels."""

    _codes: np.ndarray

    @available_if(builds_own_graph)
    def review(self, X: Any, *, false_alarm_rate: float = 0.05) -> pd.DataFrame:
        """Label every row, and flag those that a person should check.

        A row is ``"novel"`` (far from everything) if its :meth:`novelty_score` passes a
        threshold. It is ``"ambiguous"`` (between subjects) if it has close neighbours, but a
        second label is more than half as probable as the first, and closer than is usual.

        Parameters
        ----------
        X : texts, or {array-like, sparse matrix} of shape (n_samples, n_features)
            The rows.
        false_alarm_rate : float, default=0.05
            The share of the bank's own rows that would be flagged as novel if each were new.
            At most as many again would be flagged as ambiguous.

        Returns
        -------
        review : DataFrame
            ``label``, its probability as ``confidence``, ``novelty``, ``needs_review`` and
            ``reason`` (empty if not flagged). It has the index of a pandas ``X``.
        """
        queries, _ = self._read_vectors(X)
        threshold = self._novelty_threshold(false_alarm_rate)
        similarities = self._index.nearest_nodes(queries, MIN_WIDTH).similarities
        judgements = [self._judge(block) for block in _blocks(queries)]
        best, confidence, doubts, silence = map(np.concatenate, zip(*judgements, strict=True))
        novelty = remoteness(similarities) + silence
        usual = np.quantile(self._held_out.doubts, 1 - false_alarm_rate)
        is_ambiguous = doubts > max(usual, 0.5)
        # A border between two labels raises the novelty too, without being far from anything.
        far = np.quantile(remoteness(self._index.similarities), 1 - false_alarm_rate)
        is_novel = (novelty > threshold) & ((remoteness(similarities) > far) | ~is_ambiguous)
        reason = np.select([is_novel, is_ambiguous], ["novel", "ambiguous"], "")
        return pd.DataFrame(
            {
                "label": self.classes_[best],
                "confidence": confidence,
                "novelty": novelty,
                "needs_review": reason != "",
                "reason": reason,
            },
            index=X.index if isinstance(X, pd.Series | pd.DataFrame) else None,
        )

    @available_if(builds_own_graph)
    def suspect_labels(self) -> pd.DataFrame:
        """List the bank's rows whose label the rest of the bank contradicts.

        A label's support is the mean of its share among a row's neighbours, weighted by
        similarity, and of the read-out's probability with the row left out.

        Returns
        -------
        suspects : DataFrame
            The rows for which another label has more support, worst first: ``id``, ``label``,
            the ``suggested`` label, ``suspicion`` (one minus the ratio of their supports),
            ``community`` and ``text``.
        """
        check_is_fitted(self)
        index, counts = self._index, self._label_counts()
        neighbors = index.row_neighbors(index.n_neighbors)
        best = np.empty(index.n_rows, np.int64)
        suspicion = np.empty(index.n_rows)
        for rows in row_blocks(index.n_rows, 2048):
            nodes = index.node_of_row[rows]
            at = np.arange(rows.stop - rows.start)
            scores = self._held_out_scores(index.vectors, counts[nodes].toarray(), nodes)
            votes = np.zeros(scores.shape)
            weights = np.exp(10 * neighbors.similarities[rows])
            np.add.at(votes, (at[:, None], self._codes[neighbors.indices[rows]]), weights)
            votes /= votes.sum(axis=1, keepdims=True).clip(min=1e-30)
            support = (votes + softmax(self._weigh(scores), axis=1)) / 2
            best[rows] = support.argmax(axis=1)
            suspicion[rows] = 1 - support[at, self._codes[rows]] / support.max(axis=1)
        # Nothing could support a label's only example, so nothing can contradict it.
        suspicion[self.class_counts_[self._codes] == 1] = 0
        suspects = np.argsort(-suspicion, kind="stable")[: np.count_nonzero(suspicion)]
        table = self._table(suspects)
        table.insert(2, "suggested", self.classes_[best[suspects]])
        table.insert(3, "suspicion", suspicion[suspects])
        return table

    def _label_counts(self) -> sparse.csr_array:
        """Each node's number of rows of each label."""
        shape = (self._index.vectors.shape[0], len(self.classes_))
        return count_pairs(self._index.node_of_row, self._codes, shape)

    def _table(self, rows: np.ndarray) -> pd.DataFrame:
        table = super()._table(rows)
        table.insert(1, "label", self.classes_[self._codes[rows]])
        return table

    def _describe_labels(self, groups: np.ndarray) -> dict[str, Any]:
        counts = count_pairs(groups, self._codes, (self.n_communities_, len(self.classes_))).tolil()
        names, mixes = self.classes_.tolist(), []
        for codes, tallies in zip(counts.rows, counts.data, strict=True):
            ranked = sorted(zip(codes, tallies, strict=True), key=lambda pair: -pair[1])
            mixes.append({names[code]: tally / sum(tallies) for code, tally in ranked})
        return {"label": [next(iter(mix)) for mix in mixes], "label_mix": mixes}

    def _judge(self, vectors: Vectors) -> tuple[np.ndarray, ...]:
        """Each row's best label, its probability, the doubt about it, and the silence."""
        scores = self._readout.scores(vectors, self._communities)
        logits = self._weigh(scores)
        confidence = softmax(logits, axis=1).max(axis=1)
        return logits.argmax(axis=1), confidence, doubt(logits), self._silence(scores.max(axis=1))

    def _novelty(self, vectors: Vectors, similarities: np.ndarray) -> np.ndarray:
        if not isinstance(self._readout, KernelReadout):
            return remoteness(similarities)
        scores = (self._readout.scores(block, self._communities) for block in _blocks(vectors))
        top_scores = np.concatenate([block.max(axis=1) for block in scores])
        return remoteness(similarities) + self._silence(top_scores)

    def _held_out_novelty(self) -> np.ndarray:
        if not isinstance(self._readout, KernelReadout):
            return super()._held_out_novelty()
        # Neighbours are as of now, and the read-out's part as of its last refit.
        sample = self._held_out
        similarities = self._index.similarities[sample.nodes]
        return remoteness(similarities) + self._silence(sample.top_scores)

    def _silence(self, top_scores: np.ndarray) -> np.ndarray:
        """A row can lie near the bank, yet in a gap where no label's kernel score rises."""
        weight = 0.25 if isinstance(self._readout, KernelReadout) else 0.0
        return weight * (1 - top_scores.clip(0, 1))


def _blocks(vectors: Vectors) -> Iterator[Vectors]:
    return (vectors[rows] for rows in row_blocks(vectors.shape[0], BLOCK_ROWS))
