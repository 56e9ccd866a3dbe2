"""Uploads, their preview, and the pages of a batch and its scans."""

import os
import re
import shutil

from playwright.sync_api import expect

from apps.acquisitions.transfer import CHUNK_BYTES
from brixel.simulate import Crop, Rig, write_scans, write_tray
from tests.browser.accessibility import check_accessibility
from tests.browser.steps import first_start, new_batch
from tests.browser.upload_steps import JOB_MS, add, choose, send, upload, upload_batch


def fruit_rows(page):
    return page.locator("table.fruit tbody tr")


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click(timeout=JOB_MS)


def test_an_upload_cut_off_halfway_resumes_and_a_retry_adds_nothing(
    server, page, faults, screenshot, tmp_path
):
    write_scans(tmp_path / "Monday", 6, Rig(lines=96, samples=96), Crop(calyx=True))
    (tmp_path / "Monday" / "camera.log").write_bytes(os.urandom(3 * CHUNK_BYTES))
    zipped = tmp_path / shutil.make_archive(tmp_path / "Monday", "zip", tmp_path / "Monday")
    first_start(page, server.first_start_link)
    page.get_by_role("link", name="Upload a batch").click()
    form_url, sent = page.url, []
    page.on("requestfinished", lambda request: sent.extend(re.findall(r"number=(\d)", request.url)))

    def fill_and_send():
        choose(page, zipped)
        expect(page.get_by_label("Name", exact=True)).to_have_value("Monday")
        page.get_by_label("Crop").fill("Strawberry")
        press(page, "Upload")

    page.route(re.compile(r"number=[2-9]"), lambda route: route.abort("connectionreset"))
    fill_and_send()
    expect(page.get_by_role("progressbar")).to_have_attribute("value", re.compile(r"0\.[4-6]"))
    expect(page.get_by_text("The connection is lost")).to_be_visible()
    screenshot(page, "upload-cut-off")
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto(form_url)
    page.unroute_all()
    assert all("ERR_CONNECTION_RESET" in fault for fault in faults)
    faults.clear()
    fill_and_send()
    expect(page.get_by_text("This adds 6 scans, 6 new fruit")).to_be_visible(timeout=JOB_MS)
    assert sorted(sent) == ["0", "1", "2", "3"]
    expect(page.locator("[data-drawn]")).to_be_visible()
    screenshot(page, "upload-preview")
    check_accessibility(page)
    add(page)
    expect(page.get_by_text("A study needs 4 more fruit")).to_be_visible()
    expect(page.locator("[data-drawn]")).to_be_visible()
    screenshot(page, "batch-first-week")
    check_accessibility(page)

    upload(page, tmp_path / "Monday")
    expect(page.get_by_text("nothing new. Already there, and kept once: 6 scans")).to_be_visible()
    expect(fruit_rows(page)).to_have_count(6)

    page.get_by_role("link", name="Scan of S-000").click()
    overlay = page.get_by_role("application")
    before = page.locator(".contours").bounding_box()
    overlay.press("Shift+ArrowRight")
    moved = page.locator(".contours").bounding_box()["x"] - before["x"]
    assert abs(moved - before["width"] * 5 / 96) < 1
    expect(page.locator("[data-drawn]")).to_be_visible()
    screenshot(page, "scan")
    check_accessibility(page)
    press(page, "Move the heights")
    expect(page.locator(".contours")).to_have_attribute(
        "src", re.compile("revision=2"), timeout=JOB_MS
    )
    expect(page.get_by_label("Right (pixels)")).to_have_value("5.0")


def test_problems_are_fixed_in_the_preview(server, page, screenshot, tmp_path):
    (tmp_path / "day").mkdir()
    rows = [
        f"K{n};{9 + n},5;7,{n};" + ";".join(f"4{n},{b}" for b in (1, 5, 9, 6, 2)) for n in range(4)
    ]
    (tmp_path / "day" / "spectra.csv").write_text(
        "\n".join(["Kode;SSC;TA;900;910;920;930;940", *rows])
    )
    (tmp_path / "day" / "lab.csv").write_text("sample,pH\nK0,3.4\nKl,3.5\n")
    first_start(page, server.first_start_link)
    new_batch(page, "Tuesday")
    send(page, tmp_path / "day")
    expect(page.get_by_text("say which point spectrometer")).to_be_visible(timeout=JOB_MS)
    page.get_by_label("Or name a new one").fill("Handheld")
    page.get_by_label("Kode").select_option(label="Fruit id")
    page.get_by_label("Signal type").select_option(label="Reflectance in percent")
    page.get_by_label("Unit of Titratable acidity").fill("g/L")
    page.get_by_label("Acidity is expressed as").select_option(label="malic acid")
    press(page, "Check again")
    expect(page.get_by_text("there is no scan of fruit 'Kl'")).to_be_visible(timeout=JOB_MS)
    expect(page.locator("[data-drawn]")).to_be_visible()
    screenshot(page, "upload-problems")
    check_accessibility(page)
    page.get_by_label("New id for Kl").fill("K1")
    page.get_by_label("New id for Kl").press("Enter")
    add(page)
    expect(fruit_rows(page).nth(1)).to_contain_text(
        re.compile(r"K1\s+10.5.°Brix\s*7.10.g/L malic acid\s*3.50")
    )

    new_batch(page, "Wednesday")
    upload(page, tmp_path / "day" / "spectra.csv")
    expect(fruit_rows(page).first).to_contain_text(re.compile(r"K0.*g/L malic acid", re.DOTALL))


def test_a_tray_is_confirmed_on_its_pictures(server, page, screenshot, tmp_path):
    write_tray(tmp_path / "tray", rows=3, columns=4)
    first_start(page, server.first_start_link)
    upload_batch(page, tmp_path / "tray", "Trays", "Blueberry")
    expect(page.get_by_text("A study needs 10 more fruit")).to_be_visible()
    page.get_by_role("link", name="Check the numbers").click()
    expect(page.locator(".number")).to_have_count(24)
    screenshot(page, "tray")
    check_accessibility(page)
    press(page, "Confirm")
    expect(page.get_by_role("link", name="Start a study")).to_be_visible()
