"""The warning that semgraph gives about data."""

import warnings
from inspect import currentframe
from pathlib import Path

_PACKAGE = str(Path(__file__).parents[1])


class DataWarning(UserWarning):
    """The data is valid and was taken as written, but it is unusual enough to deserve a look.

    Examples
    --------
    >>> import warnings
    >>> from semgraph import DataWarning
    >>> with warnings.catch_warnings():
    ...     warnings.simplefilter("error", DataWarning)
    """


def warn(message: str) -> None:
    """Give a `DataWarning` that points at the line which called semgraph."""
    frame, level = currentframe(), 1
    while frame is not None and frame.f_code.co_filename.startswith(_PACKAGE):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, DataWarning, stacklevel=level)
