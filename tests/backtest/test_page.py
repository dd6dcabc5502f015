import json

import pytest
from playwright.sync_api import expect

from envtriage.triage.verdict import judge
from tests.backtest.past import composed, exported, rows_in, run
from tests.support.browser import open_page
from tests.support.github_state import WORKFLOW_BOT
from tests.support.issue_texts import HEALTHY, OLD_DRIVER, OLD_TORCHVISION

MARKUP = "</script><!--<script><img src=//example.com/x onerror=alert(1)>\"'&lt;{{7*7}}"


def backtest(folder, issues):
    """The page's address, and the rows of --json."""
    (folder / "issues.json").write_text(json.dumps(issues))
    result = run("backtest", "--from", folder / "issues.json", "--html", folder / "page.html", "--json")
    assert result.exit_code == 0, result.stderr
    return (folder / "page.html").as_uri(), rows_in(result)


@pytest.fixture(scope="module")
def history(tmp_path_factory):
    return backtest(tmp_path_factory.mktemp("page"), composed(200))


def test_the_comment_stands_beside_its_evidence(tmp_path):
    address, rows = backtest(tmp_path, [exported(7, OLD_DRIVER, url="https://example.com/acme/lib/issues/7")])
    with open_page() as page:
        page.goto(address)
        expect(page.locator(".comment")).to_contain_text("Suspected cause:")
        assert "Nvidia driver version: 535.183.01" in page.locator(".comment blockquote").inner_text().split("\n")
        driver = page.locator(".line.marked", has_text="Nvidia driver version: 535.183.01")
        assert OLD_DRIVER.splitlines()[int(driver.get_attribute("data-line")) - 1] == driver.text_content()
        comment = page.locator(".comment").bounding_box()
        assert driver.bounding_box()["x"] > comment["x"] + comment["width"]
        page.get_by_role("button", name="Markdown").click()
        assert page.locator(".comment").text_content() == rows[7]["comment"]
        expect(page.get_by_role("link", name="Open #7")).to_have_attribute("href", rows[7]["url"])
        # With no dates, there are totals alone.
        expect(page.locator("[data-chart=gpu] .legend")).to_have_text("Ampere(1)")
        expect(page.locator(".plot")).to_have_count(0)


def test_charts_and_filters(history):
    address, rows = history

    def expect_matches(condition):
        count = sum(map(bool, map(condition, rows.values())))
        assert count
        expect(page.locator("#count")).to_have_text(f"{count} of 200 issues")
        expect(page.locator(".issue")).to_have_count(min(count, 50))

    with open_page() as page:
        page.goto(address)
        for trait in ("gpu", "driver", "cuda", "framework"):
            titles = page.locator(f"[data-chart={trait}] .plot [class^=tone]").evaluate_all(
                "all => all.map(i => i.title)"
            )
            plotted = sum(int(title.rpartition(" ")[2]) for title in titles)
            assert plotted == sum(trait in row["machine"] for row in rows.values())
        hoppers = sum(row["machine"].get("gpu") == "Hopper" and "2026-05" in row["opened"] for row in rows.values())
        expect(page.get_by_title(f"2026-05, Hopper: {hoppers}")).to_be_visible()

        page.get_by_role("button", name="Show more").click()
        expect(page.locator(".issue")).to_have_count(100)
        page.locator("#causes").get_by_text("shadowed-library").click()
        expect_matches(lambda row: row["causes"][:1] == ["shadowed-library"])
        page.get_by_label("Lead cause").select_option("")
        page.get_by_role("button", name="Hopper").click()
        page.get_by_label("Search the issues").fill("HALF torch 2.9")
        expect_matches(lambda row: row["machine"].get("gpu") == "Hopper" and row["machine"]["framework"] == "torch 2.9")
        page.get_by_label("Search the issues").fill("")
        page.get_by_title("Remove this filter").click()
        page.get_by_label("Outcome").select_option("request")
        expect_matches(lambda row: row["labels"] == ["env: needs report"])
        expect(page.locator(".line.marked")).to_have_text("RuntimeError: No CUDA GPUs are available")


def test_a_phone_in_dark_mode(history):
    with open_page(viewport={"width": 360, "height": 700}, color_scheme="dark", is_mobile=True) as page:
        page.goto(history[0])
        expect(page.locator(".comment")).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        expect(page.locator("body")).to_have_css("background-color", "rgb(17, 21, 20)")


def test_a_reporters_text_stays_text(tmp_path):
    body = OLD_DRIVER.replace("535.183.01", f"535.183.01 {MARKUP}").replace("Could not collect", MARKUP)
    odd_gpu = HEALTHY.replace("GPU models and configuration: ", "GPU models and configuration: GPU 0: <img src=x>\n")
    issues = [exported(2, f"Failed to initialize NVML: Driver/library version mismatch {MARKUP}\n{body}", MARKUP)]
    address, _ = backtest(tmp_path, [*issues, exported(1, odd_gpu, "half \ud83d", url="javascript:alert(1)")])
    with open_page() as page:
        page.goto(address)
        expect(page.locator(".issue bdi").first).to_have_text(MARKUP)
        expect(page.locator(".comment")).to_contain_text("onerror=alert(1)")
        expect(page.locator(".excerpt").first).to_contain_text("onerror=alert(1)")
        page.locator(".issue summary").last.click()
        expect(page.locator(".sides")).to_have_count(2)
        expect(page.locator("img, a:not([href^='https://github.com/envtriage/'])")).to_have_count(0)
        expect(page.locator("script")).to_have_count(2)


def test_feedback(github, tmp_path):
    for body in (OLD_DRIVER, OLD_DRIVER, OLD_TORCHVISION):
        issue, verdict = github.repo().open(body), judge(body)
        comment = issue.comment(verdict.comment, by=WORKFLOW_BOT)
        for label in verdict.labels:
            issue.label(label, by=WORKFLOW_BOT)
    comment.reactions.append(("ann", "-1"))
    github.repo().issues[1].unlabel("env: mismatch")
    github.backtest("--html", tmp_path / "page.html")
    with open_page() as page:
        page.goto((tmp_path / "page.html").as_uri())
        expect(page.locator("#reception td")).to_have_text(["2", "1 (50%)", "0", "1", "0", "1 (100%)"])
        page.get_by_label("Outcome").select_option("disputed")
        page.locator("#reception").get_by_text("driver-too-old").click()
        expect(page.locator("#count")).to_have_text("1 of 3 issues")
        expect(page.locator(".issue")).to_contain_text("a person removed the label")


def test_no_issues(tmp_path):
    with open_page() as page:
        page.goto(backtest(tmp_path, [])[0])
        expect(page.locator("#count")).to_have_text("0 of 0 issues")
