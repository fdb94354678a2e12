import numpy as np
import pandas as pd
import pytest
from toys import topics

from semgraph import (
    ItemResponseModel,
    LeidenClassifier,
    RaschClassifier,
    STGNNRegressor,
    datasets,
    make_histories,
    plot,
)
from semgraph.evaluation import simulate_growth


def test_curves_show_their_tables():
    X, y = topics(90)
    rounds = simulate_growth({"$a$": LeidenClassifier()}, X, y, eval_set=(X, y), block_size=30)
    for metric in ["macro_f1", "total_seconds"]:
        line = plot.growth(rounds, metric).artists_["$a$"]
        np.testing.assert_allclose(line.get_xydata(), rounds[["n_samples", metric]])
    assert plot.level_sweep({2: 0.7, 1: 0.6}).artists_[0].get_xydata().tolist() == [
        [1, 0.6],
        [2, 0.7],
    ]
    np.testing.assert_allclose(
        sum(line.get_ydata() for line in plot.framelet_filters(4).artists_.values()), 1
    )


def test_student_plots():
    log = datasets.make_student_log(12).log
    X, y = make_histories(log.sample(frac=1, random_state=0))
    model, rows = STGNNRegressor(max_epochs=1).fit(X, y), log.index[log.student == 3]
    drawn = plot.student(model, X, y, "3").artists_["seconds"]
    np.testing.assert_allclose(drawn["actual"].get_ydata(), log.seconds[rows])
    np.testing.assert_allclose(drawn["predicted"].get_ydata(), model.predict(X.loc[rows])[:, 1])
    with pytest.raises(ValueError, match="student=99"):
        plot.student(model, X, y, 99)
    y.iloc[0, 1], y.iloc[1, 1] = 0, np.nan
    bars = plot.distributions(y).artists_
    assert [sum(bar.get_height() for bar in bars[name]) for name in y] == [480, 479]
    bars = plot.ability_difficulty(RaschClassifier().fit(log, log.score)).artists_
    np.testing.assert_allclose(
        [sum(bar.get_height() for bar in side) for side in bars.values()], [1, -1]
    )


@pytest.mark.parametrize("value", ["score", "gap"])
def test_mastery_puts_each_value_under_its_names(value, written):
    X, y = make_histories(datasets.make_student_log(6).log)
    names = [r"unit 1 $\frac{$", "unit 2", "unit 10"]
    skills = {activity: names[activity % 3] for activity in X["activity"].unique()}
    model = STGNNRegressor(skills=skills, max_epochs=1).fit(X, y)
    table = model.mastery(X.groupby("student").head(2)).sample(frac=1, random_state=0).iloc[1:]
    display = plot.mastery(table, value)
    assert set(names) <= set(written(display))
    assert [tick.get_text() for tick in display.ax_.get_yticklabels()] == names
    students = [int(tick.get_text()) for tick in display.ax_.get_xticklabels()]
    assert table.groupby("student")["score"].mean()[students].is_monotonic_increasing
    cells, untried = display.artists_["image"].get_array(), set()
    for row in table.itertuples():
        x, y = students.index(row.student), names.index(row.skill)
        assert cells[y, x] == pytest.approx(getattr(row, value))
        untried |= {(x, y)} if row.attempts == 0 else set()
    assert cells.mask.sum() == 1
    assert untried == set(map(tuple, display.artists_["untried"].get_xydata())) != set()
    with pytest.raises(ValueError, match=r"Pass model\.mastery"):
        plot.mastery(X)


def test_mastery_of_a_large_class_leaves_out_the_names():
    pairs = pd.MultiIndex.from_product([range(2000), ["a", "b"]], names=["student", "skill"])
    display = plot.mastery(pairs.to_frame(index=False).assign(attempts=1, score=0.5, gap=0))
    assert display.artists_["image"].get_array().shape == (2, 2000)
    assert not display.ax_.get_xticklabels()


def test_item_curves_follow_the_model_and_lead_with_a_wrong_key(written):
    rng = np.random.default_rng(0)
    right = rng.normal(size=(300, 1)) + rng.logistic(size=(300, 12)) / 2 > np.linspace(-1, 1, 12)
    right[:, 5] ^= True
    table = pd.DataFrame(right, columns=[f"${number}^$" for number in range(12)]).stack()
    X = table.index.to_frame(name=["student", "activity"])
    model = ItemResponseModel().fit(X, table.astype(float))
    display = plot.item_curves(model)
    assert "$5^$ (probably a wrong key)" in written(display)
    assert (next(iter(display.artists_)), len(display.artists_)) == ("$5^$", 8)
    assert len(display.ax_.collections[0].get_segments()) == 4
    ability, score = plot.item_curves(model, ["$2^$"]).artists_["$2^$"].get_data()
    item = model.items_.loc["$2^$"]
    log_odds = item.discrimination * (ability - item.difficulty)
    np.testing.assert_allclose(np.log(score / (1 - score)), log_odds)
    with pytest.raises(ValueError, match="activities has 'other'"):
        plot.item_curves(model, "other")
    with pytest.raises(TypeError, match="ItemResponseModel"):
        plot.item_curves(RaschClassifier())
