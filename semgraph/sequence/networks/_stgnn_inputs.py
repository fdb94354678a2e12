"""Batches for the STGNN: runs of attempts, the rows that read them, and their subgraph."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from semgraph._core.arrays import ranges
from semgraph._core.state import immutable
from semgraph.graph._catalogue import Catalogue
from semgraph.sequence.histories._sequences import Sequences
from semgraph.sequence.networks._inputs import Batch

# A long history is read in overlapping runs, side by side, so an epoch's time is linear in the
# log however it is spread over students. The summaries carry what is older than a run.
#: The steps from one run's start to the next one's, and the steps that they share.
_STRIDE_AND_WARM_UP = (64, 32)
#: Shorter runs take fewer turns of the GRU's loop, and put more students in a batch. On
#: validation students of lkt_cloze and dbe_kt22, they teach as well as the long ones.
_TRAINING_STRIDE_AND_WARM_UP = (24, 8)
#: Cutting out a subgraph costs more than it saves, unless the graph is this many times as large.
_WHOLE_GRAPH_RATIO = 2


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
        layout = _STRIDE_AND_WARM_UP if rng is None else _TRAINING_STRIDE_AND_WARM_UP
        begin = _run_begins(
            self.sequences.rows.start[rows], self.sequences.rows.stop[rows], *layout
        )
        for batch in _deal_runs(begin, size, rng):
            yield rows[batch], self._arguments(rows[batch], begin[batch])

    def _arguments(self, rows: np.ndarray, begin: np.ndarray) -> dict[str, np.ndarray]:
        sequences = self.sequences
        n_activities = len(self.sequences.catalogue)
        steps, n_runs, cut_offs = _pack(begin, sequences.rows.stop[rows] - begin)
        of_steps = sequences.fold[steps] * n_activities + sequences.activity[steps]
        of_rows = sequences.rows.fold[rows] * n_activities + sequences.rows.activity[rows]
        pairs = np.concatenate([of_steps, of_rows])
        activities = pairs % n_activities
        # Without skills, activities that share a node and lack an embedding are one to the network.
        alike = sequences.catalogue.node[activities] if self.skills is None else activities
        kinds = self.embeddings.ravel()[pairs] * n_activities + alike
        local, kinds = pd.factorize(kinds)
        embeddings, alike = np.divmod(kinds, n_activities)
        if self.skills is None:
            content = self._content(alike)
        else:
            bags = self.skills[alike]
            content = self._content(sequences.catalogue.node[alike])
            content["skills"] = bags.indices.astype(int)
            content["skill_starts"] = bags.indptr[:-1].astype(int)
        return content | {
            "embeddings": embeddings,
            "step_activities": local[: len(steps)],
            "step_inputs": self.step_inputs[steps].astype(np.float32, copy=False),
            "n_runs": n_runs,
            "cut_offs": cut_offs,
            "targets": local[len(steps) :],
            "summaries": self.summaries[rows].astype(np.float32, copy=False),
        }

    def _content(self, nodes: np.ndarray) -> dict[str, np.ndarray]:
        """`_subgraph`, or the whole graph where the nodes' neighbours would be most of it."""
        links = self.sequences.catalogue.links
        if len(nodes) * _WHOLE_GRAPH_RATIO < links.shape[0]:
            return _subgraph(self.sequences.catalogue, nodes)
        return self._whole_graph | {"nodes": nodes}

    @cached_property
    def _whole_graph(self) -> dict[str, np.ndarray]:
        catalogue = self.sequences.catalogue
        return _subgraph(catalogue, np.arange(catalogue.links.shape[0]))


def _run_begins(start: np.ndarray, stop: np.ndarray, stride: int, warm_up: int) -> np.ndarray:
    """Where each history's run begins: as late as leaves it more than ``warm_up`` steps."""
    return start + (stop - start - warm_up - 1).clip(min=0) // stride * stride


def _deal_runs(begin: np.ndarray, size: int, rng: np.random.Generator | None) -> list[np.ndarray]:
    """The rows' positions, in batches of whole runs that have about ``size`` rows."""
    run, _ = pd.factorize(begin, sort=True)
    n_rows = np.bincount(run)
    turn = np.arange(len(n_rows)) if rng is None else rng.permutation(len(n_rows))
    order = np.argsort(np.argsort(turn)[run], kind="stable")
    ends = n_rows[turn].cumsum()
    cuts = np.unique(ends[np.searchsorted(ends, np.arange(size, len(begin) - size // 2, size))])
    return np.split(order, cuts[cuts < len(begin)])


def _pack(begin: np.ndarray, n_seen: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Lay out the runs of rows that each see ``n_seen`` steps from ``begin``, with no padding.

    Returns the steps and the numbers of runs, as `GRU.states` takes them, and the place of each
    row's last step among those, from 1. That is 0 for a row that sees none.
    """
    run, begins = pd.factorize(begin)
    lengths = np.ones(len(begins), np.int64)  # the GRU needs a step, even if no row reads it
    np.maximum.at(lengths, run, n_seen)
    longest_first = np.argsort(-lengths, kind="stable")
    depth, rank = np.nonzero(np.arange(lengths.max())[:, None] < lengths[longest_first])
    n_runs = np.bincount(depth)
    places = (n_runs.cumsum() - n_runs)[n_seen - 1] + np.argsort(longest_first)[run] + 1
    return begins[longest_first][rank] + depth, n_runs, np.where(n_seen > 0, places, 0)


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
