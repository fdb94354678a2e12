"""The question bank that ships with the package."""

from importlib.resources import files

import pandas as pd
from sklearn.utils import Bunch

_DESCRIPTION = """\
360 school and first-year questions, 60 each in biology, chemistry, computing, economics,
history and mathematics. They are model-written and model-labelled: use them to try the
package, not to judge it.
"""


def load_questions(*, return_X_y: bool = False) -> Bunch | tuple[pd.Series, pd.Series]:
    """Load 360 model-written, model-labelled questions in six subjects.

    They ship with the package, so nothing is downloaded.

    Parameters
    ----------
    return_X_y : bool, default=False
        Return ``(data, target)`` instead of a Bunch.

    Returns
    -------
    questions : Bunch
        ``data`` (a Series of texts), ``target`` (a Series of subjects), ``target_names``,
        ``frame`` (both columns, as ``text`` and ``subject``) and ``DESCR``.

    Examples
    --------
    >>> from semgraph.datasets import load_questions
    >>> texts, subjects = load_questions(return_X_y=True)
    >>> len(texts), subjects.nunique()
    (360, 6)
    """
    with (files("semgraph.datasets") / "questions.csv").open("rb") as file:
        frame = pd.read_csv(file)
    if return_X_y:
        return frame["text"], frame["subject"]
    return Bunch(
        data=frame["text"],
        target=frame["subject"],
        target_names=sorted(frame["subject"].unique()),
        frame=frame,
        DESCR=_DESCRIPTION,
    )
