"""Studies and model versions through the pages, on the real worker. All fruit are simulated."""

import pytest
from playwright.sync_api import expect

from brixel.simulate import write_scans
from tests.browser.accessibility import check_accessibility
from tests.browser.model_steps import (
    STUDY_MS,
    choose_method,
    go_to,
    open_study_form,
    promote,
    run_study,
    wait_for_study,
)
from tests.browser.steps import first_start, new_batch
from tests.web.calibrated import mistype, write_table

UPLOAD = """
import time
from apps.acquisitions.services import upload_file
from apps.catalog.models import Batch, Instrument
from apps.jobs.models import ACTIVE, Job
from tests.web.calibrated import finish_jobs
upload_file(Batch.objects.latest("pk"), Instrument.objects.get(), {path!r}, None)
while Job.objects.filter(state__in=ACTIVE).exists():
    finish_jobs()
    time.sleep(0.1)
"""


def add_batch(server, page, name, path):
    new_batch(page, name)
    server.python(UPLOAD.format(path=str(path)))


def expect_plots(page, count):
    expect(page.locator(".plot[data-drawn]")).to_have_count(count, timeout=60_000)


@pytest.fixture
def mistyped_batch(server, page, tmp_path):
    first_start(page, server.first_start_link, "Point spectrometer")
    add_batch(server, page, "Week 1", write_table(tmp_path / "1.csv", 60, edit=mistype))


def test_a_study_an_exclusion_promotion_and_roll_back(
    server, page, mistyped_batch, screenshot, tmp_path
):
    with_typo = run_study(page)
    expect_plots(page, 6)
    screenshot(page, "study")
    check_accessibility(page)
    page.get_by_role("checkbox", name="S-003").check()
    page.get_by_label("Reason").fill("The sheet says 8.2")
    page.get_by_role("button", name="Run a new study without them").click()
    expect(page.get_by_role("heading", name="Study 2: Brix")).to_be_visible()
    assert wait_for_study(page) < with_typo / 2
    expect(page.get_by_text("Left out S-003 (Week 1): The sheet says 8.2")).to_be_visible()
    promote(page)

    page.get_by_role("link", name="Study 2", exact=True).click()
    page.get_by_role("button", name="Make candidate").click()
    expect(page.get_by_text("was picked by hand")).to_be_visible(timeout=STUDY_MS)
    add_batch(server, page, "Week 2", write_table(tmp_path / "2.csv", 30, seed=1))
    go_to(page, "Models")
    screenshot(page, "models")
    page.get_by_role("link", name="Strawberry Brix v3").click()
    page.get_by_role("link", name="Compare").click()
    screenshot(page, "model-compare")
    page.get_by_role("button", name="Compare").click()
    expect(page.locator("[data-verdict]")).to_be_visible(timeout=STUDY_MS)
    expect(page.locator("[data-verdict]")).to_contain_text("30 fruit")
    expect_plots(page, 1)
    screenshot(page, "model-comparison")

    promote(page, "Strawberry Brix v3", predict_earlier=False)
    page.get_by_role("link", name="Roll back").click()
    page.get_by_label("Reason").fill("It reads high")
    screenshot(page, "model-roll-back")
    page.get_by_role("button", name="Roll back to v2").click()
    expect(page.get_by_text("Strawberry Brix v2 is in production again")).to_be_visible()
    expect(page.get_by_role("link", name="Week 2")).to_be_visible()
    screenshot(page, "model-card")
    go_to(page, "Models")
    page.get_by_role("link", name="History").click()
    expect(page.locator("[data-live] tbody tr")).to_have_count(3)
    screenshot(page, "model-history")


def test_a_grid_shows_its_size_and_can_be_cancelled(page, mistyped_batch, screenshot):
    open_study_form(page)
    size = page.locator(".start [role=status]")
    expect(size).to_contain_text("Automatic")
    screenshot(page, "study-new")
    choose_method(page, "A free grid")
    for step in "SNV", "MSC", "GA", "CARS", "BOSS":
        page.get_by_role("checkbox", name=step, exact=True).check()
    expect(size).to_contain_text("6 candidates")
    page.get_by_label("More pretreatments").fill("snv+d9")
    expect(size).to_contain_text("'d9' is not a step")
    page.get_by_label("More pretreatments").fill("snv+d1")
    page.get_by_label("Split", exact=True).select_option("monte-carlo")
    expect(size).to_contain_text("9 candidates, at most 5,454 fits")
    screenshot(page, "study-grid")
    check_accessibility(page)
    page.get_by_role("button", name="Start study").click()
    expect(page.get_by_text("Validating")).to_be_visible(timeout=STUDY_MS)
    screenshot(page, "study-running")
    page.get_by_role("button", name="Cancel").click()
    expect(page.locator("[data-job=cancelled]")).to_be_visible()

    run_study(page, "PLS")
    expect(page.get_by_role("link", name="Model card, v1")).to_be_visible()
    go_to(page, "Studies")
    expect(page.get_by_role("row", name="Study 1")).to_contain_text("Cancelled")
    screenshot(page, "studies")
    check_accessibility(page)


def test_an_imaging_study(server, page, screenshot, tmp_path):
    first_start(page, server.first_start_link)
    write_scans(tmp_path / "scans", 24)
    add_batch(server, page, "Week 1", tmp_path / "scans")
    assert run_study(page) < 1
    expect(page.locator("#paper-table tbody tr")).to_have_count(32)
    expect(page.locator(".maps img")).to_have_count(32)
    expect(page.locator(".maps .chosen")).to_have_count(1)
    expect_plots(page, 7)
    assert page.locator(".maps img").evaluate_all("all => all.every((i) => i.naturalWidth > 0)")
    screenshot(page, "study-imaging")
    check_accessibility(page)
    promote(page, predict_earlier=False)
    expect(page.get_by_text("Usual reliability")).to_be_visible()
