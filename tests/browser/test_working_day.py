"""A working day of each role, on a simulated trial."""

import pytest
from playwright.sync_api import expect
from pypdf import PdfReader

from tests.browser.accessibility import check_accessibility
from tests.browser.server import Server
from tests.browser.steps import PASSWORD, sign_in

SCENE = f"""
from dataclasses import replace
from functools import partial
from apps.accounts.services import set_password
from apps.predictions.models import Prediction
from brixel.pipelines.plan import Plan
from brixel.simulate import Crop, Rig, write_point_spectra, write_scans
from brixel_site.demo.lab import DemoLab
from tests.web.calibrated import finish_jobs
from tests.web.predicting import RIG, point_model, scan_model
from apps.registry.services import draft_of, promote, register
from django.conf import settings

settings.JOB_WAKES_WORKERS = False
lab = DemoLab()
lab.wait = lambda wait=lab.wait: (finish_jobs(), wait())
for member in lab.members.values():
    set_password(member, {PASSWORD!r})
brix = lab.project.traits.get(key="brix")
camera = lab.instrument("Camera", "hyperspectral")
probe = lab.instrument("Probe", "spectrometer")
for instrument, model in (camera, scan_model()), (probe, point_model()), (probe, point_model()):
    version = register(draft_of(model), "strawberry", brix, instrument, None)
    if version.number == 1:
        promote(version, "The first", lab.members["admin"], although_unusable=True)
crop = Crop(genotypes=4, brix_sd=0.6)
write = partial(write_scans, fruit=12, rig=RIG, crop=crop, seed=2)
lab.batch("Mapped pick", camera, write, file_name="scans", days_ago=9)
write = partial(write_point_spectra, fruit=40, rig=RIG, crop=crop, seed=3)
lot = lab.batch("Lot 7", probe, write, file_name="lot.csv", days_ago=1)
brix.readings.filter(sample__in=lot.samples.all()[12:]).delete()
Prediction.objects.filter(sample=lot.samples.last()).update(status="outside")
"""


@pytest.fixture(scope="module")
def lab_url(tmp_path_factory, pytestconfig):
    server = Server(tmp_path_factory.mktemp("day") / "data", "serve")
    try:
        url = server.url
        server.python(f"import sys; sys.path.append({str(pytestconfig.rootpath)!r})\n{SCENE}")
        yield url
    finally:
        server.stop()
    assert "Traceback" not in server.output, server.output


@pytest.fixture
def look(page, screenshot):
    def check(name):
        expect(page.locator("[data-plot]:not([data-drawn])")).to_have_count(0)
        check_accessibility(page)
        screenshot(page, name)
        page.set_viewport_size({"width": 820, "height": 1100})
        page.wait_for_function("() => document.documentElement.scrollWidth <= innerWidth")
        screenshot(page, f"{name}-tablet")
        page.set_viewport_size({"width": 1360, "height": 860})

    return check


def go(page, section):
    page.get_by_role("navigation", name="Sections").get_by_role("link", name=section).click()


def test_a_breeder_measures_an_odd_fruit_and_ranks_the_trial(page, lab_url, look):
    sign_in(page, lab_url, "breeder")
    go(page, "Home")
    needs = page.get_by_role("region", name="Fruit to see to")
    expect(needs).to_contain_text("It is outside the model")
    look("home-breeder")
    needs.get_by_role("link", name="Measure").first.click()
    page.locator("[data-grid] tbody tr").last.get_by_role("textbox").first.fill("9.4")
    page.get_by_role("button", name="Save").first.click()
    go(page, "Home")
    expect(needs).not_to_contain_text("Lot 7")
    page.get_by_role("link", name="New ranking").click()
    page.get_by_label("Check variety").fill("G01")
    check_accessibility(page)
    page.get_by_role("button", name="Rank").click()
    expect(page.locator("[data-verdict]")).to_contain_text("Against the check G01", timeout=60_000)
    expect(page.locator("[data-ranking] tbody tr")).to_have_count(4)
    fruit = page.locator(".side-by-side [data-drawn='3d']")
    expect(fruit).to_have_count(4)
    look("ranking")
    last = fruit.last.locator("canvas")
    before = last.screenshot()
    fruit.first.get_by_role("application").press("ArrowRight")
    assert last.screenshot() != before
    go(page, "Genotypes")
    check_accessibility(page)


def test_qa_judges_a_lot_and_signs_it_off(page, lab_url, look):
    sign_in(page, lab_url, "qa")
    go(page, "Home")
    page.get_by_role("link", name="New specification").click()
    page.get_by_label("Name", exact=True).fill("Class I")
    page.get_by_label("Lowest Brix", exact=True).fill("14")
    page.get_by_label("Share of fruit").fill("80")
    look("specification")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("At least 80% of the fruit have Brix at least 14")).to_be_visible()
    check_accessibility(page)
    go(page, "Home")
    look("home-qa")
    page.get_by_role("row", name="Lot 7").get_by_role("button", name="Judge").click()
    expect(page.locator("[data-verdict=fail]")).to_be_visible(timeout=60_000)
    page.get_by_role("button", name="Sign off as an override").click()
    expect(page.get_by_role("alert")).to_contain_text("Give a reason")

    go(page, "Specifications")
    page.get_by_role("link", name="Class I").click()
    page.get_by_label("Lowest Brix", exact=True).fill("5")
    page.get_by_role("button", name="Save").click()
    go(page, "Lots")
    check_accessibility(page)
    page.get_by_role("link", name="Fail").click()
    expect(page.get_by_text("It cannot be signed off as it stands")).to_be_visible()
    page.get_by_role("button", name="Judge again").click()
    expect(page.locator("[data-verdict=pass]")).to_be_visible(timeout=60_000)
    look("lot-report")
    page.get_by_role("button", name="Sign off", exact=True).click()
    with page.expect_download() as download:
        page.get_by_role("link", name="PDF", exact=True).click()
    assert "Signed off by qa" in PdfReader(download.value.path()).pages[0].extract_text()
    go(page, "Home")
    expect(page.get_by_role("region", name="To review")).not_to_contain_text("Lot 7")


def test_an_admin_sees_the_models_health_and_a_waiting_candidate(page, lab_url, look):
    sign_in(page, lab_url, "admin")
    go(page, "Home")
    expect(page.get_by_role("region", name="Live models")).to_contain_text("Lot 7")
    look("home-admin")
    page.get_by_role("region", name="Candidates waiting").get_by_role("link").click()
    expect(page.get_by_role("link", name="Promote")).to_be_visible()
