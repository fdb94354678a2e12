"""What a fitted item response model holds, and what that says of further answers."""

from functools import cached_property, partial
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from semgraph._core.state import Record, State, immutable
from semgraph.logs._pairs import Nodes, by_id, read_pairs
from semgraph.logs._scale import ScoreScale
from semgraph.logs._scores import Marks
from semgraph.quiz._groups import Drift, Groups
from semgraph.quiz._item_statistics import LIKELY_KEY, MISCONCEPTION, SECOND_ANSWER, flag
from semgraph.quiz._options import Options
from semgraph.quiz._standard_errors import difficulty_se
from semgraph.quiz._two_parameter import expected_scores


@immutable
class Statistics(Record):
    """The number of scores of each of the ``nodes``, and more. Each array ends with the blank's."""

    KEYS: ClassVar = {"nodes": "ids"}

    nodes: Nodes
    n: np.ndarray

    def tabulate(self, **columns: Any) -> pd.DataFrame:
        rows = by_id(np.arange(len(self.nodes)), self.nodes.ids, self.nodes.kind)
        return pd.DataFrame({"n": self.n, **columns}).iloc[rows].set_axis(rows.index)

    def to_state(self) -> State:
        return super().to_state() | {"ids": self.nodes.ids}

    @classmethod
    def read(cls, kind: str, state: State) -> Self:
        return cls.from_state(state | {"ids": Nodes(state["ids"], kind)})


@immutable
class Items(Statistics):
    """The questions' statistics."""

    share_right: np.ndarray
    item_rest_correlation: np.ndarray
    parameters: np.ndarray
    covariances: np.ndarray
    trials: np.ndarray
    wrong_key: np.ndarray
    options: Options

    @cached_property
    def flags(self) -> np.ndarray:
        columns = self._columns | {"n": self.n}
        faults = (SECOND_ANSWER, MISCONCEPTION)
        found = {name: pd.notna(self.options.flagged(name, len(self.n))) for name in faults}
        return flag(pd.DataFrame(columns), found)

    @property
    def table(self) -> pd.DataFrame:
        suggested = pd.Series(self.options.flagged(LIKELY_KEY, len(self.n)), dtype=object)
        return self.tabulate(**self._columns, suggested_key=suggested, flag=self.flags)

    @property
    def option_table(self) -> pd.DataFrame:
        table = self.named(pd.DataFrame(self.options.to_state()).sort_values("response"))
        return table.astype({"response": str, "flag": str})

    def named(self, table: pd.DataFrame) -> pd.DataFrame:
        """With the ``activity`` of each ``question`` in its place, and in the order of `table`."""
        ranks = np.argsort(by_id(np.arange(len(self.nodes)), self.nodes.ids, "").to_numpy())
        table = table.iloc[np.argsort(ranks[table["question"]], kind="stable")]
        table = table.assign(question=self.nodes.ids[table["question"]])
        return table.rename(columns={"question": "activity"}).reset_index(drop=True)

    @property
    def _columns(self) -> dict[str, np.ndarray]:
        slope, intercept = self.parameters.T
        return {
            "share_right": self.share_right,
            "item_rest_correlation": self.item_rest_correlation,
            "difficulty": -intercept / slope,
            "difficulty_se": difficulty_se(self.parameters, self.covariances),
            "discrimination": slope,
            "discrimination_se": np.sqrt(self.covariances[:, 0, 0]),
            "wrong_key": self.wrong_key,
        }


@immutable
class Students(Statistics):
    """The students' posterior means and standard deviations."""

    ability: np.ndarray
    se: np.ndarray

    @property
    def table(self) -> pd.DataFrame:
        return self.tabulate(ability=self.ability, ability_se=self.se)

    @property
    def reliability(self) -> float:
        """The share of the abilities' variance that their estimates capture."""
        captured = self.ability[self.n > 0].var()
        return float(captured / (captured + np.mean(self.se[self.n > 0] ** 2)))


@immutable
class FittedItemResponses(Record):
    """The estimates. They hold none of the scores."""

    VERSION: ClassVar[int] = 3
    PARTS: ClassVar = {
        "items": partial(Items.read, "activity"),
        "students": partial(Students.read, "student"),
    }

    scale: ScoreScale
    items: Items
    students: Students
    cronbach_alpha: float
    log_likelihood: float
    n_steps: int
    groups: Groups
    drift: Drift

    @property
    def drift_table(self) -> pd.DataFrame:
        table = pd.DataFrame(self.drift.to_state())
        return self.items.named(table.assign(group=self.groups.names[self.drift.group]))

    def predict(self, X: Any) -> np.ndarray:
        student_ids, activity_ids = read_pairs(X)
        self.items.nodes.warn_of_unknown(activity_ids)
        student = self.students.nodes.locate(student_ids)
        return expected_scores(
            self.items.parameters[self.items.nodes.locate(activity_ids)],
            self.students.ability[student],
            self.students.se[student],
        )

    @classmethod
    def from_state(cls, state: State) -> Self:
        if state["version"] == 1:  # which took only shares, or points with max_score
            ones = np.ones(len(ids := state["items"]["ids"]))
            state = state | {"scale": ScoreScale.fit(Marks(ones, ids, ones)).to_state()}
        if state["version"] < 3:  # which knew neither options nor groups, and kept no trials
            ones, n = np.ones(len(state["items"]["n"])), np.count_nonzero(state["students"]["n"])
            options = Options.of(pd.DataFrame()).to_state()
            items = state["items"] | {
                "trials": ones,
                "wrong_key": ones * np.nan,
                "options": options,
            }
            groups = Groups(np.array(["all"], object), *np.array([[n], [0], [0], [1]]))
            state = state | {
                "items": items,
                "groups": groups.to_state(),
                "drift": Drift.none().to_state(),
            }
        return super().from_state(state)
