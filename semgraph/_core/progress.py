"""The one place that makes progress bars."""

import sys

from tqdm.auto import tqdm

#: Work that ends within this many seconds gets no bar.
_PATIENCE = 2


def progress_bar(doing: str, unit: str, is_wanted: bool, total: int | None = None) -> tqdm:
    """A bar for a terminal or a notebook. A file would keep each redrawing as a line."""
    is_notebook = type(sys.stderr).__module__.startswith("ipykernel")
    is_shown = is_wanted and (is_notebook or getattr(sys.stderr, "isatty", lambda: False)())
    return tqdm(desc=doing, total=total, unit=unit, delay=_PATIENCE, disable=not is_shown)
