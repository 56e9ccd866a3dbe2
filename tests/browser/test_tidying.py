from playwright.sync_api import expect

from tests.browser import steps
from tests.browser.accessibility import check_accessibility

SIMULATED_TRIAL = """
from apps.accounts.models import Project
from apps.catalog.readings import NewReading, add_readings
from apps.catalog.services import NewSample, add_samples
Project.objects.update(simulated=True)
for week, count in ((23, 60), (24, 2)):
    facts = {"site": f"Tunnel {week % 2}", "harvest_date": f"2026-06-{week}"}
    batch = Project.objects.get().batches.create(name=f"Week {week}", crop="strawberry", **facts)
    genotypes = ["Albion", "Monterey"]
    new = [NewSample(f"S{n}", genotypes[n % 2], str(n % 4), 20 + n % 7) for n in range(count)]
    add_samples(batch, new, None)
    add_readings(batch, [NewReading("brix", 7 + n / 20, f"S{n}") for n in range(count)], None)
"""


def test_filtering_editing_moving_deleting_and_restoring(server, page, screenshot):
    def look(name):
        check_accessibility(page)
        screenshot(page, f"tidying-{name}")

    def press(name):
        page.get_by_role("button", name=name, exact=True).click()

    def follow(name):
        page.get_by_role("link", name=name, exact=True).first.click()

    def told(text):
        expect(page.locator(".notice").filter(has_text=text)).to_be_visible()

    names = page.locator("tbody th")
    page.on("dialog", lambda dialog: dialog.accept())
    steps.first_start(page, server.first_start_link)
    server.python(SIMULATED_TRIAL)
    page.reload()
    look("batches")
    page.get_by_label("Site").select_option("Tunnel 1")
    press("Filter")
    expect(names).to_have_text(["Week 23"])

    follow("Week 23")
    expect(page.get_by_role("button", name="Move")).to_be_disabled()
    page.get_by_label("All 60, on every page").check()
    press("Edit together")
    page.get_by_label("Temperature (°C)").fill("20")
    look("edit")
    press("Edit 60 fruit")
    told("Changed 60 fruit")

    page.get_by_label("Genotype").select_option("Albion")
    page.get_by_label("Plot").select_option("0")
    press("Filter")
    expect(names).to_have_count(15)
    for first in ("S0", "S56"):
        follow("Brix, measured")
        expect(names.first).to_have_text(first)
    assert [row["sample"] for row in steps.download_csv(page)] == names.all_inner_texts()
    page.get_by_label("Tick this page").check()
    expect(page.get_by_text("15 ticked")).to_be_visible()
    look("batch")
    press("Move")
    page.get_by_label("To the batch").select_option(label="Week 24")
    press("Move 15 fruit")
    told("two fruit named S0")
    look("refused")
    follow("Cancel")
    page.get_by_label("Tick S56").check()
    press("Move")
    page.get_by_label("To the batch").select_option(label="Week 24")
    press("Move 1 fruit")
    told("Moved 1 fruit to Week 24")

    page.set_viewport_size(steps.TABLET)
    steps.go_to(page, "Batches")
    follow("All fruit")
    page.get_by_label("Search").fill("week 24 albion")
    page.keyboard.press("Enter")
    expect(names).to_have_text(["S0", "S56", "S24"])
    expect(page.get_by_role("row", name="S56")).to_contain_text("9.8")
    page.get_by_label("Tick S56").check()
    look("fruit-tablet")
    assert page.evaluate("document.documentElement.scrollWidth") == steps.TABLET["width"]
    press("Delete")
    press("Delete 1 fruit")
    expect(names).to_have_text(["S0", "S24"])
    follow("Week 24")
    follow("Edit batch")
    press("Delete batch")
    expect(names).to_have_text(["Week 23"])

    follow("Deleted")
    page.get_by_label("Tick Week 24").check()
    look("deleted-tablet")
    press("Restore")
    told("Restored 1 batch")
    follow("Show deleted fruit")
    page.get_by_label("Tick S56").check()
    check_accessibility(page)
    press("Restore")
    told("Restored 1 fruit")
    follow("By batch")
    follow("Week 24")
    expect(names).to_have_text(["S56", "S0", "S1"])
    follow("Readings")
    expect(page.get_by_label("Brix of S56")).to_have_value("9.8")
    look("readings-tablet")
