"""From an alert to a repaired model and back, as QA and admin. All fruit are simulated."""

import csv

from playwright.sync_api import expect

from brixel.formats.csv_writer import write_csv
from brixel.simulate import write_point_spectra
from tests.browser.accessibility import check_accessibility
from tests.browser.model_steps import STUDY_MS, go_to, promote, run_study
from tests.browser.steps import first_start, invite
from tests.browser.upload_steps import JOB_MS, add, choose, upload_batch
from tests.web.drifting import NEW_SEASON, write_unread
from tests.web.predicting import RIG, write_calibration_table

DESKTOP, TABLET = ({"width": width, "height": 860} for width in (1360, 820))


def click(page, name, role="link"):
    page.get_by_role(role, name=name, exact=True).click()


def test_the_loop(server, new_page, screenshot, tmp_path):
    def look(page, name, plots=0):
        expect(page.locator(".plot[data-drawn]")).to_have_count(plots, timeout=JOB_MS)
        check_accessibility(page)
        screenshot(page, name)
        page.set_viewport_size(TABLET)
        page.wait_for_function(
            "() => [...document.querySelectorAll('.plot .main-svg')]"
            ".every(svg => Math.abs(svg.clientWidth - svg.closest('.plot').clientWidth) < 2)"
        )
        assert page.evaluate("document.documentElement.scrollWidth") <= TABLET["width"]
        screenshot(page, f"{name}-tablet")
        page.set_viewport_size(DESKTOP)

    admin, qa = new_page(), new_page()
    first_start(admin, server.first_start_link, "Point spectrometer")
    invite(admin, qa, "QA")
    write_calibration_table(tmp_path / "first.csv")
    upload_batch(admin, tmp_path / "first.csv", "Last season")
    run_study(admin)
    promote(admin, predict_earlier=False)

    brix = write_unread(tmp_path / "week-1.csv")
    upload_batch(qa, tmp_path / "week-1.csv", "Week 1 <b>")
    expect(qa.locator("#drift")).to_contain_text("The model has drifted", timeout=JOB_MS)
    check_accessibility(qa)
    go_to(qa, "Drift")
    expect(qa.get_by_text("1 alert awaits QA")).to_be_visible()
    look(qa, "drift-timeline", 1)
    qa.get_by_role("link", name="Week 1 <b>").first.click()
    qa.get_by_label("Note").fill("New season. Measuring 20 fruit.")
    click(qa, "Acknowledge", "button")
    expect(qa.get_by_role("heading", name="Acknowledged by")).to_be_visible()

    click(qa, "Start a transfer", "button")
    cells = qa.locator("[data-grid] tbody input[inputmode]")
    expect(cells).to_have_count(20, timeout=JOB_MS)
    transfer_url = qa.url
    with qa.expect_download() as download:
        click(qa, "CSV")
    with download.value.path().open(encoding="utf-8-sig") as file:
        header, *rows = csv.reader(file)
    cells.first.focus()
    for name, *_ in rows[:3]:
        qa.keyboard.type(f"{brix[name]}\n")
    click(qa, "Save readings", "button")
    expect(qa.get_by_text("3 fruit have readings")).to_be_visible()
    write_csv(tmp_path / "sheet.csv", header, [[*row[:-1], brix[row[0]]] for row in rows])
    click(qa, "Upload a filled sheet")
    choose(qa, tmp_path / "sheet.csv")
    click(qa, "Upload", "button")
    add(qa)
    expect(qa.locator("#drift:not([hx-get])")).to_be_visible(timeout=JOB_MS)
    click(qa, "Drift report")
    expect(qa.locator("[data-readings]")).to_have_text("20")
    look(qa, "drift-report", 8)
    click(qa, "Control chart")
    look(qa, "drift-control-chart", 3)

    admin.goto(transfer_url)
    look(admin, "transfer")
    click(admin, "Compare and make a candidate", "button")
    admin.get_by_role("link", name="See the comparison").click(timeout=STUDY_MS)
    expect(admin.locator("[data-verdict]")).to_have_attribute("data-change", "better")
    look(admin, "transfer-fit", 2)
    fit_url = admin.url

    write_point_spectra(tmp_path / "week-2.csv", 24, RIG, NEW_SEASON, seed=3)
    upload_batch(qa, tmp_path / "week-2.csv", "Week 2")
    click(admin, "Compare")
    click(admin, "Compare", "button")
    expect(admin.locator("[data-verdict]")).to_contain_text("v2 is the more", timeout=JOB_MS)
    look(admin, "transfer-compared", 1)
    admin.goto(fit_url)
    promote(admin, reason="Repaired for this season")
    look(admin, "transfer-card")
    qa.reload()
    repaired = qa.get_by_role("region", name="Drift of Strawberry Brix v2")
    expect(repaired).to_contain_text("The model holds", timeout=JOB_MS)

    click(admin, "Roll back")
    admin.get_by_label("Reason").fill("Last season's fruit are back")
    click(admin, "Roll back to v1", "button")
    expect(admin.get_by_text("Strawberry Brix v1 is in production again")).to_be_visible()
    click(admin, "Transfer")
    look(admin, "transfer-new")
    go_to(admin, "Drift")
    click(admin, "Transfers")
    look(admin, "transfers")
