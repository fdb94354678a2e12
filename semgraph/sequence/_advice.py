"""Choosing each student's next activities."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import torch

from semgraph._core.arrays import row_blocks
from semgraph._core.exceptions import DataWarning
from semgraph._core.ids import check_ids
from semgraph._core.parameters import check_count, check_number
from semgraph.graph._catalogue import Catalogue
from semgraph.sequence._explanations import ranks_within
from semgraph.sequence._predictor import Predictor
from semgraph.sequence._sequences import Log, Queries, Sequences
from semgraph.sequence._summaries import Repeats

_PAIRS_A_BLOCK = 100_000
#: Practice is commonly pitched at about this rate of success.
_DEFAULT_TARGET = 0.7


def advise(
    predictor: Predictor,
    log: Log,
    target_score: float | None,
    n: int | None,
    candidates: Any,
    unseen_only: bool,
    device: torch.device,
) -> pd.DataFrame:
    """The table of ``recommend``."""
    if "score" not in predictor.targets.names:
        raise ValueError("recommend ranks by score, and this model was fitted without one.")
    low, high = predictor.targets.score_range
    target_score = low + _DEFAULT_TARGET * (high - low) if target_score is None else target_score
    check_number("target_score", target_score, low, high, closed=True)
    if 0 < target_score < 1 and high >= 100:
        message = f"target_score={target_score} looks like a share, but the scores run to {high:g}."
        warnings.warn(message, DataWarning, stacklevel=3)
    if n is not None:
        check_count("n", n)
    catalogue = predictor.norms.catalogue
    options = np.arange(len(predictor.norms.catalogue))
    if candidates is not None:
        catalogue, options = catalogue.locate(check_ids(candidates, "candidates"))
        options = np.unique(options)
        if not options.size:
            raise ValueError("candidates is empty.")

    students, tables = log.latest(), []
    for block in row_blocks(len(students), max(1, _PAIRS_A_BLOCK // len(options))):
        who = np.repeat(np.arange(block.start, block.stop), len(options))
        choices = np.tile(options, block.stop - block.start)
        rows = students.asking(who, catalogue.ids[choices])
        table = predictor.predict(log, rows, device)
        table.insert(0, "student", rows.student)
        table.insert(1, "activity", rows.activity)
        order = np.lexsort(
            [
                np.abs(
                    predictor.targets.scale.to_common(rows.marks(table["score"].to_numpy()))
                    - target_score
                ),
                who,
            ]
        )
        if unseen_only:
            order = order[~_is_attempted(log, rows, catalogue)[order]]
        ranks = ranks_within(who[order])
        table = table.iloc[order]
        table.insert(1, "rank", ranks)
        tables.append(table[ranks <= (n or len(options))])
    return pd.concat(tables, ignore_index=True)


def _is_attempted(log: Log, rows: Queries, catalogue: Catalogue) -> np.ndarray:
    """Looks past any window: an attempt is no less made for being old."""
    sequences = Sequences.gather(log, replace(rows, start=rows.earliest), catalogue)
    rows = sequences.rows
    return Repeats(sequences, sequences.activity).latest(rows.start, rows.stop, rows.activity) >= 0
