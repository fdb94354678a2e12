"""The warning that semgraph gives about data."""


class DataWarning(UserWarning):
    """The data is valid and was taken as written, but it is unusual enough to deserve a look.

    Examples
    --------
    >>> import warnings
    >>> from semgraph import DataWarning
    >>> with warnings.catch_warnings():
    ...     warnings.simplefilter("error", DataWarning)
    """
