"""Advice on real logs: whether it is on course, and where following it leads."""

from functools import cache

import numpy as np
import pandas as pd
from common import run
from logs import load_log

from semgraph import STGNNRegressor, make_histories

N_STEPS = 30


def configure(parser):
    parser.add_argument("--logs", nargs="+", default=["dbe_kt22", "statics", "assist2009"])
    parser.add_argument("--cuts", type=int, default=12_000)


@cache
def prepare(folder, name):
    """The default model, and the attempts of its training and test students, numbered from 0."""
    split = load_log(folder, name)
    model = STGNNRegressor(split.activities, skills=split.skills, progress=False, random_state=0)
    log = pd.read_csv(folder / name / "interactions.csv").dropna(axis=1, how="all")
    log = log.sort_values(["student", "timestamp"], kind="stable", ignore_index=True)
    log["number"] = log.groupby("student").cumcount()
    is_training = log.student.isin(split.X.student)
    return model.fit(split.X, split.y), log[is_training], log[~is_training]


def count_successors(log):
    """For each activity, those that came straight after it, the commonest first."""
    pairs = log.assign(after=log.groupby("student").activity.shift(-1)).dropna(subset="after")
    counts = pairs.value_counts(["activity", "after"]).reset_index()
    return counts.groupby("activity").after.agg(list).to_dict()


def commonest_unseen(done, successors, popular, n=10):
    """The latest activity's unseen successors, then those of earlier ones, then popular ones."""
    chosen, seen = {}, set(done)
    for options in [*(successors.get(activity, []) for activity in done[::-1]), popular]:
        chosen |= dict.fromkeys(option for option in options if option not in seen)
        if len(chosen) >= n:
            break
    return [*chosen, *[-1] * n][:n]


def on_course(options):
    """The share of the advice that is among the student's next 30 attempts."""
    for name in options.logs:
        model, train, test = prepare(options.data, name)
        successors, popular = count_successors(train), train.activity.value_counts().index.tolist()
        X, _ = make_histories(test)
        paths = test.groupby("student").activity.agg(list)
        moments = test[test.student.duplicated(keep="last")]
        evenly = 1 / moments.groupby("student").number.transform("size")
        for sampling, weights in [("attempt", None), ("student", evenly)]:
            drawn = np.random.default_rng(0).choice(
                moments.index, options.cuts, p=None if weights is None else weights / weights.sum()
            )
            # Each moment stands as a student of its own.
            table = model.recommend(X.loc[drawn].assign(student=range(len(drawn))))
            ours, hits = table.activity.to_numpy().reshape(len(drawn), -1), []
            for advice, cut in zip(ours, moments.loc[drawn].itertuples(), strict=True):
                done, later = np.split(paths[cut.student], [cut.number + 1])
                theirs = commonest_unseen(done, successors, popular)
                hits.append(np.isin([advice, theirs], later[:N_STEPS]))
            for n in (1, 5, 10):
                share, peer = np.array(hits)[..., :n].mean(axis=(0, 2))
                print(f"{name}, by {sampling}, top {n}: {share:.4f}, successor {peer:.4f}")


def follow(model, log, score):
    """The log, and 30 more attempts a student, each at the first choice and with this score."""
    log = log[["student", "activity", "score"]]
    for _ in range(N_STEPS):
        first = model.recommend(make_histories(log, time=None, repeats="retries")[0], n=1)
        log = pd.concat([log, first[["student", "activity"]].assign(score=score)])
    return log


def closed_loop(options):
    """Median ranks reached, where activities are ranked by when students first meet them."""
    for name in options.logs:
        model, train, test = prepare(options.data, name)
        met = train.drop_duplicates(["student", "activity"])
        rank = met.groupby("activity").number.median().rank(method="first")
        successors = count_successors(train)
        for n_done in (0, 1, 50):
            log = test[test.student.isin(test.student[test.number == n_done + N_STEPS - 1][:50])]
            start = log[log.number < n_done] if n_done else log[:1].assign(score=np.nan)
            walks = {
                "real": log[log.number < n_done + N_STEPS],
                "always wrong": follow(model, start, 0),
                "always right": follow(model, start, 1),
            }
            for who, walk in walks.items():
                walk = walk.dropna(subset="score")
                walk = walk.assign(before=walk.groupby("student").activity.shift())
                walk = walk.groupby("student").tail(N_STEPS)
                reached = (
                    walk.activity.map(rank).groupby(walk.student).agg(["max", "last"]).median()
                )
                steps = walk.dropna(subset="before").itertuples()
                known = np.mean([s.activity in successors.get(s.before, []) for s in steps])
                print(
                    f"{name}, after {n_done}, {who}: furthest {reached['max']:.0f}, last "
                    f"{reached['last']:.0f}; {known:.0%} of the steps are in the training log"
                )


if __name__ == "__main__":
    run(__doc__, on_course, closed_loop, configure=configure)
