"""Which skills each activity practises."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse

from semgraph._core.cells import is_blank
from semgraph._core.ids import Roster, check_ids, distinct_ids, match_columns
from semgraph._core.state import Record, immutable
from semgraph.sequence.histories._sequences import Log


@immutable
class QMatrix(Record):
    """``table`` has a row of ones and zeros for each of ``ids``, and a column for each name."""

    ids: np.ndarray
    names: np.ndarray
    table: sparse.csr_array

    @classmethod
    def gather(cls, given: Any, log: Log | None, known: Self | None = None) -> Self | None:
        """The ``given`` skills or else the log's, after the ``known`` ones; None if there are none.

        An activity that has known skills keeps just those.
        """
        pairs = _read(given) if given is not None else _logged(log)
        pairs = pairs.explode()
        pairs = pairs[~is_blank(pairs)]
        if pairs.empty:
            if given is not None:
                raise ValueError("skills gives no activity a skill. Fill it in, or pass None.")
            return known
        activities = check_ids(pairs.index.to_numpy(), "The activities in skills")
        names = check_ids(pairs.to_numpy(), "skills")
        if known is None:
            none = np.empty(0, np.int64)
            known = cls(none, none, sparse.csr_array((0, 0), dtype=np.float32))
        return known._with(activities, names)

    def _with(self, activities: np.ndarray, names: np.ndarray) -> Self:
        is_new = self._activities.find(activities) < 0
        if not is_new.any():
            return self
        ids, activity = distinct_ids(activities[is_new])
        names = names[is_new]
        new_names, _ = distinct_ids(names[self._names.find(names) < 0])
        all_names = np.append(self.names, new_names)
        places = (activity, Roster(all_names).find(names))
        added = sparse.csr_array((np.ones(len(names), "f"), places), (len(ids), len(all_names)))
        table = self.table.copy()
        table.resize((len(self.ids), len(all_names)))
        table = sparse.vstack([table, added.sign()], "csr")
        return type(self)(np.append(self.ids, ids), all_names, table)

    def of(self, activities: np.ndarray, logged: np.ndarray | None = None) -> sparse.coo_array:
        """The skills of some attempts: their activities', or else the known ones in the log."""
        places = self._activities.find(activities)
        known = np.flatnonzero(places >= 0)
        found = self.table[places[known]].tocoo()
        attempt, skill = known[found.row], found.col
        if logged is not None and len(known) < len(places):
            others = pd.Series(logged)[places < 0].explode().dropna()
            other_skill = self._names.find(others.to_numpy())
            attempt = np.append(attempt, others.index[other_skill >= 0])
            skill = np.append(skill, other_skill[other_skill >= 0])
        shape = (len(activities), len(self.names))
        return sparse.coo_array((np.ones(len(skill), "f"), (attempt, skill)), shape)

    @cached_property
    def _activities(self) -> Roster:
        return Roster(self.ids)

    @cached_property
    def _names(self) -> Roster:
        return Roster(self.names)


def _read(skills: Any) -> pd.Series:
    """A skill, or a collection of them, by activity."""
    if isinstance(skills, Mapping):
        return pd.Series(list(skills.values()), list(skills), dtype=object)
    if isinstance(skills, pd.Series):
        return skills.astype(object)
    activity, skill = (match_columns(skills, name) for name in ("activity", "skill"))
    if len(skill) == 1 and (len(activity) == 1 or _is_indexed(skills)):
        index = skills[activity[0]].to_numpy() if activity else skills.index
        return pd.Series(skills[skill[0]].to_list(), index, dtype=object)
    raise TypeError(
        "skills must be a dict or Series from an activity's id to a skill or a list of skills, or "
        f"a table with the columns 'activity' and 'skill'; got {skills!r:.60}. For labels in the "
        "catalogue's order, pass pd.Series(labels, index=activities.index)."
    )


def _is_indexed(table: Any) -> bool:
    """Whether a table's index holds ids, and not just its row numbers."""
    return isinstance(table, pd.DataFrame) and (
        table.index.name is not None or not isinstance(table.index, pd.RangeIndex)
    )


def _logged(log: Log | None) -> pd.Series:
    if log is None or log.rows.skills is None:
        return pd.Series([], dtype=object)
    pairs = pd.DataFrame({"activity": log.rows.activity, "skill": log.rows.skills})
    return pairs.drop_duplicates().set_index("activity")["skill"]
