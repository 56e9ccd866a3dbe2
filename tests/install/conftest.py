from tests.browser.conftest import browser, faults, new_page, page, start_server  # noqa: F401
