"""The API on a real `brixel serve`: its token page, its reference and the manual's example."""

import csv
import os
import re
import subprocess
import sys

import numpy as np
import tifffile
import trimesh
from playwright.sync_api import expect

from brixel.simulate import Rig, write_scans
from tests.browser.accessibility import check_accessibility
from tests.browser.steps import first_start

FRUIT = 20
RIG = Rig(lines=40, samples=40, bands=32, noise=0.5)
SCENE = """
from pathlib import Path
from apps.accounts.services import create_user
from apps.api.tokens import issue
from apps.catalog.services import start_project
user = create_user("admin", "ripe-and-ready")
start_project("Simulated", user, simulated=True)
Path({path!r}).write_text(issue(user.memberships.get(), "The manual"))
"""


def test_a_token_is_made_tried_in_the_reference_and_revoked(server, page, screenshot):
    first_start(page, server.first_start_link)
    page.get_by_role("link", name="API tokens").click()
    page.get_by_label("What is it for?").fill("Sorting line <2>")
    page.get_by_label("It works").select_option(label="For a year")
    page.get_by_role("button", name="Make a token").click()
    secret = page.get_by_label("Token", exact=True).input_value()
    check_accessibility(page)
    screenshot(page, "api-token")

    page.get_by_role("link", name="API reference").click()
    page.get_by_role("button", name="Authorize").click()
    page.get_by_label("auth-bearer-value").fill(secret)
    page.get_by_role("button", name="Apply credentials").click()
    page.locator(".auth-btn-wrapper .btn-done").click()
    page.get_by_role("heading", name="Project").click()
    check_accessibility(page)
    page.get_by_text("Get caller").click()
    page.get_by_role("button", name="Try it out").click()
    page.get_by_role("button", name="Execute").click()
    expect(page.locator(".live-responses-table")).to_contain_text('"Strawberry breeding"')
    screenshot(page, "api-reference")

    page.get_by_role("link", name="Back to Brixel").click()
    page.get_by_role("link", name="API tokens").click()
    row = page.get_by_role("row", name="Sorting line <2>")
    expect(row).to_contain_text(secret[-4:])
    expect(row).not_to_contain_text("Never")
    assert secret not in page.content()
    check_accessibility(page)
    screenshot(page, "api-tokens")
    page.set_viewport_size({"width": 820, "height": 1000})
    screenshot(page, "api-tokens-tablet")
    page.on("dialog", lambda dialog: dialog.accept())
    row.get_by_role("button", name="Revoke").click()
    expect(page.get_by_role("heading", name="Make your first token")).to_be_visible()
    headers = {"Authorization": f"Bearer {secret}"}
    assert page.request.get(f"{server.url}/api/v1/me", headers=headers).status == 401


def test_the_manuals_example_runs_from_upload_to_mesh(server, tmp_path, pytestconfig):
    manual = (pytestconfig.rootpath / "docs" / "api.md").read_text("utf-8")
    [example] = re.findall(r"```python\n(.*?)```", manual, re.DOTALL)
    truths = write_scans(tmp_path / "scans", FRUIT, RIG, seed=1)
    url = server.url
    server.python(SCENE.format(path=str(tmp_path / "token")))
    given = {"BRIXEL_URL": url, "BRIXEL_TOKEN": (tmp_path / "token").read_text(), "no_proxy": "*"}

    ran = subprocess.run(
        [sys.executable, "-c", example],
        cwd=tmp_path,
        env=os.environ | given,
        capture_output=True,
        text=True,
        timeout=240,
    )

    assert ran.returncode == 0, ran.stderr
    assert "Strawberry Brix v1" in ran.stdout
    values = {row[0]: float(row[1]) for row in csv.reader(ran.stdout.splitlines()[-FRUIT:])}
    true = np.array([truths[name].means["whole"] for name in values])
    assert np.sqrt(np.mean((list(values.values()) - true) ** 2)) < 0.5 * true.std()
    assert abs(np.nanmean(tifffile.imread(tmp_path / "fruit.tif")) - values["S-000"]) < 0.5
    mesh = trimesh.load(tmp_path / "fruit.glb", force="mesh")
    assert 0.02 < mesh.extents.max() < 0.06  # a strawberry, in metres
