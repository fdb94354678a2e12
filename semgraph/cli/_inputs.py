"""What several commands read: results, a labelled bank, and the cache."""

import os
from argparse import Namespace
from contextlib import suppress
from pathlib import Path
from typing import Any
from warnings import warn

import pandas as pd
from platformdirs import user_cache_path

from semgraph import DataWarning
from semgraph.cli._parser import CONFIDENT
from semgraph.io import Reading, read_attempts
from semgraph.tagging import confident_suggestions, read_bank

_ATTEMPT_KEYWORDS = (
    *("student", "activity", "score", "time", "max_score", "seconds", "skill", "group", "version"),
    *("total", "summary_rows", "key", "responses", "blanks", "missing", "time_format"),
    *("seconds_unit", "decimal", "sheet", "encoding", "merge_labels"),
)
_BANK_KEYWORDS = ("text", "label", "id", "tag_separator", "merge_labels")


def read_results(files: list[Path], options: Namespace) -> tuple[pd.DataFrame, list[Reading]]:
    keywords: dict[str, Any] = {name: getattr(options, name) for name in _ATTEMPT_KEYWORDS}
    keywords |= {"questions": options.question_columns, "with_names": True, "with_texts": True}
    try:
        return _without_needless_stamps(files, keywords | {"return_reading": True})
    except ValueError as error:
        raise ValueError(str(error).replace("read_questions", "semgraph tag")) from error


def _without_needless_stamps(files: list[Path], keywords: dict[str, Any]) -> Any:
    """A report needs stamps only to tell a student's first try from their later ones."""
    try:
        return read_attempts(files, **keywords)
    except ValueError as error:
        if keywords["time"] is not None or keywords["time_format"]:
            raise
        keywords["time"] = False
        attempts, readings = read_attempts(files, **keywords)
        if attempts.duplicated(["student", "activity"]).any():
            raise
        warn(f"The report goes without dates. {error}", DataWarning, stacklevel=1)
        return attempts, readings


def read_labelled_bank(options: Namespace, **about_file: Any) -> tuple[pd.DataFrame, list[str]]:
    """The bank, and a sentence if a workbook's suggestions stand in for some of its labels."""
    try:
        keywords = {name: getattr(options, name) for name in _BANK_KEYWORDS}
        bank = read_bank(options.bank, needs_text=False, **keywords, **about_file)
    except ValueError as error:
        raise ValueError(f"In {str(options.bank)!r}: {error}") from error
    labels = list(bank.labels)
    suggested = (
        confident_suggestions(options.bank, CONFIDENT, tag_separator=options.tag_separator)
        if options.label is None
        else {}
    )
    taken = [
        row
        for row, key in enumerate(bank.as_read.index)
        if labels[row] is None and key in suggested
    ]
    for row in taken:
        labels[row] = suggested[bank.as_read.index[row]]
    note = (
        f"The skills of {len(taken):,} of the bank's questions are suggestions with a confidence "
        f"of {CONFIDENT:.0%} or more, which nobody has checked."
    )
    return bank.as_read.assign(label=labels), [note] if taken else []


def usable_cache(options: Namespace) -> Path | None:
    if options.no_cache:
        return None
    folder = options.cache_dir or user_cache_path("semgraph", appauthor=False)
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    if folder.is_dir() and os.access(folder, os.W_OK):
        return folder
    warn(
        f"The cache folder {str(folder)!r} cannot be written, so later runs will be no faster. "
        "Choose another with --cache-dir.",
        stacklevel=1,
    )
    return None
