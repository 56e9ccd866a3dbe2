"""What users do with studies and models."""

from playwright.sync_api import expect

STUDY_MS = 120_000


def go_to(page, section):
    page.get_by_role("navigation", name="Sections").get_by_role("link", name=section).click()


def open_study_form(page):
    """Every batch with readings is ticked, and so is Brix."""
    go_to(page, "Studies")
    page.get_by_role("link", name="New study").click()


def choose_method(page, method):
    page.get_by_text("Method and validation").click()
    page.get_by_label("Method", exact=True).select_option(label=method)


def wait_for_study(page):
    """Returns the held-out RMSE."""
    expect(page.locator("[data-verdict], .job-error")).to_be_visible(timeout=STUDY_MS)
    expect(page.locator(".job-error")).to_have_count(0)
    return float(page.locator("[data-rmse]").get_attribute("data-rmse"))


def run_study(page, method=None):
    """Leaves the page on the finished study of Brix, and returns its held-out RMSE."""
    open_study_form(page)
    if method:
        choose_method(page, method)
    page.get_by_role("button", name="Start study").click()
    return wait_for_study(page)


def promote(page, version=None, reason="It passed validation", predict_earlier=True):
    """As an admin: the version named, or else the open study's. Leaves the page on its card."""
    if version:
        go_to(page, "Models")
        page.get_by_role("link", name=version, exact=True).click()
    page.get_by_role("link", name="Promote", exact=True).click()
    page.get_by_label("Reason").fill(reason)
    if not predict_earlier:
        page.get_by_label("Also predict").uncheck()
    page.get_by_role("button", name="Promote to production").click()
    expect(page.get_by_text("is now in production")).to_be_visible()
