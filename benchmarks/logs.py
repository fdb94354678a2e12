"""The student logs and their splits."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from common import embed

from semgraph import make_histories


class Split(NamedTuple):
    activities: pd.DataFrame
    X: pd.DataFrame
    y: pd.DataFrame
    X_test: pd.DataFrame
    y_test: pd.DataFrame


def load_log(folder, name, encoding="minilm", window=None):
    """Every student who is not ``test``, and the test students' scored rows.

    The activities come embedded, so that no timing includes the language model.
    """
    log, texts, split = (
        pd.read_csv(folder / name / f"{part}.csv")
        for part in ["interactions", "activities", "student_split"]
    )
    seconds = "seconds" if log.seconds.notna().any() else None
    X, y = make_histories(log, seconds=seconds, window=window)
    is_test = log.student.isin(split.student[split.split == "test"]).to_numpy()
    number = log.groupby("student").timestamp.rank(method="first").to_numpy()
    scored = is_test & (number > (0 if name == "assist2009" else 10))
    activities = pd.DataFrame(np.asarray(embed(texts.text, encoding)), texts.activity)
    return Split(activities, X[~is_test], y[~is_test], X[scored], y[scored])
