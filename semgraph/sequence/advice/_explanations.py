"""The earlier attempts that bear most on a row."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from semgraph._core.arrays import ranges, ranks_within, row_blocks
from semgraph.graph._catalogue import Catalogue
from semgraph.sequence.features._summaries import Repeats
from semgraph.sequence.histories._sequences import Log, Sequences

#: Each attempt that is listed is chosen from those at about twenty neighbours.
_LISTED_A_BLOCK = 5000


def related_attempts(log: Log, catalogue: Catalogue, n: int) -> pd.DataFrame:
    """The table of ``explain``."""
    tables: list[pd.DataFrame] = []
    for block in log.rows.blocks():
        tables.extend(_list_attempts(Sequences.gather(log, log.rows[block], catalogue), block, n))
    return pd.concat(tables).sort_values("query", kind="stable", ignore_index=True)


def _list_attempts(sequences: Sequences, positions: np.ndarray, n: int) -> Iterator[pd.DataFrame]:
    """The table of `explain` in parts, for the rows that have these ``positions`` in ``X``."""
    repeats = Repeats(sequences, sequences.catalogue.node[sequences.activity])
    for block in row_blocks(len(positions), max(1, _LISTED_A_BLOCK // n)):
        row, step, similarity = _related_steps(sequences, repeats, block, n)
        # Positive floats sort as their bits do, so one key holds the row and the similarity.
        order = np.lexsort([-step, (row << 32) - similarity.view(np.int32)])
        ranks = ranks_within(row[order])
        best = order[ranks <= n]
        row, step = row[best], step[best]
        columns = {
            "query": positions[row],
            "rank": ranks[ranks <= n],
            "activity": sequences.catalogue.ids[sequences.activity[step]],
            "similarity": similarity[best],
            "steps_ago": sequences.rows.stop[row] - step,
            "score": sequences.outcomes[step, 0],
            "seconds": sequences.outcomes[step, 1],
        }
        yield pd.DataFrame(columns)


def _related_steps(sequences: Sequences, repeats: Repeats, block: slice, n: int) -> tuple[Any, ...]:
    """Rows, steps and similarities, among which are each row's ``n`` most related steps."""
    rows, catalogue = sequences.rows[block], sequences.catalogue
    nodes = catalogue.node[rows.activity]
    at_own_node = repeats.latest(rows.start, rows.stop, nodes)
    # Only a row that is short of attempts looks further: to its neighbours, and then to any.
    short = np.flatnonzero(repeats.count[at_own_node] < n)
    links = catalogue.links[nodes[short]].tocoo()
    linked = short[links.row]
    at_neighbors = repeats.latest(rows.start[linked], rows.stop[linked], links.col)
    found = np.concatenate([at_own_node, at_neighbors])
    counts = repeats.count[found].clip(max=n)
    row = np.repeat(np.concatenate([np.arange(len(rows)), linked]), counts)
    step = repeats.step[ranges(found - counts + 1, counts)]
    similarity = np.repeat(np.concatenate([np.ones(len(rows), np.float32), links.data]), counts)

    counts = (rows.stop - rows.start).clip(max=n) * (np.bincount(row, minlength=len(rows)) < n)
    other_row = np.repeat(np.arange(len(rows)), counts)
    other_step = ranges(rows.stop - counts, counts)
    is_unrelated = sequences.similarity(block.start + other_row, other_step) == 0
    return (
        block.start + np.concatenate([row, other_row[is_unrelated]]),
        np.concatenate([step, other_step[is_unrelated]]),
        np.pad(similarity, (0, is_unrelated.sum())),
    )
