"""The package as users get it, in a new venv outside the checkout."""

import subprocess
import sys
import venv

import pytest

from tests.browser.server import Server
from tests.browser.steps import sign_in
from tests.browser.viewer_steps import assert_mapped_strawberry, drawn


def wheel(checkout, folder):
    build = [sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", checkout]
    subprocess.run(build, cwd=folder, check=True)
    return next(folder.glob("brixel-*.whl"))


def git_url(checkout, folder):
    return f"git+{checkout.as_uri()}"


@pytest.fixture(params=[wheel, git_url], ids=lambda source: source.__name__)
def installed_demo(request, pytestconfig, tmp_path):
    checkout, programs = pytestconfig.rootpath, tmp_path / "venv" / "bin"
    venv.create(programs.parent, with_pip=True)
    install = [programs / "pip", "install", "--quiet", "-c", checkout / "requirements.lock"]
    subprocess.run([*install, request.param(checkout, tmp_path)], cwd=tmp_path, check=True)
    server = Server(tmp_path / "data", "demo", program=programs / "brixel")
    yield server
    server.stop()
    assert "Traceback" not in server.output, server.output


def test_the_installed_demo_loads_whole_and_draws_a_fruit(installed_demo, page):
    installed_demo.wait_for("The demo is loaded", seconds=600)
    sign_in(page, installed_demo.url, "qa", installed_demo.wait_for(r"qa +password: (\S+)")[1])
    page.goto(installed_demo.wait_for(r"Open a fruit in 3D: (\S+)")[1])
    assert_mapped_strawberry(drawn(page, "3d value"))
