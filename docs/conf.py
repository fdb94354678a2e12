"""Sphinx configuration."""

import os

import semgraph

# Progress bars would be copied into the gallery.
os.environ.update(HF_HUB_DISABLE_PROGRESS_BARS="1", TQDM_DISABLE="1", MPLBACKEND="agg")

project = "semgraph"
release = semgraph.__version__
copyright = "the semgraph developers"
extensions = [
    "sphinx.ext.autodoc",
    "sphinx.ext.autosummary",
    "numpydoc",
    "sphinx_gallery.gen_gallery",
]
exclude_patterns = ["_build"]
templates_path = ["_templates"]
html_theme = "furo"
# Small enough that a line of 100 characters needs no scrolling.
html_theme_options = {"light_css_variables": {"code-font-size": "72%"}}
html_title = "semgraph"
default_role = "literal"

sphinx_gallery_conf = {
    "examples_dirs": "../examples",
    "gallery_dirs": "auto_examples",
    "filename_pattern": r"\.py$",
    "capture_repr": (),
    "download_all_examples": False,
    "write_computation_times": False,
}

autodoc_typehints = "none"
numpydoc_show_class_members = False
