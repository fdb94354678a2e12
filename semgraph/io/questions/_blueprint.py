"""An exam's blueprint: how many questions it takes from each label."""

import pandas as pd

from semgraph.io._files import Source, load
from semgraph.io.questions._table import unguard_label
from semgraph.io.tables._open import open_table
from semgraph.io.tables._table import known_names

_USUAL = {
    "label": ("label labels", "topic category tag skill"),
    "n": ("n", "count number questions"),
}


def read_blueprint(path: Source) -> pd.DataFrame:
    """Read a blueprint for :func:`~semgraph.build_forms`.

    Parameters
    ----------
    path : str, path or binary file
        A CSV file or a workbook with the columns ``label`` and ``n``.

    Returns
    -------
    blueprint : DataFrame
        Those two columns.

    Examples
    --------
    >>> from io import BytesIO
    >>> from semgraph.io import read_blueprint
    >>> read_blueprint(BytesIO(b"Label;N\\nAlgebra;4\\n\\n2.10;1"))
         label  n
    0  Algebra  4
    1     2.10  1
    """
    table = open_table(load(path, None), known_names(_USUAL, {}), None)
    at = table.find_all(_USUAL, {})
    if len(at) < len(_USUAL):
        raise ValueError(f"A blueprint needs the columns 'label' and 'n'; got {table.listing}.")
    labels, cells = (table.texts[at[role]].astype(object) for role in _USUAL)
    counts = pd.to_numeric(cells, errors="coerce")
    if len(bad := labels.index[labels.isna() | ~(counts >= 0) | (counts % 1 != 0)]):
        raise ValueError(f"Row {bad[0]} of the blueprint needs a label and a whole number.")
    rows = {"label": labels.map(unguard_label), "n": counts.astype(int)}
    return pd.DataFrame(rows).reset_index(drop=True)
