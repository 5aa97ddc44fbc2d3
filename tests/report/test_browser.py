"""The page in Chromium, which is taken from the PATH."""

import shutil

import pytest

from foldstack.report import render_report
from report.runs import AWKWARD, METRICS, figures, made_up_run

playwright = pytest.importorskip("playwright.sync_api")
CHROMIUM = next(
    filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
)
pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="Chromium is not installed")


@pytest.fixture(scope="module")
def browser():
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def show(browser, tmp_path):
    """Opens a run's report. The test fails if the page logs or requests anything."""
    page, file = browser.new_page(offline=True), tmp_path / "report.html"
    complaints, requests = [], []
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", lambda event: complaints.append(event))
    page.on("request", lambda request: requests.append(request.url))

    def opened(run):
        file.write_text(render_report(run), encoding="utf-8")
        page.goto(file.as_uri())
        page.wait_for_selector("#status", state="detached")
        return page

    yield opened
    page.close()
    assert complaints == []
    assert [url for url in requests if not url.startswith("data:")] == [file.as_uri()]


def figure(page, title):
    return page.locator("figure", has=page.get_by_role("heading", name=title, exact=True))


@pytest.mark.parametrize("task", METRICS)
def test_every_figure_is_drawn_offline(show, task):
    run = made_up_run(task)
    page = show(run)
    assert "0.80000\n95% interval: 0.78750 to 0.81250" in page.inner_text("#headline")
    sections = ["Models", "Folds", "Blend", "Predictions", "Features", "Search", "Drift", "Time"]
    assert page.locator("h2").all_inner_texts() == sections
    for title in figures(render_report(run)):
        assert figure(page, title).locator(".trace path, .hm image").count(), title


def test_names_stay_text_in_tables_plots_and_hover_labels(show):
    page = show(made_up_run("multiclass", models=AWKWARD, columns=AWKWARD, classes=AWKWARD))
    assert page.locator("body b, body i").count() == 0
    for section in ("#models", "#features"):
        assert set(AWKWARD) <= set(page.locator(f"{section} td").all_text_contents())
    assert set(AWKWARD) <= set(
        figure(page, "Validation").locator(".legendtext").all_text_contents()
    )
    for title in ("Importance", "Weights", "How alike the errors are", "Confusion matrix, holdout"):
        assert sorted(figure(page, title).locator(".ytick text").all_text_contents()) == sorted(
            AWKWARD
        )

    for title, label in (
        ("Weights", f"{AWKWARD[0]}: 0.143"),
        ("Confusion matrix, holdout", f"actual {AWKWARD[0]}, predicted {AWKWARD[0]}: "),
    ):
        figure(page, title).locator(".nsewdrag").hover(position={"x": 8, "y": 12}, force=True)
        playwright.expect(figure(page, title).locator(".hovertext")).to_contain_text(label)
