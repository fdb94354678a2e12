"""Adding Moodle's responses report to its grades report, which lists the same attempts."""

import re

import pandas as pd

_ADDED = ["response", "key", "text"]


def with_responses(marks: pd.DataFrame, responses: pd.DataFrame) -> pd.DataFrame:
    """The marks with each answer's response, and its key and text if the report has them."""
    on = ["student", "number", "turn"]
    on += ["timestamp"] * ("timestamp" in marks and "timestamp" in responses)
    own, other = (_with_keys(log, on) for log in (marks, responses))
    added = [name for name in _ADDED if name in other]
    joined = own.merge(other[[*on, *added]], "left", on, indicator=True).set_axis(marks.index)
    if (is_lost := (joined["_merge"] == "left_only") & joined["score"].notna()).any():
        raise ValueError(
            f"The responses have no match for row {is_lost.idxmax()} of the grades "
            f"({marks['sitting'][is_lost].nunique():,} attempts in all). Download both reports of "
            "the same quiz, with the same attempts."
        )
    return marks.assign(**{name: joined[name].array for name in added})


def _with_keys(log: pd.DataFrame, on: list[str]) -> pd.DataFrame:
    """The two reports name a question differently, but give it the same number."""
    numbers = {name: re.sub(r"^\D*", "", name) for name in log["activity"].unique()}
    log = log.assign(number=log["activity"].map(numbers))
    same = [name for name in on if name != "turn"]
    return log.assign(turn=log.groupby(same, dropna=False).cumcount())
