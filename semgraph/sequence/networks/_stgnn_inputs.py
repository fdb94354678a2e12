"""Batches for the STGNN: runs of attempts, the rows that read them, and their subgraph."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from semgraph._core.arrays import ranges
from semgraph._core.state import immutable
from semgraph.graph._catalogue import Catalogue
from semgraph.sequence.histories._sequences import Sequences
from semgraph.sequence.networks._inputs import Batch

# A long history is read in overlapping runs, side by side, so an epoch's time is linear in the
# log however it is spread over students. The summaries carry what is older than a run.
STRIDE, WARM_UP = 64, 32


@immutable
class STGNNInputs:
    """``embeddings`` gives each fold's embedding of each activity, where 0 is none.

    ``skills`` marks the embedded skills of each activity.
    """

    sequences: Sequences
    step_inputs: np.ndarray
    summaries: np.ndarray
    simple_terms: np.ndarray
    embeddings: np.ndarray
    skills: sparse.csr_array | None

    def batches(
        self, rows: np.ndarray, size: int, rng: np.random.Generator | None
    ) -> Iterator[Batch]:
        start = self.sequences.rows.start[rows]
        stop = self.sequences.rows.stop[rows]
        begin = start + (stop - start - WARM_UP - 1).clip(min=0) // STRIDE * STRIDE
        begins, run, n_rows = np.unique(begin, return_inverse=True, return_counts=True)
        turn = np.arange(len(begins)) if rng is None else rng.permutation(len(begins))
        order = np.argsort(np.argsort(turn)[run], kind="stable")
        ends = n_rows[turn].cumsum()
        cuts = np.unique(ends[np.searchsorted(ends, np.arange(size, len(rows) - size // 2, size))])
        for batch in np.split(order, cuts[cuts < len(rows)]):
            yield rows[batch], self._arguments(rows[batch], begin[batch])

    def _arguments(self, rows: np.ndarray, begin: np.ndarray) -> dict[str, np.ndarray]:
        sequences = self.sequences
        n_activities = len(self.sequences.catalogue)
        begins, run = np.unique(begin, return_inverse=True)
        seen = sequences.rows.stop[rows] - begin
        lengths = np.zeros(len(begins), np.int64)
        np.maximum.at(lengths, run, seen)
        depth = np.arange(max(1, lengths.max()))[:, None]
        steps = np.where(depth < lengths, begins + depth, -1)

        of_steps = sequences.fold[steps] * n_activities + sequences.activity[steps]
        of_rows = sequences.rows.fold[rows] * n_activities + sequences.rows.activity[rows]
        pairs = np.concatenate([of_steps.ravel(), of_rows])
        activities = pairs % n_activities
        # Without skills, activities that share a node and lack an embedding are one to the network.
        alike = sequences.catalogue.node[activities] if self.skills is None else activities
        kinds = self.embeddings.ravel()[pairs] * n_activities + alike
        kinds, local = np.unique(kinds, return_inverse=True)
        embeddings, alike = np.divmod(kinds, n_activities)
        if self.skills is None:
            content = _subgraph(sequences.catalogue, alike)
        else:
            bags = self.skills[alike]
            content = _subgraph(sequences.catalogue, sequences.catalogue.node[alike])
            content["skills"] = bags.indices.astype(int)
            content["skill_starts"] = bags.indptr[:-1].astype(int)
        return content | {
            "embeddings": embeddings,
            "step_activities": local[: steps.size].reshape(steps.shape),
            "step_inputs": self.step_inputs[steps].astype(np.float32, copy=False),
            "cut_offs": seen * len(begins) + run,
            "targets": local[steps.size :],
            "summaries": self.summaries[rows].astype(np.float32, copy=False),
        }


def _subgraph(catalogue: Catalogue, nodes: np.ndarray) -> dict[str, np.ndarray]:
    """The vectors, edges and normalised weights that ``nodes`` need, and their places in it."""
    links = catalogue.links
    wanted, places = np.unique(nodes, return_inverse=True)
    degrees = links.indptr[wanted + 1] - links.indptr[wanted]
    edges = ranges(links.indptr[wanted], degrees)
    target = np.repeat(np.arange(len(wanted)), degrees)
    members, local = np.unique(np.concatenate([wanted, links.indices[edges]]), return_inverse=True)
    weights = links.data[edges] / np.bincount(target, links.data[edges])[target]
    return {
        "vectors": catalogue.vectors_at(members),
        "edge_index": np.stack([local[len(wanted) :], local[target]]),
        "edge_weight": weights.astype(np.float32),
        "nodes": local[places],
    }
