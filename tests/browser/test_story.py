"""The main job, from an empty database to Brix on a 3D fruit, through the pages alone."""

import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect

from brixel.simulate import Crop, Rig, write_scans
from tests.browser.model_steps import promote, run_study
from tests.browser.steps import first_start, invite, new_batch
from tests.browser.upload_steps import JOB_MS, send
from tests.browser.viewer_steps import assert_mapped_strawberry, drawn, fruit_pixels

CROP = Crop(calyx=True)


def zipped_scans(folder, fruit, side_px, seed, prefix, readings):
    rig = Rig(lines=side_px, samples=side_px, bands=48, noise=0.6)
    truths = write_scans(folder, fruit, rig, CROP, seed, prefix)
    if not readings:
        (folder / "readings.csv").unlink()
    return Path(shutil.make_archive(str(folder), "zip", folder)), truths


def add_batch(page, path, name):
    new_batch(page, name)
    send(page, path)
    page.get_by_role("button", name="Add to the batch").click(timeout=JOB_MS)
    expect(page.get_by_role("heading", name=name, exact=True)).to_be_visible(timeout=JOB_MS)


def test_from_an_empty_database_to_brix_on_a_3d_fruit(server, new_page, tmp_path, screenshot):
    first, _ = zipped_scans(tmp_path / "first", 24, 56, seed=1, prefix="C", readings=True)
    second, truths = zipped_scans(tmp_path / "second", 3, 120, seed=2, prefix="S", readings=False)
    admin, breeder = new_page(), new_page()
    first_start(admin, server.first_start_link)
    invite(admin, breeder, "Breeder")

    add_batch(breeder, first, "Week 1")
    expect(breeder.get_by_role("link", name="Start a study")).to_be_visible()
    breeder.get_by_role("link", name="C-000").first.click()
    expect(breeder.get_by_role("heading", name="No prediction yet")).to_be_visible()
    assert 0.1 < fruit_pixels(drawn(breeder, "3d shape")).mean() < 0.6
    screenshot(breeder, "story-shape")

    assert run_study(breeder, "PLS") < 0.5
    expect(breeder.get_by_role("link", name="Promote", exact=True)).to_have_count(0)
    promote(admin, "Strawberry Brix v1", predict_earlier=False)

    add_batch(breeder, second, "Week 2")
    predicted = breeder.get_by_role("region", name="Predicted Brix")
    expect(predicted.locator(".gallery img")).to_have_count(3, timeout=JOB_MS)
    expect(breeder.locator("[data-run]")).to_have_count(0)
    expect(predicted.locator("[data-drawn]")).to_be_visible()
    listed = predicted.get_by_role("row", name="S-001").get_by_role("cell").first.inner_text()
    assert float(listed.split()[0]) == pytest.approx(truths["S-001"].means["whole"], abs=0.6)

    predicted.locator(".gallery").get_by_role("link", name="S-001").click()
    assert_mapped_strawberry(drawn(breeder, "3d value"))
    expect(breeder.locator("[data-value]")).to_have_text(listed)
    assert 0 < int(breeder.locator("[data-reliability]").inner_text().rstrip("%")) <= 100
    screenshot(breeder, "story-fruit")
