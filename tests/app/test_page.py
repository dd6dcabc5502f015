"""The page in Chromium, against a real service."""

import json
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from envtriage.triage.verdict import judge
from tests.app.replica import BROKEN, SAMPLES
from tests.support.browser import open_page

MARKUP = "<img src=x onerror=alert(1)><script>alert(2)</script><marquee>"
CUDNN_FAILS = "torch 2.5.1: RuntimeError: cuDNN error: CUDNN_STATUS_NOT_INITIALIZED"
expect.set_options(timeout=20_000)


def sample(name):
    return (SAMPLES / name).read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def tab():
    with open_page(permissions=["clipboard-read", "clipboard-write"]) as page:
        yield page


@pytest.fixture
def page(tab, shared):
    tab.unroute("**/api/check*")
    tab.goto(shared.url)
    return tab


def check(page, text=None):
    if text is not None:
        page.locator("#text").fill(text)
    page.locator("#text").press("Control+Enter")


def answer_with(page, handler):
    page.unroute("**/api/check*")
    page.route("**/api/check*", handler)


@contextmanager
def unanswered(page):
    held = []
    answer_with(page, lambda route: held.append(route))
    yield
    for route in held:
        route.abort()


def test_the_whole_visit_by_keyboard(page, shared):
    for key in ("Tab", "Tab", "ArrowRight", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.get_by_text("Copied")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()").split("\n") == [
        f"curl.exe -fsSL -o envtriage_collect_env.py {shared.url}/collect_env.py",
        "python envtriage_collect_env.py",
    ]
    page.keyboard.press("Tab")
    page.keyboard.insert_text(BROKEN)
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="Suspected cause")).to_be_focused()
    expect(page.locator(".cause").first).to_have_text("driver-too-old")
    rows = page.locator(".finding").first.locator(".row").all()
    assert any("Nvidia driver version" in row.inner_text() for row in rows)
    for row in rows:
        assert row.inner_text() == BROKEN.split("\n")[int(row.get_attribute("data-line")) - 1].strip()
    assert page.evaluate("localStorage.length + sessionStorage.length") == 0
    assert page.context.cookies() == []


def test_a_cause_is_shown_as_the_bot_has_it(page):
    text = sample("cudnn-old-cudnn-on-path.txt")
    check(page, text)
    verdict = judge(text)
    expect(page.locator(".summary")).to_have_text([one.summary.replace("`", "") for one in verdict.findings])
    expect(page.locator(".finding .command code").first).to_have_text("\n".join(verdict.suspected[0].fix.commands))
    loaded = "Loaded: 9.13.0 in /opt/vendor/nvidia/cudnn/lib, through LD_LIBRARY_PATH"
    expect(page.locator(".versions li").first).to_have_text(loaded)
    expect(page.locator("#read li").first).to_have_text(f"Environment: {verdict.diagnosis.overview.replace('`', '')}")


def test_each_other_verdict_is_explained(page):
    for text, heading, said in [
        (sample("torch-healthy.txt"), "No version confusion found", "If you have an error, paste it too."),
        (CUDNN_FAILS, "A report is needed", "Run the command in step 1"),
        (f"{CUDNN_FAILS}\n\n{sample('collector/no-framework.md')}", "the check was incomplete", "Python has no torch"),
        (sample("collector/healthy.md")[:900], "the check was incomplete", "it is cut short"),
        (sample("collector/old-cudnn-on-path.md").rpartition("End of the")[0], "Suspected cause", "it is cut short"),
        (f"Thank you for the library.\n\nI have a question on its licence.\n\n{BROKEN}", "No suspected", "not blamed"),
        ("CUDA driver version is insufficient for CUDA runtime version", "Suspected cause", "needs a full report"),
        ("It does not work.", "No report in this text", "Run the command in step 1"),
    ]:
        check(page, text)
        expect(page.locator("#verdict:visible")).to_contain_text(heading)
        assert said in page.locator("#result").inner_text()


def test_the_chosen_platform_reaches_the_diagnosis(page):
    page.get_by_text("Windows", exact=True).click()
    with page.expect_response("**/api/check*") as exchange:
        check(page, CUDNN_FAILS)
    assert "```powershell" in exchange.value.json()["comment"]


def test_markup_stays_text_and_secrets_are_masked(page):
    token = "hf_" + "aB3" * 12
    beside = f"{MARKUP} HF_TOKEN={token}"
    lines = [f"{line} {beside}\n{beside}" if line.startswith("Nvidia driver") else line for line in BROKEN.split("\n")]
    check(page, "\n".join(["CUDA driver version is insufficient for CUDA runtime version", *lines]))
    expect(page.locator("mark", has_text=f"{MARKUP} HF_TOKEN=***").first).to_be_visible()
    assert page.locator("#result :is(img, script, marquee)").count() == 0
    assert token not in page.locator("#result").inner_html()


def answer(**changes):
    whole = judge(BROKEN).to_json("-")
    return lambda route: route.fulfill(json=whole | changes)


def finding(**changes):
    return judge(BROKEN).suspected[0].to_json() | changes


def test_markup_in_any_part_of_an_answer_stays_text(page):
    sentence = f"`{MARKUP}` {MARKUP}"
    versions = [{"label": MARKUP, "version": MARKUP, "where": sentence}]
    fix = {"text": sentence, "commands": [MARKUP]}
    one = finding(cause=MARKUP, summary=sentence, reason=sentence, versions=versions, fix=fix)
    focus = {"kind": "error", "line": 1, "text": MARKUP}
    answer_with(page, answer(findings=[one], focus=focus, overview=sentence, caveats=[sentence], harmless=[sentence]))
    check(page, "text")
    expect(page.locator(".summary")).to_have_text(f"{MARKUP} {MARKUP}")
    assert page.locator("#result").inner_text().count(MARKUP) == 19
    assert page.locator("#result :is(img, script, marquee)").count() == 0


def test_two_facts_on_one_line_are_both_shown(page):
    evidence = [{"line": 1, "text": text} for text in ("a==1", "b==2", "a==1")]
    answer_with(page, answer(findings=[finding(evidence=evidence), finding(evidence=[])]))
    check(page, "a==1, b==2")
    expect(page.locator("mark")).to_have_text("a==1\nb==2")
    expect(page.get_by_role("heading", name="Evidence")).to_have_count(1)


def pick(page, name, content):
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Add a file").click()
    chooser.value.set_files({"name": name, "mimeType": "application/octet-stream", "buffer": content})


def test_a_saved_report_is_picked_or_dropped_below_the_error(page):
    field = page.locator("#text")
    for encoding in ("utf-8", "utf-8-sig", "utf-16"):
        field.fill(CUDNN_FAILS)
        pick(page, "report.txt", f"Grüße\n{BROKEN}".replace("\n", "\r\n").encode(encoding))
        expect(field).to_have_value(f"{CUDNN_FAILS}\n\nGrüße\n{BROKEN}")
    field.clear()
    holding = "text => { const data = new DataTransfer(); data.items.add(new File([text], 'a.md')); return data; }"
    field.dispatch_event("drop", {"dataTransfer": page.evaluate_handle(holding, BROKEN)})
    expect(page.locator("#status")).to_have_text("Added a.md.")
    check(page)
    expect(page.locator(".cause").first).to_have_text("driver-too-old")


def test_what_cannot_be_sent_is_named_and_the_text_kept(page):
    check(page, " \n")
    expect(page.locator("#status")).to_have_text("Paste a report or an error first.")
    for content, said in [(b"\x89PNG\r\n\x1a\n\0\0", "is no text file"), (b"", "is empty"), (b"x" * 2**21, "1 MiB")]:
        pick(page, f"{MARKUP}.txt", content)
        expect(page.locator("#status")).to_contain_text(said)
    expect(page.locator("#status")).to_contain_text(MARKUP)
    expect(page.locator("#text")).to_have_value(" \n")
    # Hidden, since the browser is slow to lay out so much text.
    page.evaluate("text.hidden = true; text.value = 'é'.repeat(530000); form.requestSubmit()")
    expect(page.locator("#status")).to_contain_text("The text is over the limit of 1 MiB")


def test_a_refusal_is_told_for_what_it_is(page):
    ours = json.dumps({"schema": 1, "error": "The service is busy."})
    for status, body, said in [
        (413, "<h1>Request Entity Too Large</h1>", "too large for this server"),
        (503, "<h1>Service Unavailable</h1>", "unavailable at the moment (HTTP 503)"),
        (502, '{"error": {"code": 502}}', "unavailable at the moment (HTTP 502)"),
        (429, "", "Too many requests"),
        (200, "<h1>Sign in</h1>", "unexpected answer (HTTP 200)"),
        (503, ours, "The service is busy."),
    ]:
        answer_with(page, lambda route, _, status=status, body=body: route.fulfill(status=status, body=body))
        check(page, "text")
        expect(page.locator("#status")).to_contain_text(said)
    answer_with(page, lambda route: route.abort())
    check(page)
    expect(page.locator("#status")).to_contain_text("could not be reached")
    expect(page.locator("#result")).to_be_hidden()
    expect(page.locator("#text")).to_have_value("text")


def test_a_verdict_goes_when_the_text_or_the_platform_changes(page):
    for change in (lambda: page.locator("#text").press("x"), page.get_by_text("macOS", exact=True).click):
        check(page, BROKEN)
        expect(page.locator("#result")).to_be_visible()
        change()
        expect(page.locator("#result")).to_be_hidden()
    with unanswered(page):
        with page.expect_request("**/api/check*"):
            check(page)
        with page.expect_event("requestfailed"):
            page.locator("#text").press("x")
        expect(page.locator("#status")).to_be_empty()


def test_the_text_and_the_platform_outlast_a_link(page):
    page.get_by_text("Windows", exact=True).click()
    pick(page, "report.txt", BROKEN.encode())
    expect(page.locator("#text")).to_have_value(BROKEN)
    page.get_by_role("link", name="script").click()
    page.wait_for_url("**/collect_env.py")
    page.go_back()
    expect(page.locator("#text")).to_have_value(BROKEN)
    expect(page.locator("#collector")).to_contain_text("curl.exe")


def test_on_a_narrow_phone_in_the_dark_with_a_request_that_hangs(shared):
    with open_page(viewport={"width": 320, "height": 640}, is_mobile=True, color_scheme="dark") as page:
        page.clock.install()
        page.goto(shared.url)
        check(page, sample("cudnn-old-cudnn-on-path.txt"))
        expect(page.locator("mark").first).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") == 320
        channels = page.evaluate("getComputedStyle(document.body).backgroundColor.match(/\\d+/g).map(Number)")
        assert max(channels) < 64
        with unanswered(page):
            check(page)
            expect(page.locator("#status")).to_have_text("Checking…")
            page.clock.fast_forward(20_000)
            expect(page.locator("#status")).to_contain_text("did not answer within 20 seconds")
