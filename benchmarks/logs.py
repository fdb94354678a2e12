"""The student logs and their splits."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from common import CACHE, embed

from semgraph import QuestionEmbedder, make_histories


class Split(NamedTuple):
    activities: pd.DataFrame | None
    skills: pd.DataFrame | None
    X: pd.DataFrame
    y: pd.DataFrame
    X_test: pd.DataFrame
    y_test: pd.DataFrame


def load_log(folder, name, encoding=None, window=None):
    """Every student who is not ``test``, and the test students' scored rows.

    The activities come embedded, so that no timing includes the language model. Without
    an ``encoding``, they have the default embedder's vectors.
    """
    log, texts, skills, split = (
        pd.read_csv(path) if (path := folder / name / f"{part}.csv").exists() else None
        for part in ["interactions", "activities", "skills", "student_split"]
    )
    X, y = make_histories(log.dropna(axis=1, how="all"), window=window)
    is_test = log.student.isin(split.student[split.split == "test"]).to_numpy()
    number = log.groupby("student").timestamp.rank(method="first").to_numpy()
    scored = is_test & (number > (10 if name in ("lkt_cloze", "dbe_kt22") else 0))
    activities = None
    if texts is not None:
        default = QuestionEmbedder(cache_dir=CACHE).fit_transform
        vectors = embed(texts.text, encoding) if encoding else default(texts.text)
        activities = pd.DataFrame(np.asarray(vectors), texts.activity)
    return Split(activities, skills, X[~is_test], y[~is_test], X[scored], y[scored])
