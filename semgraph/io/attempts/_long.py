"""A long table, with one row per attempt."""

import re
from typing import Any

import numpy as np
import pandas as pd

from semgraph._core.exceptions import warn
from semgraph.io.attempts._cells import (
    ALSO_NAMES,
    Cells,
    Choices,
    is_footer,
    is_stamp,
    merge_skill_rows,
    read_skills,
)
from semgraph.io.tables._table import Table, Usual, map_distinct, plain_name
from semgraph.logs._durations import read_seconds
from semgraph.logs._scores import read_scores

_DURATIONS = ("duration", "timetaken", "timespent", "responsetime", "elapsedtime", "timeontask")
_UNIT_WORDS = {
    "s": "s sec secs seconds",
    "ms": "ms msec millis milliseconds",
    "min": "min mins minutes",
}
#: The unit that a header states, such as "Time taken (min)" or "Duration (in seconds)".
_UNIT_OF = {"msfirstresponse": "ms", "milliseconds": "ms"} | {
    name + link + word: unit
    for name in _DURATIONS
    for link in ("", "in")
    for unit, words in _UNIT_WORDS.items()
    for word in words.split()
}
USUAL: Usual = {
    "student": (
        "student",
        "studentid userid learnerid anonstudentid personid studentnumber",
        "user learner username pupil person",
        "email emailaddress",
        "studentname name fullname",
    ),
    "activity": (
        "activity",
        "activityid questionid itemid problemid exerciseid taskid",
        "question item problem exercise task",
    ),
    "score": ("score", "correct iscorrect", "points mark marks grade", "result outcome"),
    "time": (
        "timestamp",
        "datetime when answeredat submittedat submitted createdat",
        "starttime startedat",
        "endtime",
        "date",
        "time",
        "orderid",
    ),
    "max_score": ("maxscore", "maxpoints maxmark maxmarks pointspossible outof maximum max"),
    "seconds": (
        "seconds",
        "duration timetaken timespent responsetime secs",
        *(" ".join(name for name in _UNIT_OF if _UNIT_OF[name] == unit) for unit in _UNIT_WORDS),
    ),
    "skill": ("skill skills", "skillname kc knowledgecomponent concept", "skillid kcid"),
}
_SMALLEST_EPOCH = 1e8  # seconds from 1970 to 1973: smaller numbers are no dates
_SKILL_SEPARATORS = ("~~", "|", ";")
_NEGATIVE = re.compile(r"-[0.]*[1-9]")
_MAX_FOOTER_ROWS = 10


def read_long(table: Table, choices: Choices) -> pd.DataFrame:
    at = table.find_all(USUAL, choices.names)
    for role in ("student", "activity", "score"):
        if role not in at and not (role == "student" and choices.names[role] is False):
            alone = ", or student=False if the rows are all one person's" * (role == "student")
            raise ValueError(
                f"No column is named {role!r} or the like. Pass {role}= with one of the columns "
                f"{table.listing}{alone}."
            )
    clock = _clock_column(table, at)
    words = [at.get(role) for role in ("student", "activity", "skill")]
    if choices.time_format or clock is not None:  # as a number, 01022026 would lose its zero
        words += [at.get("time"), clock]
    numeric = set() if choices.decimal else set(range(len(table.header))) - set(words)
    cells = _without_footer(Cells(table, table.cells(numeric), choices), at)

    log: dict[str, Any] = {
        role: cells.ids(at[role]) for role in ("student", "activity") if role in at
    }
    if "max_score" in at:
        log["max_score"] = read_scores(cells.respelt(cells[at["max_score"]]))
    log["score"] = cells.scores(at["score"], log.get("max_score", np.nan))
    if "time" in at:
        when = cells[at["time"]]
        if clock is not None:  # a workbook holds a date as its midnight
            when = cells.joined([at["time"], clock], " ").str.replace(" 00:00:00 ", " ")
        log["timestamp"] = cells.stamps(when)
    if "seconds" in at:
        log["seconds"] = _read_seconds(cells, at["seconds"])
    if "skill" in at:
        log["skill"] = read_skills(cells[at["skill"]], _SKILL_SEPARATORS, choices.merge_labels)
    frame = pd.DataFrame({"student": "0", **log}, cells.frame.index, copy=False)
    if "time" in at and not choices.names["time"] and table.plain_header[at["time"]] == "time":
        _check_is_a_stamp(frame, table.header[at["time"]])
    if "skill" not in at or ("time" in at and _are_distinct(frame["timestamp"], cells, at)):
        return frame
    return merge_skill_rows(frame, _number_attempts(frame))


def _clock_column(table: Table, at: dict[str, int]) -> int | None:
    """The column of times that completes a column of dates."""
    times = table.matching({"time"}, at.values())
    if "time" not in at or table.plain_header[at["time"]] != "date" or not times or not table.head:
        return None
    date, time = table.head[0][at["time"]], table.head[0][times[0]]
    is_midnight = date.endswith(" 00:00:00")
    return times[0] if ":" in time and (is_midnight or not is_stamp(date)) else None


def _without_footer(cells: Cells, at: dict[str, int]) -> Cells:
    """Without last rows that start with a word such as "Total", which no attempt starts with."""
    ids = [at[role] for role in ("student", "activity") if role in at]
    n_rows = len(cells.frame)
    for _, row in cells.frame.tail(min(_MAX_FOOTER_ROWS, n_rows - 1))[::-1].iterrows():
        column = row.first_valid_index()
        if not is_footer(word := row[column]) or (cells.frame[column] == word).sum() > 1:
            break
        # Max may be a student, and "mean" a question or a skill.
        is_student = column == at.get("student") and plain_name(word) not in ALSO_NAMES
        if not (is_student or "total" in plain_name(word) or row[ids].isna().any()):
            break
        n_rows -= 1
    return cells if n_rows == len(cells.frame) else cells.rows(slice(n_rows))


def _read_seconds(cells: Cells, position: int) -> np.ndarray:
    column = cells.respelt(cells[position])
    is_numeric = column.dtype.kind in "iuf"
    is_negative = column < 0 if is_numeric else map_distinct(column, _NEGATIVE.match).notna()
    if is_negative.any():
        warn(
            f"Column {column.name!r} has {is_negative.sum()} negative durations, the first in row "
            f"{is_negative.idxmax()}. They were read as unknown."
        )
        column = column.mask(is_negative)
    unit = _UNIT_OF.get(cells.table.plain_header[position], "s")
    return read_seconds(column, cells.choices.seconds_unit or unit)


def _check_is_a_stamp(log: pd.DataFrame, name: str) -> None:
    """Small numbers in a column named "time" may be durations, which would scramble the order."""
    stamps = log["timestamp"]
    is_small = stamps.dtype.kind in "iuf" and stamps.max() < _SMALLEST_EPOCH
    if is_small and (stamps.groupby(log["student"]).diff() < 0).any():
        raise ValueError(
            f"Column {name!r} holds numbers such as {stamps.iloc[0]}, which may say when each "
            f"attempt was made or how long it took. Pass time={name!r} or seconds={name!r}."
        )


def _are_distinct(stamps: pd.Series, cells: Cells, at: dict[str, int]) -> bool:
    """A quick test that no two rows share their ids and stamp. Equal rows have equal hashes."""
    ids = [cells[at[role]].cat.codes for role in ("student", "activity") if role in at]
    keys = pd.util.hash_pandas_object(pd.concat([stamps, *ids], axis=1), index=False)
    return bool(np.diff(np.sort(keys)).all())


def _number_attempts(log: pd.DataFrame) -> np.ndarray:
    """Equal numbers for the rows that repeat one attempt for each of its skills.

    They agree in all but the skill. Without stamps they must also be neighbours, and a skill
    that comes again starts a new attempt, so that retries stay apart.
    """
    same = log.groupby([name for name in log if name != "skill"], sort=False, dropna=False)
    group = same.ngroup().to_numpy()
    if "timestamp" not in log:
        group = np.cumsum(np.diff(group, prepend=-1) != 0)
    skill = pd.factorize(log["skill"])[0]
    turn = pd.Series(skill).groupby([group, skill], sort=False).cumcount().to_numpy()
    return group * (turn.max() + 1) + turn
