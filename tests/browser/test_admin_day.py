from playwright.sync_api import expect

from tests.browser import steps
from tests.browser.accessibility import check_accessibility


def test_an_admins_working_day(server, page, new_page, screenshot):
    def look(name):
        check_accessibility(page)
        screenshot(page, f"admin-{name}")

    page.on("dialog", lambda dialog: dialog.accept())
    page.goto(server.first_start_link)
    check_accessibility(page)
    steps.first_start(page, server.first_start_link)
    colleague = new_page()
    steps.invite(page, colleague, "Breeder")
    look("link")

    steps.go_to(page, "Members")
    row = page.get_by_role("row", name="breeder").filter(has_text="breeder")
    row.get_by_label("Role of").select_option(label="QA")
    row.get_by_role("button", name="Change").click()
    expect(page.get_by_text("breeder is now QA")).to_be_visible()
    colleague.reload()
    expect(colleague.get_by_role("link", name="Audit trail")).to_be_visible()

    row.get_by_role("button", name="Deactivate").click()
    expect(row.get_by_text("Deactivated")).to_be_visible()
    look("members")
    assert colleague.request.get(colleague.url).status == 404
    colleague.goto(server.url)
    expect(colleague.get_by_text("Your access was deactivated")).to_be_visible()
    check_accessibility(colleague)

    row.get_by_role("button", name="Reactivate").click()
    row.get_by_role("button", name="Password link").click()
    colleague.goto(page.get_by_label("One-time link").input_value())
    for field in colleague.get_by_label("New password").all():
        field.fill("sweeter-each-year")
    colleague.get_by_role("button", name="Set password").click()
    expect(colleague.get_by_text("Your password is set")).to_be_visible()
    check_accessibility(colleague)
    steps.sign_in(colleague, server.url, "breeder", "sweeter-each-year")

    page.set_viewport_size(steps.TABLET)
    steps.go_to(page, "Audit trail")
    page.get_by_label("Who").select_option("admin")
    page.get_by_label("Topic").select_option("Members and access")
    page.get_by_role("button", name="Filter").click()
    expect(page.get_by_role("link", name="Clear")).to_be_visible()
    told = ["Made a password link", "Reactivated", "Deactivated", "Made breeder QA", "Invited"]
    expect(page.locator("tbody tr")).to_contain_text(told)
    expect(page.get_by_text("Set a new password")).to_have_count(0)
    look("trail-tablet")
    assert len(steps.download_csv(page)) == page.locator("tbody tr").count()
    for section in ("Members", "Instruments", "Traits"):
        steps.go_to(page, section)
        look(f"{section.lower()}-tablet")
        assert page.evaluate("document.documentElement.scrollWidth") == steps.TABLET["width"]
