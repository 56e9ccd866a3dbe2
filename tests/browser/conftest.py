import shutil
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browser.server import Server

OWN_HOSTS = ("127.0.0.1", "lab-pc")  # the second stands for this machine's name on a lab network
CHROMIUM_FLAGS = [
    "--host-resolver-rules=MAP lab-pc 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--no-proxy-server",
    "--disable-quic",
    "--enable-unsafe-swiftshader",  # WebGL without a graphics card
]
REPORT_VIOLATIONS = """document.addEventListener("securitypolicyviolation",
    (event) => console.error(`CSP: ${event.violatedDirective} ${event.blockedURI}`))"""

expect.set_options(timeout=15_000)


@pytest.fixture(scope="session")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if path is None:
        pytest.fail("chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=CHROMIUM_FLAGS)


@pytest.fixture
def start_server(tmp_path):
    """`start_server("serve")`. A traceback in the server's output fails the test."""
    servers = []

    def start(*arguments, folder=tmp_path / "data"):
        servers.append(Server(folder, *arguments))
        return servers[-1]

    yield start
    for server in servers:
        server.stop()
    for server in servers:
        assert "Traceback" not in server.output, server.output


@pytest.fixture
def server(start_server):
    return start_server("serve")


@pytest.fixture
def faults():
    """Console errors, CSP violations and requests to other hosts. Any left fails the test."""
    seen = []
    yield seen
    assert seen == []


@pytest.fixture
def new_page(browser, faults, start_server):
    """Each page has its own cookies. Pages close before the servers that they may be polling."""
    contexts = []

    def on_console(message):
        if message.type == "error":
            faults.append(f"{message.text} ({message.location['url']})")

    def on_request(request):
        address = urlsplit(request.url)
        if address.scheme not in ("data", "blob") and address.hostname not in OWN_HOSTS:
            faults.append(f"request to {request.url}")

    def open_page():
        context = browser.new_context(viewport={"width": 1360, "height": 860})
        contexts.append(context)
        context.add_init_script(REPORT_VIOLATIONS)
        context.on("console", on_console)
        context.on("request", on_request)
        context.on("weberror", lambda error: faults.append(str(error.error)))
        return context.new_page()

    yield open_page
    for context in contexts:
        context.close()


@pytest.fixture
def page(new_page):
    return new_page()


@pytest.fixture
def screenshot(pytestconfig):
    def take(page, name):
        page.evaluate("scrollTo({top: 0, behavior: 'instant'})")  # or sticky bars land mid-page
        page.screenshot(path=pytestconfig.rootpath / "screenshots" / f"{name}.png", full_page=True)

    return take
