"""Shared by the tests and by the examples in the docstrings and the guides."""

import gc
import os
import sys
from contextlib import nullcontext

import pandas as pd
import pytest

os.environ["MPLBACKEND"] = "agg"
collect_ignore_glob = ["docs/conf.py", "docs/_*", "docs/generated", "docs/auto_examples"]


def pytest_collection_finish():
    """The imported libraries live to the end, so no collection of garbage need look at them."""
    gc.freeze()


@pytest.fixture(autouse=True)
def wide_tables_in_guides(request):
    options = ["display.width", 120, "display.max_columns", 20]
    with pd.option_context(*options) if request.path.suffix == ".rst" else nullcontext():
        yield


@pytest.fixture(autouse=True)
def close_figures():
    yield
    if "matplotlib.pyplot" in sys.modules:
        sys.modules["matplotlib.pyplot"].close("all")
