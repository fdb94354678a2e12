"""Sphinx configuration."""

import semgraph

project = "semgraph"
release = semgraph.__version__
copyright = "the semgraph developers"
extensions = ["sphinx.ext.autodoc", "sphinx.ext.autosummary", "sphinx.ext.doctest", "numpydoc"]
exclude_patterns = ["_build"]
templates_path = ["_templates"]
html_theme = "furo"
html_title = "semgraph"
default_role = "literal"

autodoc_typehints = "none"
numpydoc_show_class_members = False
doctest_global_setup = """
import pandas as pd
pd.set_option("display.width", 120, "display.max_columns", 20)
"""
