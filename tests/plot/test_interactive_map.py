import os
import shutil

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright
from toys import topics

from semgraph import LeidenClassifier, plot

CHROMIUM = next(
    filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
)
pytestmark = pytest.mark.skipif(not CHROMIUM and "CI" not in os.environ, reason="needs Chromium")
expect.set_options(timeout=60_000)

AWKWARD = [
    "</script><img src=x onerror=document.title='run'>",
    "<!--<script>document.title='run'</script>",
    "$5 and $10, $$x^2$$ and ${content}",
    "什么是基因",
    r"_\frac{$a^} %{x} <b>",
]
#: Where each drawn point is in the window.
PLACES = """() => {
    const {xaxis, yaxis} = map._fullLayout, box = map.getBoundingClientRect();
    return map.data.flatMap(trace => trace.x.map((x, i) => [
        box.x + xaxis._offset + xaxis.l2p(x), box.y + yaxis._offset + yaxis.l2p(trace.y[i])
    ]));
}"""
MARKED = "map.data.flatMap(trace => trace.selectedpoints.map(i => trace.hovertext[i]))"


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        options = ["--disable-background-networking", "--enable-unsafe-swiftshader"]
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=options)


@pytest.fixture
def open_map(browser, tmp_path):
    """Opens a map, and afterwards checks that it fetched nothing and ran no script in a text."""
    page, requests, errors = browser.new_page(offline=True), [], []
    page.set_default_timeout(120_000)
    page.on("request", lambda request: requests.append(request.url))
    page.on("pageerror", lambda error: errors.append(error))
    page.on("console", lambda line: line.type == "error" and errors.append(line.text))
    file = tmp_path / "map.html"

    def open_(model, **options):
        page.goto(plot.interactive_map(model, file, **options).as_uri())
        page.wait_for_selector(".annotation")
        return page

    yield open_
    assert (page.title(), page.locator("img").count(), errors) == ("Semantic map", 0, [])
    assert [url for url in requests if not url.startswith(("data:", "blob:"))] == [file.as_uri()]
    page.close()


def test_awkward_labels_and_questions_stay_text(open_map):
    clf = LeidenClassifier().fit(AWKWARD, AWKWARD, ids=AWKWARD)
    page = open_map(clf, coordinates=[[0, 0], [0, 2], [2, 0], [2, 2], [1, 1]])
    entries = ["".join(entry.split()) for entry in page.locator(".legendtext").all_text_contents()]
    assert sorted(entries) == sorted("".join(text.split()) for text in AWKWARD)
    for entry, place in zip(entries, page.evaluate(PLACES), strict=True):
        text = next(text for text in AWKWARD if "".join(text.split()) == entry)
        page.mouse.move(*place, steps=3)
        for line in range(2):  # the question, and its label
            expect(page.locator(".hovertext .line").nth(line)).to_have_text(text)
        page.fill("#search", text.upper())
        expect(page.locator("#count")).to_have_text("1 found")
        assert len(page.evaluate(MARKED)) == 1
    page.fill("#search", "nothing like this")
    expect(page.locator("#count")).to_have_text("0 found")


def test_the_menu_marks_suspects_duplicates_and_unlabelled_rows(open_map):
    X, y = topics(200, noise=0.2)
    X[11], y[11] = X[10], y[10]
    y[0], y[20:25] = next(label for label in y if label != y[0]), None
    clf = LeidenClassifier().fit(X, y, ids=np.arange(1000, 1200))
    page = open_map(clf, coordinates=X[:, :2])
    for choice, ids, planted, note in [
        ("Suspect labels", clf.suspect_labels()["id"], {1000}, "Suggested: topic"),
        ("Near-duplicates", clf.near_duplicates()["id"], {1010, 1011}, "duplicate group"),
        ("Unlabelled rows", range(1020, 1025), {1020}, ""),
    ]:
        page.select_option("#show", label=f"{choice} ({len(ids)})")
        expect(page.locator("#count")).to_have_text(f"{len(ids)} found")
        hovers = page.evaluate(MARKED)
        assert {int(hover.split("id ")[1][:4]) for hover in hovers} == set(ids) >= planted
        assert all(note in hover for hover in hovers)
    page.fill("#search", "id 1022")
    expect(page.locator("#count")).to_have_text("1 found")


def test_names_leave_small_clusters_in_sight_at_any_zoom(open_map, lessons):
    clf = LeidenClassifier(path_separator=" > ").fit(lessons.X, lessons.labels)
    page = open_map(clf, n_names=12, checks=False, coordinates=lessons.points)
    assert page.locator("option").all_text_contents() == ["All rows", "Unlabelled rows (0)"]
    assert page.locator(".legendtext").all_text_contents() == list(map(str, range(1, 11)))

    def clear_names():
        x, y = np.transpose(page.evaluate(PLACES))
        boxes = page.locator(".annotation .bg").evaluate_all(
            "boxes => boxes.map(box => box.getBoundingClientRect().toJSON())"
        )
        for box in boxes:
            is_under = (
                (x > box["left"]) & (x < box["right"]) & (y > box["top"]) & (y < box["bottom"])
            )
            assert not is_under.any()
        return set(page.locator(".annotation-text").all_text_contents())

    before = clear_names()
    assert len(before) == 12
    page.evaluate("Plotly.relayout(map, {'xaxis.range': [0, 50000]})")
    page.wait_for_function("() => map.layout.annotations.every(name => name.x <= 50000)")
    assert clear_names() - before
