"""The HTML report, in a real browser."""

import shutil
from dataclasses import replace

import pytest

from metaprompts.report import to_html, to_notebook_html
from tests.support.arms import compared, faithful, run

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect
ROWS = "#case-table tbody tr"


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if not path:
        pytest.skip("chromium is not installed")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=path)


@pytest.fixture
def show(browser, tmp_path):
    """Opens a page, and fails the test on a script error or on any request but for the file itself."""
    page, file, faults = browser.new_page(offline=True), tmp_path / "report.html", []
    page.on("pageerror", faults.append)
    page.on("console", lambda message: faults.append(message.text))
    page.on("request", lambda request: request.url.startswith((file.as_uri(), "data:")) or faults.append(request.url))

    def open_page(html):
        file.write_text(html, encoding="utf-8")
        page.goto(file.as_uri())
        return page

    yield open_page
    page.close()
    assert faults == []


def test_the_verdict_comes_first_and_the_rest_follows(show, analysis):
    page = show(to_html(analysis, by="topic", target_error=0.1))
    sections = [section.get_attribute("id") for section in page.locator("section").all()]
    assert " ".join(sections) == "verdict wording grid figures breakdown gold phrases search cases prompts"
    expect(page.locator("h1")).to_have_text("hedge is better")
    expect(page.locator("#verdict")).to_contain_text(analysis.comparisons[0].reason)
    expect(page.locator("#verdict")).to_contain_text("shared pool")
    expect(page.locator("#wording svg .constant")).to_have_count(2)
    expect(page.locator("#gold details[open]")).to_contain_text(
        "within 10% of questions, answer only at a confidence of 0.50"
    )
    expect(page.locator("#search")).to_contain_text("seed")
    page.set_viewport_size({"width": 390, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") == 390


def test_cases_can_be_sorted_searched_and_opened(show, analysis):
    page = show(to_html(analysis))
    first = page.locator(ROWS).first
    page.select_option("#arm", label="none")
    expect(first).to_contain_text("too sure")
    page.select_option("#sort", "input")
    page.click("#next")
    expect(first).to_contain_text("Question 20?")
    page.select_option("#arm", label="hedge")
    page.select_option("#show", "failed")
    expect(page.locator(ROWS)).to_contain_text(["The server answered 500."])
    page.select_option("#show", "all")
    page.fill("#query", "TOWN44")
    expect(page.locator("#position")).to_have_text("1–1 of 1")
    expect(first.locator("td .reply:not(.asked)")).to_have_text(["🙂 It is Town44.", "🙂 It is probably Town44."])
    expect(first.locator("mark")).to_have_text("probably")
    first.locator("summary").first.click()
    expect(first.locator("li")).to_have_text(["agrees 2 × Same", "contradicts 1 × Other"])


def test_a_reply_holding_a_script_stays_text(show, hostile):
    # Without the page's policy, so that the escaping alone is on trial.
    page = show(to_html(hostile, by="status").replace("Content-Security-Policy", "x"))
    page.locator(".samples summary").first.click()
    expect(page.locator(".samples li")).to_contain_text("</script><script>window.hit=1</script>")
    expect(page.locator(f"{ROWS} mark").first).to_have_text("<script>")
    assert page.evaluate("[window.hit, document.images.length, document.scripts.length]") == [None, 0, 2]


def test_many_cases_are_packed_and_drawn_a_page_at_a_time(show):
    html = to_html(compared(run("none", lambda n, c: replace(faithful(n, c), samples=("é" * 400,)), [0.5] * 3000)))
    assert len(html) < 500_000
    page = show(html)
    expect(page.locator("#position")).to_have_text("1–20 of 3,000")
    page.fill("#query", "2999?")
    page.click(".samples summary")
    expect(page.locator(".samples li")).to_contain_text("é" * 400)


def test_the_notebook_display_styles_nothing_around_it(show, analysis):
    page = show(f"<meta charset=utf-8><p id=host>Outside</p>{to_notebook_html(analysis)}")
    expect(page.locator(".badge")).to_have_text("better")
    expect(page.locator("#host")).to_have_css("margin-bottom", "16px")
    expect(page.locator("script")).to_have_count(0)
