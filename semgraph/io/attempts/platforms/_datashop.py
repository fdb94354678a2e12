"""DataShop's student-step export, with one row for each step that a student worked on."""

import re

import numpy as np
import pandas as pd

from semgraph._core.cells import refuse
from semgraph._core.exceptions import warn
from semgraph.io.attempts._cells import Cells, Choices, as_strings, merge_skill_rows, read_skills
from semgraph.io.attempts._reading import Reading, account
from semgraph.io.tables._table import Table, Usual, map_distinct, plain_name
from semgraph.logs._durations import read_seconds
from semgraph.logs._scores import VERDICTS

# "Correct Step Duration" and "Error Step Duration" are never read: which is filled is the outcome.
USUAL: Usual = {
    "student": ("anonstudentid",),
    "hierarchy": ("problemhierarchy",),
    "problem": ("problemname",),
    "step": ("stepname",),
    "view": ("problemview",),
    "start": ("stepstarttime",),
    "first": ("firsttransactiontime",),
    "outcome": ("firstattempt", "correctfirstattempt"),
    "seconds": ("stepdurationsec",),
    "time": (),
}
_SCORES = VERDICTS | {"hint": 0.0, "1": 1.0, "0": 0.0}
_UNGRADED = ("unknown", "study", ".")
_SHORT_DATE = re.compile(r"(\d\d?)/(\d\d?)/(\d{4})")
_SKILL_MODEL = re.compile(r"KC\s*\((.*)\)", re.IGNORECASE)
_MAIN_MODELS = ("default", "original")
_LAYOUT = "DataShop's student-step export"
_GENERATED_MODELS = ("singlekc", "uniquestep")  # DataShop adds these two to every data set


def is_datashop(table: Table) -> bool:
    needed = ("student", "problem", "step", "outcome")
    return all(table.matching(USUAL[role]) for role in needed)


def read_datashop(table: Table, choices: Choices) -> tuple[pd.DataFrame, Reading]:
    choices.allow_only(("student", "time", "seconds", "skill"), _LAYOUT)
    at = table.find_all(USUAL, {**choices.names, "skill": None})
    model = _skill_model(table, choices)
    unread = set(range(len(table.header))) - {*at.values(), model}
    cells = Cells(table, table.cells(unread), choices)
    cells = cells.rows(cells[at["problem"]].notna())  # a total that someone added has none
    step = [at[role] for role in ("hierarchy", "problem", "step") if role in at]
    log = {
        "student": cells.ids(at["student"]),
        "activity": as_strings(cells.joined(step, " > ")),
        "score": _read_outcomes(cells[at["outcome"]]),
    }
    # A step has no start if the student's last action was more than ten minutes before it.
    times = [at["time"]] if "time" in at else [at[r] for r in ("start", "first") if r in at]
    if times and choices.names["time"] is not False:
        stamps = [cells[i].astype(object).mask(cells[i] == ".") for i in times]
        when = stamps[0].where(stamps[0].notna(), stamps[-1])
        log["timestamp"] = cells.dates(when if choices.time_format else _settle_one_day(when))
    if "seconds" in at:
        log["seconds"] = read_seconds(cells.respelt(cells[at["seconds"]]))
    if model is not None:
        log["skill"] = read_skills(cells[model], ("~~",), merge=False)
    # A step is written again for each sample that holds it, and in old exports for each skill.
    same = [at["student"], *step, *(at[r] for r in ("view", "first", "outcome") if r in at)]
    taken = {"student": [at["student"]], "activity": step, "score": [at["outcome"]]}
    taken |= {"time": times * ("timestamp" in log), "skill": [] if model is None else [model]}
    reading = account(
        _LAYOUT, table, taken | {"seconds": [at["seconds"]] if "seconds" in at else []}
    )
    if "view" not in at and "first" not in at:
        return pd.DataFrame(log), reading
    attempt = cells.frame.groupby(same, sort=False, dropna=False, observed=True).ngroup()
    return merge_skill_rows(pd.DataFrame(log), attempt.to_numpy()), reading


def _settle_one_day(stamps: pd.Series) -> pd.Series:
    """A spreadsheet rewrites DataShop's dates as 2/1/1996, which may have the day first.

    If all the steps are on one day, both readings give the same order and the same gaps, so the
    American one is taken.
    """
    days = {stamp.partition(" ")[0] for stamp in stamps.dropna().unique()}
    found = _SHORT_DATE.fullmatch(days.pop()) if len(days) == 1 else None
    if not found or int(found[1]) > 12:
        return stamps
    day = f"{found[3]}-{found[1]:0>2}-{found[2]:0>2}"
    return map_distinct(stamps, lambda stamp: stamp.replace(found[0], day))


def _read_outcomes(column: pd.Series) -> np.ndarray:
    words = map_distinct(column, str.lower)
    if (is_odd := words.notna() & ~words.isin([*_SCORES, *_UNGRADED])).any():
        refuse(column, is_odd, "an unknown outcome", "It must be correct, incorrect or hint.")
    return words.map(_SCORES).to_numpy(float)


def _skill_model(table: Table, choices: Choices) -> int | None:
    """The column of one of the data set's ways to give its steps skills."""
    found = {i: m[1] for i, name in enumerate(table.header) if (m := _SKILL_MODEL.fullmatch(name))}
    asked = choices.names["skill"]
    if asked:
        return table.find("skill", f"KC ({asked})" if asked in found.values() else asked)
    written = {i: plain_name(n) for i, n in found.items() if plain_name(n) not in _GENERATED_MODELS}
    if asked is False or not written:
        return None
    main = (i for wanted in _MAIN_MODELS for i, name in written.items() if name == wanted)
    chosen = next(main, min(written))
    if len(written) > 1:
        others = [found[i] for i in written if i != chosen]
        warn(
            f"The file has {len(written)} skill models, and {found[chosen]!r} was read. Pass "
            f"skill= to choose another, such as {others[:3]}."
        )
    return chosen
