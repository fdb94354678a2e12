import os
import shutil

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright
from sklearn.neighbors import KNeighborsClassifier
from toys import topics

from semgraph import (
    LeidenClassifier,
    LeidenClustering,
    RaschClassifier,
    STGNNRegressor,
    datasets,
    make_histories,
    plot,
)
from semgraph.evaluation import simulate_growth

AWKWARD = [
    "</script><img src=x onerror=document.title='run'>",
    "$5 and $10",
    "什么是基因",
    r"_\frac{$a^} &amp; %{x} <b>",
]
CHROMIUM = (
    shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
)
pytestmark = pytest.mark.filterwarnings("ignore:Glyph .* missing from font")


@pytest.fixture(autouse=True)
def never_shows(monkeypatch):
    monkeypatch.setattr(plt, "show", lambda: pytest.fail("a plot called show"))


@pytest.fixture(scope="module")
def awkward():
    return LeidenClassifier().fit(AWKWARD, AWKWARD, ids=AWKWARD)


def written(display):
    display.figure_.canvas.draw()
    return {text.get_text(): text for text in display.figure_.findobj(plt.Text)}


@pytest.mark.parametrize("n_components", [2, 3])
def test_the_map_keeps_topics_together(n_components):
    X, y = topics(200)
    clf = LeidenClassifier().fit(X, y)
    points, display = (
        plot.layout(clf, n_components),
        plot.semantic_map(clf, n_components=n_components),
    )
    assert KNeighborsClassifier().fit(points[:100], y[:100]).score(points[100:], y[100:]) > 0.95
    assert set(y) <= set(written(display))
    assert {text.get_text() for text in display.artists_["centroids"].values()} <= set(
        map(str, clf.community_ids_)
    )
    assert plot.layout(clf.partial_fit(X[:5] + 0.1, y[:5]), n_components).shape == (
        205,
        n_components,
    )


def test_the_map_draws_each_row_and_edge_where_it_is_told():
    X, y = topics(60)
    model, (_, ax) = LeidenClustering(3).fit(X), plt.subplots()
    display = plot.semantic_map(model, labels=y, coordinates=X[:, :2], ax=ax)
    assert display.ax_ is ax
    np.testing.assert_allclose(
        display.artists_["points"]["topic 2"].get_offsets(), X[y == "topic 2", :2]
    )
    assert len(display.artists_["edges"].get_segments()) == model.graph_.nnz // 2
    with pytest.raises(ValueError, match="coordinates must have shape"):
        plot.semantic_map(model, coordinates=X)


def test_77_labels_look_different_and_fit_the_figure():
    X, y = topics(400, 77)
    display = plot.semantic_map(
        LeidenClassifier().fit(X, y + " with a rather long name of its own"), coordinates=X[:, :2]
    )
    looks = {
        (p.get_facecolor().tobytes(), p.get_paths()[0].vertices.tobytes())
        for p in display.artists_["points"].values()
    }
    assert len(looks) == 77
    display.figure_.canvas.draw()
    corners = display.ax_.get_legend().get_window_extent().corners()
    assert all(display.figure_.bbox.contains(*corner) for corner in corners)


def test_awkward_texts_appear_as_typed(awkward):
    texts = written(plot.explanation(awkward, AWKWARD[1])) | written(plot.semantic_map(awkward))
    assert set(AWKWARD) <= set(texts)
    assert not any(texts[text].get_parse_math() for text in AWKWARD)


def test_explanation_ranks_the_neighbours():
    X, y = topics(60)
    clf = LeidenClassifier().fit(X[1:], y[1:])
    display, table = plot.explanation(clf, X[0], coordinates=X[1:, :2]), clf.explain(X[:1])
    np.testing.assert_allclose(
        [bar.get_width() for bar in display.artists_["bars"]], table["similarity"]
    )
    np.testing.assert_allclose(display.artists_["neighbors"].get_offsets(), X[1:][table["id"], :2])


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


@pytest.mark.skipif(not CHROMIUM and "CI" not in os.environ, reason="needs Chromium")
def test_the_interactive_map_works_offline(awkward, tmp_path):
    corners = pd.DataFrame([[0, 0], [0, 1], [1, 0], [1, 1]])
    file = plot.interactive_map(awkward, tmp_path / "map.html", coordinates=corners)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=CHROMIUM,
            args=["--disable-background-networking", "--enable-unsafe-swiftshader"],
        )
        page, requests, errors = browser.new_page(offline=True), [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(file.as_uri())
        expect(page.locator(".legendtext")).to_have_count(4)
        for text, point in zip(AWKWARD, corners.to_numpy().tolist(), strict=True):
            page.mouse.move(
                *page.evaluate(
                    """([x, y]) => {
                        const {xaxis, yaxis} = map._fullLayout, box = map.getBoundingClientRect();
                        return [box.x + xaxis._offset + xaxis.l2p(x),
                                box.y + yaxis._offset + yaxis.l2p(y)];
                    }""",
                    point,
                ),
                steps=3,
            )
            expect(page.locator(".hovertext .line").first).to_have_text(text)
            page.fill("#search", text.upper())
            expect(page.locator("#count")).to_have_text("1 found")
            assert page.evaluate("map.data.flatMap(trace => trace.selectedpoints).length") == 1
        page.fill("#search", "nothing like this")
        expect(page.locator("#count")).to_have_text("0 found")
        assert (page.title(), page.locator("img").count(), errors) == ("Semantic map", 0, [])
        assert [url for url in requests if not url.startswith(("data:", "blob:"))] == [
            file.as_uri()
        ]
        browser.close()
