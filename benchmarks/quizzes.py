"""ItemResponseModel on wrong keys, noise, cohorts, unanswered questions and placement tests."""

import numpy as np
import pandas as pd
from common import CACHE, report, run
from items import WRONG_KEY, as_log, simulate
from scipy.special import expit, logit
from sklearn.model_selection import KFold

from semgraph import ItemResponseModel, QuestionEmbedder, SemanticKNNGraph
from semgraph.io import read_attempts

#: Each sheet's key, where the file's own is wrong.
SHEETS = {"sat12": {"Q32": "3"}, "hci": {}}
#: Settings are chosen on the students in a sheet's even rows alone.
ROWS = {"all": slice(None), "tuning": slice(0, None, 2), "held-out": slice(1, None, 2)}


def configure(parser):
    parser.add_argument("--trials", type=int, default=200)
    parser.add_argument("--students", choices=ROWS, default="all")


def marked(log, keys):
    key = log.key.mask(log.activity.isin(keys), log.activity.map(keys))
    return log.assign(key=key, score=1.0 * (log.response == key))


def wrong_keys(options):
    """One key moves to a random distractor."""
    found = []
    for name, keys in SHEETS.items():
        log = marked(read_attempts(options.data / "choices" / f"{name}.csv"), keys)
        students, rng = log.student.unique()[ROWS[options.students]], np.random.default_rng(0)
        distractors = log.query("score == 0").dropna(subset="response").groupby("activity").response
        choices = list(distractors.unique().items())
        for n in np.repeat([10, 30, 60, 200], options.trials):
            activity, responses = choices[rng.integers(len(choices))]
            part = log[log.student.isin(rng.choice(students, n, replace=False))]
            key = part.key[part.activity == activity].iloc[0]
            part = marked(part, {activity: rng.choice(responses)})
            for given, X in {"choices": part, "marks": part.drop(columns="response")}.items():
                items = ItemResponseModel().fit(X).items_
                is_flagged = items.flag == WRONG_KEY
                row = {
                    "flagged": is_flagged[activity],
                    "named": items.suggested_key[activity] == key,
                }
                row["sound ones flagged"] = is_flagged.drop(activity).mean()
                found.append({"given": given, "students": n, "sheet": name, **row})
    table = pd.DataFrame(found).groupby(["given", "students", "sheet"]).mean()
    print(table.round(4).to_string())
    print(table.groupby(["given", "students"]).mean().round(4).to_string())


def second_answers(options):
    """Half of those who chose a key move to one distractor."""
    for name, keys in SHEETS.items():
        log = marked(read_attempts(options.data / "choices" / f"{name}.csv"), keys)
        log = log[log.student.isin(log.student.unique()[ROWS[options.students]])]
        rng, flags = np.random.default_rng(0), []
        wrong = log.query("score == 0")[["activity", "response"]].dropna().drop_duplicates()
        for activity, response in wrong.to_numpy():
            moves = (log.activity == activity) & (log.score == 1) & (rng.random(len(log)) < 0.5)
            part = marked(log.assign(response=log.response.mask(moves, response)), {})
            flags.append(ItemResponseModel().fit(part).items_.flag[activity])
        print(name, pd.Series(flags).value_counts(normalize=True).round(2).to_dict())


def sat12(options):
    log = read_attempts(options.data / "choices" / "sat12.csv")
    irt = ItemResponseModel().fit(log)
    print(irt.items_.query("flag != ''")[["wrong_key", "suggested_key", "flag"]].to_string())
    report("alpha, which is published as 0.798", irt.cronbach_alpha_)
    textbook = ItemResponseModel(prior=False).fit(marked(log, SHEETS["sat12"]))
    report("log-likelihood less mirt's", textbook.log_likelihood_ + 9622.389)


def reliability(options):
    """The truth is the squared correlation of the abilities with the best estimates of them."""
    found, rng = [], np.random.default_rng(0)
    for typical, n_questions in [(0, 10), (0, 40), (0, 100), (0.35, 40), (0.5, 20), (1.2, 20)]:
        for n in np.repeat([12, 20, 30, 100], options.trials // 2):
            slope = typical * rng.lognormal(0, 0.3, n_questions)
            easiness = rng.normal(size=n_questions) * (typical > 0)
            ability = rng.normal(size=(2000, 1))
            table = rng.random((2000, n_questions)) < expit(slope * ability + easiness)
            truth = np.corrcoef(table @ slope, ability[:, 0])[0, 1] ** 2 if typical else 0
            estimate = ItemResponseModel().fit(as_log(1.0 * table[:n])).reliability_
            found += [(typical, n_questions, n, estimate), (typical, n_questions, 0, truth)]
    table = pd.DataFrame(found, columns=["slope", "questions", "students", "reliability"])
    means = table.pivot_table("reliability", ["slope", "questions"], "students")
    print(means.rename(columns={0: "truth"}).round(2).to_string())


def two_terms(rng, n, n_shared, gap, drift=0.0, n_questions=20):
    """The second term's own questions are harder, and question 0 is harder by ``drift`` there."""
    n_own = n_questions - n_shared
    slope = rng.lognormal(0.1, 0.25, n_shared + 2 * n_own)
    difficulty = rng.normal(0, 0.8, len(slope)) + 0.5 * (np.arange(len(slope)) >= n_questions)
    logits = slope * (rng.normal(size=(2 * n, 1)) + np.repeat([[0], [gap]], n, 0) - difficulty)
    logits[n:, 0] -= drift
    table = 1.0 * (rng.random(logits.shape) < expit(logits))
    table[:n, n_questions:] = table[n:, n_shared:n_questions] = np.nan
    log = as_log(table)
    return ItemResponseModel().fit(log, groups=log.student // n)


def cohorts(options):
    rng, gap = np.random.default_rng(0), 0.6
    for n, n_shared in [(30, 6), (100, 6), (250, 6), (250, 12), (250, 20)]:
        n_trials = options.trials * (5 if n == 30 else 1)  # whose gaps vary most
        fits = [two_terms(rng, n, n_shared, gap) for _ in range(n_trials)]
        second = pd.DataFrame([irt.groups_.iloc[1] for irt in fits])
        about, error = f"{n} a term, {n_shared} shared", second["mean"] - gap
        report(f"{about}: bias", error.mean())
        report(f"{about}: 95% intervals cover", (error.abs() < 1.96 * second.mean_se).mean())
        if n == 250:
            fits = [two_terms(rng, n, n_shared, gap, 0.8) for _ in range(options.trials)]
            drift = pd.concat([irt.drift_ for irt in fits])
            report(f"{about}: a drift of 0.8 found", drift.flag[drift.activity == 0].mean())
            report(f"{about}: others flagged", drift.flag[drift.activity != 0].mean())
            report(
                f"{about}: bias with it", np.mean([f.groups_["mean"].iloc[1] for f in fits]) - gap
            )


def unanswered(options):
    """A tenth of the questions at a time lose their answers. The truth is the fit to them all."""
    for name in ["dbe_kt22", "lkt_cloze"]:
        log = pd.read_csv(options.data / name / "interactions.csv").sort_values("timestamp")
        log = log.drop_duplicates(["student", "activity"])
        texts = pd.read_csv(options.data / name / "activities.csv", index_col="activity").text
        graph = SemanticKNNGraph(embedder=QuestionEmbedder(cache_dir=CACHE))
        truth, parts = ItemResponseModel().fit(log).items_, []
        for _, rows in KFold(10, shuffle=True, random_state=0).split(truth):
            known = log[~log.activity.isin(truth.index[rows])]
            items = ItemResponseModel(activities=texts, graph=graph).fit(known).items_
            plain = ItemResponseModel(activities=None).fit(known).items_
            parts.append(items.loc[truth.index[rows]].assign(plain=plain.difficulty.median()))
        found = pd.concat(parts).loc[truth.index]
        report(f"{name}: correlation of difficulties", found.difficulty.corr(truth.difficulty))
        report(
            f"{name}: with the log-odds",
            -found.difficulty.corr(logit(truth.share_right.clip(0.01, 0.99))),
        )
        error = (found.difficulty - truth.difficulty).abs()
        report(
            f"{name}: mean error",
            error.mean(),
            "without texts",
            (found.plain - truth.difficulty).abs().mean(),
        )
        report(f"{name}: 95% intervals cover", (error < 1.96 * found.difficulty_se).mean())


def placement(options):
    table, truth = simulate(1000, 200)
    irt, rng = ItemResponseModel().fit(as_log(table)), np.random.default_rng(1)
    ability = rng.normal(size=2000)
    logits = truth.discrimination.to_numpy() * (ability[:, None] - truth.difficulty.to_numpy())
    right = 1.0 * (rng.random(logits.shape) < expit(logits))
    answers = pd.DataFrame({"student": range(len(ability)), "activity": 0, "score": np.nan})
    for _ in range(12):
        asked = irt.next_question(answers)
        answers = pd.concat([answers, asked.assign(score=right[asked.student, asked.activity])])
    drawn = as_log(np.where(rng.random(right.shape).argsort(axis=1) < 24, right, np.nan))
    ours, theirs = (np.std(irt.score_students(log).ability - ability) for log in (answers, drawn))
    report("error after 12 chosen questions", ours, "24 random", theirs)


if __name__ == "__main__":
    parts = wrong_keys, second_answers, sat12, reliability, cohorts, unanswered, placement
    run(__doc__, *parts, configure=configure)
