"""A long table, with one row per attempt."""

import re
from typing import Any

import numpy as np
import pandas as pd

from semgraph._core.exceptions import warn
from semgraph.io.attempts._cells import (
    Cells,
    Choices,
    as_strings,
    is_stamp,
    merge_skill_rows,
    read_skills,
)
from semgraph.io.attempts._identity import (
    LONGEST_CODE,
    PLACE,
    check_one_key,
    read_versions,
    split_versions,
)
from semgraph.io.attempts._names import (
    ATTEMPT_NAMES,
    FULL_NAMES,
    PART_NAMES,
    QUIZ_NAMES,
    UNIT_OF,
    USUAL,
    is_half_a_name,
    name_columns,
)
from semgraph.io.attempts._reading import Reading, account
from semgraph.io.attempts.layout._people import check_one_person
from semgraph.io.attempts.layout._rows import are_summary_names, is_summary
from semgraph.io.attempts.plain._long_scores import is_own_maximum, read_outcomes, rival_scores
from semgraph.io.attempts.plain._long_totals import are_total_rows, check_long_totals
from semgraph.io.tables._table import Table, map_distinct, plain_name, without_point_zero
from semgraph.logs._durations import read_seconds

_SMALLEST_EPOCH = 1e8  # seconds from 1970 to 1973: smaller numbers are no dates
_SKILL_SEPARATORS = ("~~", "|", ";")
_NEGATIVE = re.compile(r"-[0.]*[1-9]")
_MAX_FOOTER_ROWS = 10
_WORDS = ("student", "activity", "skill", "response", "key", "group", "version", "quiz", "part")
#: Columns that only show whether rows belong together.
_HINTS = {"quiz": QUIZ_NAMES, "part": PART_NAMES, "turn": ATTEMPT_NAMES}
_LAYOUT = "a table with one row per attempt"


def is_long(table: Table, choices: Choices) -> bool:
    if choices.names["activity"] or choices.names["score"]:
        return True
    return choices.questions is None and any(table.matching(g.split()) for g in USUAL["activity"])


def read_long(table: Table, choices: Choices) -> tuple[pd.DataFrame, Reading]:
    at = _find_columns(table, choices)
    names = name_columns(table, at.values())
    clock, rivals = _clock_column(table, at), rival_scores(table, at)
    words = [*map(at.get, _WORDS), *names]
    if choices.time_format or clock is not None:  # as a number, 01022026 would lose its zero
        words += [at.get("time"), clock]
    numeric = set() if choices.decimal else set(range(len(table.header))) - set(words)
    whole = Cells(table, table.cells(numeric), choices)
    cells = whole.rows(~is_left) if (is_left := _are_summaries(whole, at)).any() else whole
    if "max_score" in at and "score" in at and not is_own_maximum(cells, at, rivals):
        del at["max_score"]

    log: dict[str, Any] = {
        role: cells.ids(at[role]) for role in ("student", "activity") if role in at
    }
    log |= read_outcomes(cells, at, rivals)
    if "time" in at:
        when = cells[at["time"]]
        if clock is not None:  # a workbook holds a date as its midnight
            when = cells.joined([at["time"], clock], " ").str.replace(" 00:00:00 ", " ")
        log["timestamp"] = cells.stamps(when)
    if "seconds" in at:
        log["seconds"] = _read_seconds(cells, at["seconds"])
    if "skill" in at:
        log["skill"] = read_skills(cells[at["skill"]], _SKILL_SEPARATORS, choices.merge_labels)
    if "group" in at:
        log["group"] = as_strings(cells[at["group"]])
    if "turn" in at and "time" not in at:
        log["turn"] = cells.numbers(at["turn"])
    if "student" in at:
        log |= _people(cells, at, names, log)
    frame = pd.DataFrame({"student": "0", **log}, cells.frame.index, copy=False)
    if not _tell_apart(frame, cells, at):
        at.pop("version", None)
    if "time" in at and not choices.names["time"] and table.plain_header[at["time"]] == "time":
        _check_is_a_stamp(frame, table.header[at["time"]])
    if "skill" in at and not ("time" in at and _are_distinct(frame["timestamp"], cells, at)):
        frame = merge_skill_rows(frame, _number_attempts(frame))

    totals, note = check_long_totals(frame, whole, at)
    taken = {role: [i] for role, i in at.items()} | {"name": names, "total": totals}
    taken |= {} if clock is None else {"time": [at["time"], clock]}
    return frame, account(_LAYOUT, table, taken, whole.frame.index[is_left].tolist(), [note])


def _find_columns(table: Table, choices: Choices) -> dict[str, int]:
    choices.allow_only((*USUAL, "total"), _LAYOUT)
    # Of several columns that could be the group or the version, the first is taken.
    unasked = {role for role in ("group", "version") if choices.names[role] is None}
    names = {role: name for role, name in choices.names.items() if role not in unasked}
    at = table.find_all({**USUAL, **{r: (" ".join(n),) for r, n in _HINTS.items()}}, names)
    if {"time", "quiz"} <= at.keys() and table.plain_header[at["quiz"]] == "week":
        del at["quiz"]  # beside stamps, it is the calendar's
    if "response" not in at or choices.key is False:  # alone, "key" may be a database's
        at.pop("key", None)
    can_mark = "response" in at and ("key" in at or choices.key)
    for role in ("student", "activity", *([] if can_mark else ["score"])):
        if role not in at and not (role == "student" and choices.names[role] is False):
            alone = ", or student=False if the rows are all one person's" * (role == "student")
            alone += ". If each student has a column, swap rows and columns" * (role == "student")
            marking = ", or key= to mark the answers" * (role == "score" and "response" in at)
            raise ValueError(
                f"No column is named {role!r} or the like. Pass {role}= with one of the columns "
                f"{table.listing}{alone}{marking}."
            )
    return at


def _people(
    cells: Cells, at: dict[str, int], names: list[int], log: dict[str, Any]
) -> dict[str, Any]:
    """The students' names, and their ids again if those are only half of a name."""
    student = at["student"]
    if not cells.choices.names["student"] and is_half_a_name(cells.table, student):
        return {"student": as_strings(cells.joined(sorted([student, *names]), " "))}
    if "group" in log and cells.table.plain_header[student] in FULL_NAMES:
        check_one_person(log["student"], log["group"], cells.choices.names)
    return {"name": as_strings(cells.joined(names, " "))} if names else {}


def _tell_apart(log: pd.DataFrame, cells: Cells, at: dict[str, int]) -> bool:
    """Give each version its own questions, if they go by their places. Say whether that was so."""
    asked, activities = cells.choices.names["version"], cells[at["activity"]]
    if not asked and (asked is False or not all(map(PLACE.fullmatch, activities.cat.categories))):
        return False

    def varies(role: str) -> bool:
        return role in at and cells[at[role]].groupby(activities, observed=True).nunique().max() > 1

    if has_versions := bool(asked or (varies("version") and _is_printed(cells, at))):
        log["activity"] = split_versions(log["activity"], read_versions(cells[at["version"]]))
    elif role := next(filter(varies, ("part", "quiz")), None):
        # Every quiz that numbers its own questions has the first number.
        sat = cells[at[role]]
        if role == "part" or sat[activities == activities.iloc[0]].nunique() == sat.nunique():
            raise ValueError(
                f"The same question numbers come with several values of {sat.name!r}. If each has "
                f"its own questions, pass version={sat.name!r}. If they are the same ones, pass "
                "version=False."
            )
    if "key" in log:
        check_one_key(log)
    return has_versions


def _is_printed(cells: Cells, at: dict[str, int]) -> bool:
    """A printed version has a short name such as B, unlike a program's, and a student has one."""
    versions = cells[at["version"]]
    if any(len(name) > LONGEST_CODE for name in without_point_zero([*versions.cat.categories])):
        return False
    return (
        "student" in at
        and versions.groupby(cells[at["student"]], observed=True).nunique().max() == 1
    )


def _clock_column(table: Table, at: dict[str, int]) -> int | None:
    """The column of times that completes a column of dates."""
    times = table.matching({"time"}, at.values())
    if "time" not in at or table.plain_header[at["time"]] != "date" or not times or not table.head:
        return None
    date, time = table.head[0][at["time"]], table.head[0][times[0]]
    is_midnight = date.endswith(" 00:00:00")
    return times[0] if ":" in time and (is_midnight or not is_stamp(date)) else None


def _are_summaries(cells: Cells, at: dict[str, int]) -> np.ndarray:
    """The rows of a student called "Average", and last rows such as "Total" that lack an id."""
    ids = [at[role] for role in ("student", "activity") if role in at]
    is_left = are_total_rows(cells[at["activity"]]) | cells.frame.index.isin(
        cells.choices.summary_rows or ()
    )
    if "student" in at:
        is_left |= are_summary_names(cells[at["student"]])
    for place in range(len(is_left) - 1, max(0, len(is_left) - 1 - _MAX_FOOTER_ROWS), -1):
        row = cells.frame.iloc[place]
        word = str(row[row.first_valid_index()])
        is_no_attempt = "total" in plain_name(word) or row[ids].isna().any()
        is_left[place] |= is_summary(word) and is_no_attempt
        if not is_left[place]:
            break
    return is_left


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
    unit = UNIT_OF.get(cells.table.plain_header[position], "s")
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
    told = [name for name in log if name not in ("skill", "response", "key", "group", "name")]
    same = log.groupby(told, sort=False, dropna=False)
    group = same.ngroup().to_numpy()
    if "timestamp" not in log:
        group = np.cumsum(np.diff(group, prepend=-1) != 0)
    skill = pd.factorize(log["skill"])[0]
    turn = pd.Series(skill).groupby([group, skill], sort=False).cumcount().to_numpy()
    return group * (turn.max() + 1) + turn
