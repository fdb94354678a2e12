"""Several files of results as one log."""

from os import PathLike
from pathlib import Path

import pandas as pd

from semgraph._core.exceptions import warn
from semgraph.io._files import Source
from semgraph.io._labels import number_repeats
from semgraph.io.attempts._cells import Choices
from semgraph.io.attempts._file import File
from semgraph.io.attempts._identity import PLACE
from semgraph.io.attempts._keys import canonical
from semgraph.io.attempts._reading import listing
from semgraph.io.attempts.layout._people import ROW_ID


def file_names(paths: list[Source]) -> list[str]:
    named = [Path(path) for path in paths if isinstance(path, str | PathLike)]
    if len({path.expanduser().resolve() for path in named}) < len(named):
        raise ValueError("One file is given twice. Name each once.")
    stems = [Path(p).stem if isinstance(p, str | PathLike) else "" for p in paths]
    return number_repeats([stem or f"file {n}" for n, stem in enumerate(stems, 1)])


def pool(files: dict[str, File], are_apart: bool | None, choices: Choices) -> pd.DataFrame:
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
    if not are_apart:
        log["activity"] = _in_one_spelling(log, is_all_shared=are_apart is False)
    if are_apart is None:
        _check_shared_places(log)
    if not (choices.names["student"] or "name" in log):
        _check_shared_students(log, is_one_quiz=are_apart is False)
    if "key" in log and not choices.key:
        _warn_of_other_keys(log)
    return log


def _in_one_spelling(log: pd.DataFrame, is_all_shared: bool) -> pd.Series:
    """One file's "Item 1" is another's "item 1", unless a file has both."""
    names = log[["file", "activity"]].drop_duplicates()
    names = names[[is_all_shared or bool(PLACE.fullmatch(name)) for name in names["activity"]]]
    names["folded"] = ["".join(name.casefold().split()) for name in names["activity"]]
    names = names[~names["folded"].isin(names["folded"][names.duplicated(["file", "folded"])])]
    first = names.groupby("folded")["activity"].transform("first")
    respelt = {old: new for old, new in zip(names["activity"], first, strict=True) if old != new}
    return log["activity"].map(respelt).fillna(log["activity"]) if respelt else log["activity"]


def _check_shared_students(log: pd.DataFrame, is_one_quiz: bool) -> None:
    """Without names, nothing shows whether an id in two files is one person's."""
    ids = log[["file", "student"]].drop_duplicates()
    if not (is_shared := ids["student"].duplicated()).any():
        return
    remedy = (
        "If they are different people, give each file its own ids, or pass student=False. If they "
        "are the same, pass student= with the column of ids."
    )
    by_file = ids.groupby("file")["student"].unique()
    is_roll = [set(own) == set(map(str, range(1, len(own) + 1))) for own in by_file]
    if sum(is_roll) > 1 and (log.groupby(["student", "activity"])["file"].nunique() > 1).any():
        raise ValueError(f"Several files of the same questions count students from 1. {remedy}")
    if is_one_quiz:
        warn(
            f"The students {listing(ids['student'][is_shared].unique().tolist(), 5)} are in "
            f"several files, which count as their further tries. {remedy}"
        )


def _warn_of_other_keys(log: pd.DataFrame) -> None:
    """A key that varies within a file is that of a question with random numbers."""
    keys = log[["file", "activity", "key"]].dropna().drop_duplicates()
    keys = keys.drop_duplicates(["file", "activity"], keep=False)
    n_keys = keys["key"].astype(object).map(canonical).groupby(keys["activity"]).nunique()
    if differing := n_keys.index[n_keys > 1].tolist():
        warn(
            f"The files have different keys for {listing(differing, 5)}, and each file's marks "
            "follow its own. If one is wrong, give the right one with key=. If they are different "
            "questions, pass version='file'."
        )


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
