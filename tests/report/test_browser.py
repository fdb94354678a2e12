"""The page in Chromium."""

import shutil

import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright

from semgraph.report import write_report

AWKWARD = [
    "<script>document.title='run'</script>",
    "$5 and $10",
    '"><img src=missing.png>',
    "{{ 7 * 7 }} 什么是基因 שלום",
]
CHROMIUM = next(
    filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
)
#: The width of an A4 sheet between the page's margins, in CSS pixels.
PAPER = 680


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=CHROMIUM, args=["--disable-background-networking"]
        )


@pytest.fixture(scope="module")
def file(simulate, tmp_path_factory):
    attempts = simulate(200, 48)
    attempts["score"] = attempts.score.mask(attempts.activity == "q1", 1 - attempts.score)
    attempts["name"] = attempts.student.map({f"s{n}": text for n, text in enumerate(AWKWARD)})
    skills = [*AWKWARD, *(f"A skill with the long name {'x' * n}" for n in range(20, 32))]
    texts = ["Is &lt;script&gt; a tag?", "Add $5 and $10.", "<p>Hi</p><script>alert(1)</script>"]
    bank = pd.DataFrame({"text": texts * 16, "label": skills * 3}, attempts.activity.unique())
    path = tmp_path_factory.mktemp("report") / "report.html"
    return write_report(attempts, path, questions=bank, title="</title>" + AWKWARD[0])


def test_text_stays_text_and_nothing_is_fetched(browser, file):
    page, requests, complaints = browser.new_page(offline=True), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", lambda error: complaints.append(error))
    page.goto(file.as_uri())
    assert page.title() == "</title>" + AWKWARD[0]
    for text in AWKWARD:
        expect(page.locator(".behind").get_by_text(text, exact=True).first).to_be_visible()
        assert text in page.locator(".skills bdi").all_text_contents()
    expect(page.locator(".urgent .wording")).to_have_text("Add $5 and $10.")
    expect(page.locator(".questions .wording").first).to_have_text("Is <script> a tag?")
    assert page.locator("script, img, link, iframe").count() == 0
    expect(page.locator("nav")).to_have_css("display", "grid")  # the policy admits the style sheet
    assert (requests, complaints) == ([file.as_uri()], [])


def test_the_policy_would_stop_a_script(browser, file, tmp_path):
    edited = tmp_path / "edited.html"
    edited.write_bytes(file.read_bytes().replace(b"<main>", f"<main>{AWKWARD[0]}".encode()))
    page = browser.new_page(offline=True)
    page.goto(edited.as_uri())
    assert page.locator("script").count() == 1
    assert page.title() != "run"


def test_long_lists_unfold_and_the_findings_print_in_full(browser, file):
    page = browser.new_page(offline=True)
    page.goto(file.as_uri())
    last_student, last_behind = (page.locator(f"{t} tr").last for t in (".students", ".behind"))
    expect(last_student).to_be_hidden()
    expect(last_behind).to_be_hidden()
    page.locator("#all-students summary").click()
    expect(last_student).to_be_visible()
    page.emulate_media(media="print")
    assert last_behind.evaluate("row => row.checkVisibility()")
    assert page.pdf().startswith(b"%PDF")


@pytest.mark.parametrize(("media", "width"), [("print", PAPER), ("screen", 390), ("screen", 1000)])
def test_nothing_runs_off_the_page(browser, file, media, width):
    page = browser.new_page(offline=True, viewport={"width": width, "height": 800})
    page.emulate_media(media=media)
    page.goto(file.as_uri())
    assert page.evaluate("document.documentElement.scrollWidth") <= width


@pytest.mark.parametrize("width", [390, 1280])
def test_every_figure_is_in_view_and_every_link_leads_somewhere(browser, file, width):
    page = browser.new_page(offline=True, viewport={"width": width, "height": 800})
    page.goto(file.as_uri())
    boxes = "cells => cells.map(cell => cell.getBoundingClientRect())"
    assert max(b["right"] for b in page.locator("table:not(.grid) td").evaluate_all(boxes)) <= width
    assert min(b["width"] for b in page.locator("tbody th:visible").evaluate_all(boxes)) >= 100
    assert max(b["height"] for b in page.locator(".behind .range").evaluate_all(boxes)) < 120
    for link in page.locator(".contents a").all():
        expect(page.locator(link.get_attribute("href"))).to_have_count(1)
    page.locator("#all-students summary").click()
    page.locator(".students tr").nth(150).scroll_into_view_if_needed()
    expect(page.locator(".students thead th").last).to_be_in_viewport()


def test_the_dark_theme_is_for_screens(browser, file):
    page = browser.new_page(offline=True, color_scheme="dark")
    page.goto(file.as_uri())
    expect(page.locator("body")).not_to_have_css("background-color", "rgb(255, 255, 255)")
    page.emulate_media(media="print")
    expect(page.locator("body")).to_have_css("background-color", "rgb(255, 255, 255)")
