import os
import shutil
from contextlib import ExitStack, contextmanager

import numpy as np
import pandas as pd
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
#: Where each row is in the window, by its id.
PLACE_OF_ID = """() => {
    const {xaxis, yaxis} = map._fullLayout, box = map.getBoundingClientRect();
    const {id, x, y} = JSON.parse(content.textContent).rows;
    return Object.fromEntries(id.map((name, i) => [name, [
        box.x + xaxis._offset + xaxis.l2p(x[i]), box.y + yaxis._offset + yaxis.l2p(y[i])
    ]]));
}"""
N_MARKED = "n => map.data.flatMap(trace => trace.selectedpoints ?? []).length === n"

LAWS, CONTINUITY = "Calculus > 2 > 2.3 The Limit Laws", "Calculus > 2 > 2.4 Continuity"
PASSAGE = "A farmer sows wheat in a field beside the river. " * 40 + "Who reaps the harvest?"
PLANET = "Which planet is nearest to the Sun?"
#: By id, a text, its options and its label.
QUESTIONS = {
    "copy-a": (PLANET, ("Mercury", "<b>Venus</b>"), "Science"),
    "copy-b": (PLANET, ("Mercury", "<b>Venus</b>"), "Science"),
    "copy-c": (PLANET.replace("nearest", "closest"), ("Mercury", "Venus"), "Science"),
    "passage": (PASSAGE, (), None),
    "address": ("Open https://example.org/" + "segment" * 30, (), "Science"),
    "newton": ("State Newton\N{RIGHT SINGLE QUOTATION MARK}s third rule.", (), "Science"),
    "french": ("Où l'élève boit-il de l'eau ?", (), "Languages"),
    "german": ("Wie groß ist die Straße in Łódź?", (), "Languages"),
    "chinese": ("请问什么是DNA基因序列", (), "Languages"),
    "thai": ("เซลล์พืชมีอะไรบ้าง", (), "Languages"),
    "arabic": ("مَا هِيَ الخَلِيَّة", (), "Languages"),
    "hindi": ("कुल कितने हैं", (), "Languages"),
    "heart": ("How does the heart pump?", ("By contracting", "By osmosis"), "Science"),
    "art": ("Who founded abstract art?", (), "Languages"),
    "twelve": ("Name a flaw.", (), "Calculus > 12 > 12.3 The Limit Laws"),
    "later": ("Name a proof.", (), "Calculus > 2 > 2.31 The Limit Laws"),
} | {
    str(n): (f"Evaluate the limit of x^{n} + {n}x at {n}.", (), CONTINUITY if n % 4 == 0 else LAWS)
    for n in range(100, 133)
}
LESSON = [name for name, (*_, label) in QUESTIONS.items() if label == LAWS]


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        options = ["--disable-background-networking", "--enable-unsafe-swiftshader"]
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=options)


@contextmanager
def watched_page(browser, file, **device):
    """Opens a map, and afterwards checks that it fetched nothing and ran no script in a text."""
    page, requests, errors = browser.new_page(offline=True, **device), [], []
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.set_default_timeout(120_000)
    page.on("request", lambda request: requests.append(request.url))
    page.on("pageerror", lambda error: errors.append(error))
    page.on("console", lambda line: line.type == "error" and errors.append(line.text))
    page.goto(file.as_uri())
    page.wait_for_selector(".annotation")
    yield page
    assert (page.title(), page.locator("img").count(), errors) == ("Semantic map", 0, [])
    assert {url for url in requests if not url.startswith(("data:", "blob:"))} == {file.as_uri()}
    page.close()


@pytest.fixture
def open_map(browser, tmp_path):
    with ExitStack() as stack:

        def open_(model, **options):
            file = plot.interactive_map(model, tmp_path / "map.html", **options)
            return stack.enter_context(watched_page(browser, file))

        yield open_


@pytest.fixture(scope="module")
def bank_file(tmp_path_factory):
    """The map of `QUESTIONS`, on a grid. The two exact copies share a point."""
    bank = pd.DataFrame(QUESTIONS.values(), list(QUESTIONS), ["text", "options", "label"])
    clf = LeidenClassifier(path_separator=" > ")
    clf.fit(bank[["text", "options"]], bank["label"], ids=bank.index)
    points = np.column_stack(np.divmod(np.arange(len(bank)), 7))
    points[1] = points[0]
    file = tmp_path_factory.mktemp("bank") / "map.html"
    return plot.interactive_map(clf, file, coordinates=points)


@pytest.fixture(scope="module")
def shared_page(browser, bank_file):
    with watched_page(browser, bank_file) as page:
        yield page


@pytest.fixture
def page(shared_page):
    """One page serves many tests, since opening it takes longer than any of them."""
    shared_page.select_option("#show", "")
    shared_page.fill("#search", "")
    return shared_page


def listed(page):
    return page.locator("article code").all_text_contents()


def clipboard(page):
    return page.evaluate("navigator.clipboard.readText()")


def are_side_by_side(page):
    left, right = (page.locator("article").nth(place).bounding_box() for place in range(2))
    return left["y"] == right["y"] and left["x"] + left["width"] <= right["x"]


def test_awkward_labels_and_questions_stay_text(open_map):
    bank = pd.DataFrame({"text": AWKWARD, "options": [[text] for text in AWKWARD]})
    clf = LeidenClassifier().fit(bank, AWKWARD, ids=AWKWARD)
    page = open_map(clf, coordinates=[[0, 0], [0, 2], [2, 0], [2, 2], [1, 1]])
    entries = ["".join(entry.split()) for entry in page.locator(".legendtext").all_text_contents()]
    assert sorted(entries) == sorted("".join(text.split()) for text in AWKWARD)
    for text, place in page.evaluate(PLACE_OF_ID).items():
        page.mouse.move(*place)
        expect(page.locator("#tip :is(.text, .label)")).to_have_text([text] * 2)
        page.fill("#search", text.upper())
        expect(page.locator("#count")).to_have_text("1 found")
        expect(page.locator("article :is(.text, li, .label, code)")).to_have_text([text] * 4)
    page.fill("#search", "nothing like this")
    expect(page.locator("#count")).to_have_text("0 found")


def test_the_menu_marks_suspects_duplicates_and_unlabelled_rows(open_map):
    X, y = topics(200, noise=0.2)
    X[11], y[11] = X[10], y[10]
    y[0], y[20:25] = next(label for label in y if label != y[0]), None
    clf = LeidenClassifier().fit(X, y, ids=np.arange(1000, 1200))
    points = X[:, :2].copy()
    points[30] = points[0] + 0.003 * np.ptp(points, axis=0)
    page = open_map(clf, coordinates=points)
    for choice, ids, planted, note in [
        ("Suspect labels", clf.suspect_labels()["id"], {1000}, "Suggested: topic"),
        ("Near-duplicates", clf.near_duplicates()["id"], {1010, 1011}, "Near-duplicate: "),
        ("Unlabelled rows", range(1020, 1025), {1020}, "(no label)"),
    ]:
        page.select_option("#show", label=f"{choice} ({len(ids)})")
        expect(page.locator("#count")).to_have_text(f"{len(ids)} found")
        page.wait_for_function(N_MARKED, arg=len(ids))
        assert set(map(int, listed(page))) == set(ids) >= planted
        assert all(note in card for card in page.locator("article").all_text_contents())
    page.fill("#search", "id 1022")
    assert listed(page) == ["1022"]

    page.fill("#search", "")
    for choice, nearest in [("", "id 1030"), ("Suspect labels", "id 1000")]:
        page.select_option("#show", choice)
        page.mouse.move(0, 0)
        page.mouse.move(*page.evaluate(PLACE_OF_ID)["1030"])
        expect(page.locator("#tip .about").last).to_have_text(nearest)


def test_stacked_duplicates_are_listed_side_by_side_and_each_id_can_be_copied(page):
    place = page.evaluate(PLACE_OF_ID)["copy-b"]
    page.mouse.move(*place)
    expect(page.locator("#tip")).to_contain_text("Also here: id copy-b")
    page.mouse.click(*place)
    expect(page.locator("#count")).to_have_text("2 rows at this point, and 1 near-duplicate")
    assert listed(page) == ["copy-a", "copy-b", "copy-c"]
    assert are_side_by_side(page)
    assert page.locator("article li").all_text_contents() == ["Mercury", "Venus"] * 3
    assert page.locator("mark").all_text_contents() == ["closest"]
    page.get_by_label("Copy id copy-b").click()
    expect(page.locator("#notice")).to_have_text("Copied id copy-b")
    assert clipboard(page) == "copy-b"


def test_a_hit_leads_to_its_duplicates_and_back(page):
    page.fill("#search", "closest")
    page.get_by_text("Compare all 3").click()
    assert listed(page) == ["copy-a", "copy-b", "copy-c"]
    page.get_by_text("Back to the list").click()
    assert listed(page) == ["copy-c"]


def test_a_lesson_finds_its_own_rows_and_not_the_region_named_after_it(page):
    page.fill("#search", "2.4 continuity")
    regions = page.locator("article .about").all_text_contents()
    assert any(region.endswith("2.3 The Limit Laws") for region in regions)
    for query in ["2.3 The Limit Laws", "laws LIMIT 2.3"]:
        page.fill("#search", query)
        expect(page.locator("#count")).to_have_text("24 found")
        assert sorted(listed(page)) == LESSON
    page.wait_for_function(N_MARKED, arg=24)


@pytest.mark.parametrize(
    ("query", "ids"),
    [
        ("third newton's", ["newton"]),
        ("NEWTONS", ["newton"]),
        ("eau eleve ou", ["french"]),
        ("l\N{RIGHT SINGLE QUOTATION MARK}e\N{COMBINING ACUTE ACCENT}lève", ["french"]),
        ("lodz STRASSE", ["german"]),
        ("基因 什么", ["chinese"]),
        ("dna", ["chinese"]),
        ("พืช", ["thai"]),
        ("خلية", ["arabic"]),
        ("कुल", ["hindi"]),
        ("कल", []),
        ("art", ["art"]),
        ("*art", ["heart", "art"]),
        ("pump, heart?", ["heart"]),
        ('"heart pump"', ["heart"]),
        ('"pump heart"', []),
        ("osmosis", ["heart"]),
        ("harvest", ["passage"]),
        ("x^101", ["101"]),
        ("10", []),
        ("id 101", ["101"]),
        ("community", []),
        ("nan", []),
        ("(.*[", []),
    ],
)
def test_what_a_search_finds(page, query, ids):
    page.fill("#search", query)
    assert listed(page) == ids


def test_a_long_unlabelled_text_is_whole_in_the_list_and_keeps_its_end_on_hover(page):
    place = page.evaluate(PLACE_OF_ID)["passage"]
    page.mouse.move(*place)
    expect(page.locator("#tip .text")).to_contain_text("Who reaps the harvest?")
    assert len(page.inner_text("#tip .text")) < len(PASSAGE) / 4
    page.mouse.click(*place)
    expect(page.locator("article .text")).to_have_text(PASSAGE)
    expect(page.locator(".label")).to_have_text(["(no label)"] * 2)


def test_the_pages_hold_every_row_once_and_follow_the_legend(page):
    first = listed(page)
    page.click("#next")
    assert sorted(first + listed(page)) == sorted(QUESTIONS)
    expect(page.locator("#next")).to_be_disabled()
    # A page in another's frame may be refused the clipboard, and then copies the older way.
    page.evaluate("() => { navigator.clipboard.writeText = () => Promise.reject() }")
    page.click("#copy-all")
    expect(page.locator("#notice")).to_have_text("Copied 49 ids")
    assert clipboard(page).splitlines() == first + listed(page)
    page.evaluate("delete navigator.clipboard.writeText")
    page.locator(".traces", has_text="Calculus").locator(".legendtoggle").click()
    expect(page.locator("#count")).to_have_text("14 rows, and 35 hidden by the legend")
    page.evaluate("Plotly.restyle(map, {visible: true})")
    expect(page.locator("#count")).to_have_text("49 rows")


def test_the_keyboard_searches_reads_copies_and_moves_the_map(page):
    def press(*keys):
        for key in keys:
            page.keyboard.press(key)

    def view():
        return page.evaluate("map.layout.xaxis.range")

    whole, focused = view(), page.locator("article:focus code")
    first = listed(page)
    press("Enter", "ArrowRight")
    expect(page.locator("#page")).to_have_text("Page 2 of 2")
    press("ArrowLeft", "ArrowDown")
    expect(focused).to_have_text(first[1])
    press("/")
    page.keyboard.type("closest")
    press("Enter", "Shift+Tab", "Enter", "ArrowDown")  # "Compare all 3" comes before the card
    expect(focused).to_have_text("copy-b")
    ring = page.locator("#ring").bounding_box()
    middle = [ring["x"] + ring["width"] / 2, ring["y"] + ring["height"] / 2]
    assert middle == pytest.approx(page.evaluate(PLACE_OF_ID)["copy-b"], abs=1)
    press("Tab", "Enter")
    expect(page.locator("#notice")).to_have_text("Copied id copy-b")
    press("Tab", "Enter")
    assert np.ptp(view()) == pytest.approx(np.ptp(whole) / 5)
    press("Escape")
    expect(focused).to_have_text("copy-c")
    press("/", "Tab", "Tab", "0", "+", "ArrowRight")
    assert view() == pytest.approx(whole[0] + np.ptp(whole) * np.array([0.35, 0.85]))
    press("0")
    assert view() == whole


def test_back_applies_the_filter_that_it_shows(page):
    page.select_option("#show", "Near-duplicates")
    page.fill("#search", "nearest")
    page.goto("about:blank")
    page.go_back()
    expect(page.locator("#count")).to_have_text("2 found")
    assert [page.input_value("#search"), page.input_value("#show")] == [
        "nearest",
        "Near-duplicates",
    ]
    page.wait_for_function(N_MARKED, arg=2)


def test_a_phone_has_room_for_the_map_and_the_list(browser, bank_file):
    phone = {"viewport": {"width": 390, "height": 844}, "is_mobile": True, "has_touch": True}
    with watched_page(browser, bank_file, **phone) as page:
        assert "address" in listed(page)
        for part in ["html", "#entries"]:
            assert page.locator(part).evaluate("part => part.scrollWidth") <= 390
        assert page.locator(".nsewdrag").bounding_box()["width"] > 350
        x, y = page.evaluate(PLACE_OF_ID)["copy-a"]
        page.touchscreen.tap(x + 12, y - 12)
        expect(page.locator("#count")).to_contain_text("2 rows at this point")
        expect(page.locator("article .text").first).to_be_in_viewport(ratio=1)
        assert are_side_by_side(page)
        page.get_by_label("Copy id copy-b").tap()
        expect(page.locator("#notice")).to_have_text("Copied id copy-b")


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
