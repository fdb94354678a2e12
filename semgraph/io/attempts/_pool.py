"""Several files of results as one log."""

from os import PathLike
from pathlib import Path

import pandas as pd

from semgraph._core.exceptions import warn
from semgraph.io._files import Source
from semgraph.io._labels import number_repeats
from semgraph.io.attempts._file import File
from semgraph.io.attempts._identity import PLACE
from semgraph.io.attempts._reading import listing
from semgraph.io.attempts.layout._people import ROW_ID


def file_names(paths: list[Source]) -> list[str]:
    named = [Path(path) for path in paths if isinstance(path, str | PathLike)]
    if len({path.expanduser().resolve() for path in named}) < len(named):
        raise ValueError("One file is given twice. Name each once.")
    stems = [Path(p).stem if isinstance(p, str | PathLike) else "" for p in paths]
    return number_repeats([stem or f"file {n}" for n, stem in enumerate(stems, 1)])


def pool(files: dict[str, File], are_apart: bool | None) -> pd.DataFrame:
    """What goes only by its place in a file gets that file's name in front.

    The user may have said that the files' questions ``are_apart``, or that they are not.
    """
    logs = []
    for n, (name, file) in enumerate(files.items()):
        log = file.log
        if file.numbers_slots if are_apart is None else are_apart:
            log = log.assign(activity=f"{name}: " + log["activity"])
        is_anonymous = not {"students", "names"} & file.reading.taken.keys()
        is_local = log["student"].str.fullmatch(ROW_ID.format(r"\d+")) | is_anonymous
        log = log.assign(student=log["student"].mask(is_local, f"{name}: " + log["student"]))
        logs.append(log.assign(file=n, sitting=log.get("sitting", 0) * len(files) + n))
    if len({log["timestamp"].dtype.kind == "M" for log in logs if "timestamp" in log}) > 1:
        raise ValueError("Some files have dates as stamps, and some numbers. Pass time=False.")
    log = pd.concat(logs, ignore_index=True)
    if "skill" in log:
        log["skill"] = [skills if isinstance(skills, tuple) else () for skills in log["skill"]]
    if are_apart is None:
        _check_shared_places(log)
    elif not are_apart and (log.groupby("student")["file"].nunique() > 1).mean() > 0.5:
        warn(
            "Most students' ids are in several files, so those count as their later tries. If the "
            "files hold different people, give each file its own ids."
        )
    return log


def _check_shared_places(log: pd.DataFrame) -> None:
    """A teacher's own Q1 in two files may be one question for two classes, or two for one."""
    n_files = log.groupby("activity")["file"].nunique()
    if not (shared := list(filter(PLACE.fullmatch, n_files.index[n_files > 1]))):
        return
    problem = f"Several files have the questions {listing(shared, 5)}"
    remedy = "Pass version='file' if each file has its own, or version=False if they are the same."
    theirs = log[log["activity"].isin(shared)]
    if theirs.groupby("student")["file"].nunique().max() > 1:
        raise ValueError(f"{problem}, answered by the same students. {remedy}")
    warn(f"{problem}, and they were taken to be the same ones. {remedy}")
