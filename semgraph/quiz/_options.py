"""Who chose what, and what that says of each question's options."""

from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import expit

from semgraph._core.ids import match_columns
from semgraph._core.state import Record, immutable
from semgraph.logs._pairs import Pairs
from semgraph.quiz._item_statistics import LIKELY_KEY, MISCONCEPTION, SECOND_ANSWER, ratio
from semgraph.quiz._likelihood import Solution
from semgraph.quiz._score_table import ScoreTable
from semgraph.quiz._wrong_keys import LEVELS, RightCurves, from_choices, from_marks, level_of

#: A question with more responses than this was typed, and one student's own words are not listed.
_MOST_OPTIONS = 8
#: A wrong option draws able students if its choosers are so many standard errors abler than those
#: of the other wrong options, and this share of the class's abler half chose it.
_CLEARLY_ABLER, _MANY_OF_THE_ABLE = 3.0, 0.2
#: Its correlation with ability is at least this, so it draws about as many of them as of the rest.
_LEAST_CORRELATION = -0.1
#: It is a second right answer if they stand at least such a share of the way up to the key's
#: choosers, and so many standard errors above the class. Either pair will do.
_AS_ABLE, _ABOVE_THE_CLASS = np.array([[0.5, 0.65], [1.64, 0]])[..., None]
#: A wrong option does no work if under this share of at least so many students chose it.
_RARELY, _ENOUGH_TO_MISS = 0.02, 50


@immutable
class Options(Record):
    """A row for each ``response`` to each ``question``. Abilities are those on other questions."""

    question: np.ndarray
    response: np.ndarray
    is_key: np.ndarray
    n: np.ndarray
    share: np.ndarray
    mean_ability: np.ndarray
    correlation: np.ndarray
    flag: np.ndarray

    @classmethod
    def of(cls, table: pd.DataFrame) -> Self:
        kinds = {"question": int, "response": object, "is_key": bool, "flag": object}
        table = table.reindex(columns=list(cls._saved()))
        return cls(*(table[name].to_numpy(kinds.get(name, float)) for name in table))

    def flagged(self, flag: str, n_questions: int) -> np.ndarray:
        """Each question's response that has this flag, or ``None``."""
        found = np.full(n_questions, None)
        found[self.question[self.flag == flag]] = self.response[self.flag == flag]
        return found


def judge_options(
    X: Any, pairs: Pairs, shares: np.ndarray, table: ScoreTable, solution: Solution
) -> tuple[np.ndarray, Options]:
    """Each question's probability of a wrong key, and the options. Partial credit has no key."""
    edges, n_questions = table.edges, table.shape.n_questions
    ability, is_answered = _rest_ability(table, solution), table.by_question() > 0
    intercepts = solution.fit.curves.parameters[is_answered, 1]
    curves = RightCurves.like(solution.prior.centre[0, 0], intercepts)
    has_key = is_answered.copy()
    has_key[pairs.question[(shares > 0) & (shares < 1)]] = False
    choices = _read_choices(X, pairs, shares, table, ability)
    options = Options.of(pd.DataFrame())
    wrong_key = np.full(n_questions, np.nan)
    if len(choices):
        wrong_key, options = _from_choices(choices, curves, has_key)
    has_key[edges.question[(edges.right > 0) & (edges.right < 1)]] = False  # as retries average
    if (rest := has_key & np.isnan(wrong_key)).any():
        level = level_of(ability)
        right, totals = (_tally(edges.question, level, w, n_questions) for w in (edges.right, None))
        wrong_key[rest] = from_marks(curves, right[rest], totals[rest])
    return wrong_key, options


def _rest_ability(table: ScoreTable, solution: Solution) -> np.ndarray:
    """Each edge's student's ability, with that answer taken out by one Newton step."""
    fit, edges = solution.fit, table.edges
    slope, intercept, trials = np.array([*fit.curves.parameters.T, fit.curves.trials], "f").take(
        edges.question, axis=1
    )
    ability, precision = np.array([fit.ability, fit.ability_se**-2], "f").take(
        edges.student, axis=1
    )
    p, weight = expit(slope * ability + intercept), slope * trials
    precision -= weight * slope * p * (1 - p)
    return ability - weight * (edges.right - p) / precision.clip(min=1)


def _read_choices(
    X: Any, pairs: Pairs, shares: np.ndarray, table: ScoreTable, ability: np.ndarray
) -> pd.DataFrame:
    """The marked attempts with a response. A student's tries at a question share one weight."""
    if not (names := match_columns(X, "response")):
        return pd.DataFrame()
    columns = {"question": pairs.question, "response": _spelt(X[names[0]]), "right": shares >= 1}
    columns["key"] = _spelt(X[keys[0]]) if (keys := match_columns(X, "key")) else None
    rows = np.flatnonzero(pd.notna(columns["response"]) & ~np.isnan(shares))
    cells = [
        both.student * table.shape.n_questions + both.question for both in (table.edges, pairs)
    ]
    edge = cells[0].searchsorted(cells[1][rows])
    choices = pd.DataFrame(columns).iloc[rows]
    return choices.assign(ability=ability[edge], weight=1 / np.bincount(edge)[edge])


def _spelt(cells: Any) -> pd.Categorical:
    """As text without stray spaces, with a lone letter as a capital, and 2.0 as 2."""
    codes, values = pd.factorize(
        cells if isinstance(cells, pd.Series) else np.asarray(cells, object)
    )
    texts = [f"{v:.15g}" if isinstance(v, float) else " ".join(str(v).split()) for v in values]
    spelt = pd.Categorical([text.upper() if len(text) == 1 else text or None for text in texts])
    return spelt.take(codes, allow_fill=True)


def _tally(row: np.ndarray, level: np.ndarray, weights: Any, n_rows: int) -> np.ndarray:
    sums = np.bincount(row * len(LEVELS) + level, weights, n_rows * len(LEVELS))
    return sums.reshape(n_rows, -1).astype(float)


def _from_choices(
    choices: pd.DataFrame, curves: RightCurves, has_key: np.ndarray
) -> tuple[np.ndarray, Options]:
    weight, ability = choices["weight"], choices["ability"]
    sums = {"n": weight, "right": weight * choices["right"], "total": weight * ability}
    is_able = ability > ability.groupby(choices["question"]).transform("median")
    sums |= {"squares": weight * ability**2, "able": weight * is_able}
    by_option = pd.DataFrame(sums).groupby(
        [choices["question"], choices["response"]], observed=True
    )
    options = by_option.sum().reset_index().astype({"response": object})
    options["is_key"] = options["right"] > options["n"] / 2
    question, is_key = options["question"].to_numpy(), options["is_key"].to_numpy()

    # A response that is sometimes right and sometimes wrong was given to different questions.
    is_judged = has_key & (np.bincount(question, minlength=len(has_key)) > 0)
    is_judged[question[~np.isclose(options["right"], options["n"] * is_key)]] = False
    counts = _tally(
        by_option.ngroup().to_numpy(), level_of(ability.to_numpy()), weight, len(options)
    )
    keyed, is_rival = np.zeros((len(has_key), len(LEVELS))), ~is_key & is_judged[question]
    np.add.at(keyed, question[is_key], counts[is_key])
    chance = np.zeros(len(options))
    chance[is_rival] = from_choices(curves, question[is_rival], counts[is_rival], keyed)
    wrong_key = np.where(is_judged, np.bincount(question, chance, len(has_key)).clip(max=1), np.nan)

    options = _describe(options).assign(chance=chance)
    options["flag"] = np.where(is_rival, _diagnose(options, wrong_key[question] > 0.5), "")
    is_typed = np.bincount(question)[question] > _MOST_OPTIONS
    listed = options[~is_typed | (options["n"] > 1)]
    return wrong_key, Options.of(pd.concat([listed, _unchosen_keys(choices, question[is_key])]))


def _describe(options: pd.DataFrame) -> pd.DataFrame:
    """With ``share``, ``mean_ability`` and ``correlation``, and the question's ``sd``."""
    whole = options.groupby("question")[["n", "total", "squares"]].transform("sum")
    mean, share = whole["total"] / whole["n"], options["n"] / whole["n"]
    sd = np.sqrt((whole["squares"] / whole["n"] - mean**2).clip(lower=0))
    own = options["total"] / options["n"]
    correlation = ratio((own - mean) * share, sd * np.sqrt(share * (1 - share).clip(lower=0)))
    return options.assign(share=share, mean_ability=own, correlation=correlation.clip(-1, 1), sd=sd)


def _diagnose(options: pd.DataFrame, has_wrong_key: np.ndarray) -> np.ndarray:
    """What each option would show, if it is a wrong one."""

    def of_question(values: pd.Series, how: str = "sum") -> pd.Series:
        return values.groupby(options["question"]).transform(how)

    n, total, is_key = options["n"], options["total"], options["is_key"]
    n_others = of_question(n * ~is_key) - n
    others = ratio(of_question(total * ~is_key) - total, n_others)
    lead = options["mean_ability"] - others
    lead_of_key = ratio(of_question(total * is_key), of_question(n * is_key)) - others
    clarity = ratio(lead * np.sqrt(ratio(n * n_others.clip(lower=0), n + n_others)), options["sd"])
    is_tempting = (clarity > _CLEARLY_ABLER) & ~has_wrong_key
    is_tempting &= options["able"] >= _MANY_OF_THE_ABLE * of_question(options["able"])
    is_tempting &= options["correlation"] >= _LEAST_CORRELATION
    standing = (options["correlation"] * np.sqrt(of_question(n))).to_numpy()
    is_as_able = (standing > _ABOVE_THE_CLASS) & (lead.to_numpy() >= _AS_ABLE * lead_of_key)
    is_chosen_from_few = of_question(n, "size") <= _MOST_OPTIONS
    is_rare = (options["share"] < _RARELY) & (of_question(n) >= _ENOUGH_TO_MISS)
    findings = {
        LIKELY_KEY: has_wrong_key & (options["chance"] == of_question(options["chance"], "max")),
        SECOND_ANSWER: is_tempting & is_as_able.any(axis=0),
        MISCONCEPTION: is_tempting,
        "rarely chosen": is_rare & is_chosen_from_few,
    }
    return np.select(list(findings.values()), list(findings), "")


def _unchosen_keys(choices: pd.DataFrame, chosen: np.ndarray) -> pd.DataFrame:
    """A row for the key of each question, if it is known and not among the ``chosen``."""
    keys = choices.loc[~choices["question"].isin(chosen), ["question", "key"]].dropna()
    keys = keys.drop_duplicates().rename(columns={"key": "response"}).astype({"response": object})
    return keys.assign(is_key=True, n=0.0, share=0.0, correlation=0.0, flag="")
