"""What a bank holds: its communities, in labels and in words."""

from typing import Any

import numpy as np
import pandas as pd

from semgraph._core.arrays import row_blocks
from semgraph.community.audit._keywords import distinctive_words
from semgraph.community.bank._bank import Bank
from semgraph.community.labels._row_labels import RowLabels


def describe_communities(
    bank: Bank, labels: RowLabels | None, n_words: int, n_examples: int
) -> pd.DataFrame:
    """One row per community, largest first."""
    groups = bank.communities.of_node[bank.index.node_of_row]
    central, texts = _central_rows(bank, n_examples), bank.rows.texts
    table = pd.DataFrame(
        {
            "community": bank.communities.ids,
            "size": np.bincount(groups),
            **({} if labels is None else _label_mixes(labels, groups)),
            "words": distinctive_words(bank.rows.questions.whole(), groups, n_words),
            "central_ids": [bank.rows.ids[rows].tolist() for rows in central],
            "central_texts": [[text for text in texts[rows] if text] for rows in central],
        }
    )
    return table.sort_values("size", ascending=False, kind="stable", ignore_index=True)


def _label_mixes(labels: RowLabels, groups: np.ndarray) -> dict[str, Any]:
    counts = labels.counts(groups).tolil()
    names, mixes, sizes = labels.classes.tolist(), [], np.bincount(groups, labels.is_labelled)
    for codes, tallies, size in zip(counts.rows, counts.data, sizes.tolist(), strict=True):
        ranked = sorted(zip(codes, tallies, strict=True), key=lambda pair: -pair[1])
        mixes.append({names[code]: tally / size for code, tally in ranked})
    return {"label": [next(iter(mix), None) for mix in mixes], "label_mix": mixes}


def _central_rows(bank: Bank, n_examples: int) -> list[np.ndarray]:
    """For each community, one row of each of the nodes nearest its centroid."""
    nodes, of_node = bank.index.vectors, bank.communities.of_node
    centroids, blocks = bank.communities.centroids, row_blocks(len(of_node))
    closeness = np.concatenate([(nodes[b] * centroids[of_node[b]]).sum(axis=1) for b in blocks])
    _, first_row = np.unique(bank.index.node_of_row, return_index=True)
    ranked = first_row[np.lexsort([-closeness, of_node])]
    return [rows[:n_examples] for rows in np.split(ranked, np.bincount(of_node).cumsum()[:-1])]
