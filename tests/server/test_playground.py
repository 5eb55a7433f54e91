import shutil

import pytest

from tests.support.server import Refuse, Say

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect
CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="no Chromium on PATH")


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=30_000)
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def page(browser):
    with browser.new_page() as page:
        errors = []
        page.on("pageerror", lambda error: errors.append(error))
        yield page
    assert not errors


def ask(page, question="What is the capital of France?"):
    page.get_by_label("Question").fill(question)
    page.keyboard.press("Enter")
    expect(page.locator(".turn").first.locator("[aria-busy=false]")).to_have_count(2)
    return page.locator(".plain").first, page.locator(".calibrated").first


def test_replies_stand_side_by_side_with_hedges_marked_and_nothing_fetched_from_elsewhere(page, proxy, server):
    server.script = lambda call: "🗼 It is probably Paris." if call.system else "Paris."
    fetched = []
    page.on("request", lambda request: fetched.append(request.url))
    page.goto(proxy.url)
    plain, calibrated = ask(page)
    expect(plain.locator(".reply")).to_have_text("Paris.")
    expect(plain.locator("mark")).to_have_count(0)
    expect(calibrated.locator(".reply")).to_have_text("🗼 It is probably Paris.")
    expect(calibrated.locator("mark")).to_have_text("probably")
    left, right = plain.bounding_box(), calibrated.bounding_box()
    assert left["y"] == right["y"] and left["x"] + left["width"] < right["x"]
    assert all(url.startswith(proxy.url) for url in fetched)


def test_markup_stays_text_and_failures_are_shown(page, proxy, server):
    markup = "<script>window.ran=1</script><img src=x onerror=window.ran=1> maybe <b>Paris</b>"

    def script(call):
        if call.question == "refuse":
            raise Refuse(429, markup)
        return Say(markup, cut_after=2 if call.question == "cut" else None)

    server.script = script
    page.goto(proxy.url)
    expect(ask(page, markup)[1].locator(".reply")).to_have_text(markup)
    expect(ask(page, "refuse")[1].locator(".error")).to_have_text(markup)
    expect(ask(page, "cut")[1].locator(".error")).to_be_visible()
    expect(page.locator("#turns :is(script, img, b)")).to_have_count(0)
    assert page.evaluate("window.ran") is None


def test_a_key_unlocks_the_page_and_measured_mode_shows_confidence_and_rivals(page, start, server):
    server.script = lambda call: "Lyon." if call.n > 1 and call.number % 5 < 3 else "Paris."
    page.goto(start(measured=True, key="front-door").url)
    for key in ("wrong", "front-door"):
        page.get_by_label("This server needs its key").fill(key)
        page.keyboard.press("Enter")
        expect(page.get_by_role("alert")).to_be_visible(visible=key == "wrong")
    _, calibrated = ask(page)
    expect(calibrated.locator(".confidence .value")).to_have_text("40%")
    expect(calibrated.locator(".rivals")).to_contain_text("Lyon")
    expect(calibrated.locator("mark").first).to_be_visible()
