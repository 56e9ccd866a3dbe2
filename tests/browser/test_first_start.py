from playwright.sync_api import expect

from tests.browser import steps


def test_from_an_empty_folder_to_a_colleagues_readings(server, page, new_page, screenshot):
    page.goto(server.first_start_link)
    screenshot(page, "first-start")
    steps.first_start(page, server.first_start_link)
    screenshot(page, "no-batches")

    steps.go_to(page, "Instruments")
    page.get_by_role("link", name="Bench rig").click()
    page.get_by_label("Pixel width (mm)").fill("0.42")
    screenshot(page, "instrument")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("0.42 mm pixels")).to_be_visible()

    breeder = new_page()
    steps.invite(page, breeder, "Breeder")
    expect(breeder.get_by_role("link", name="Members")).to_have_count(0)
    steps.new_batch(breeder, "Tunnel 3, week 23")
    for name in ("S1", "S2"):
        breeder.get_by_role("link", name="Add a fruit").click()
        breeder.get_by_label("Name", exact=True).fill(name)
        breeder.keyboard.press("Enter")
    breeder.get_by_role("link", name="Readings", exact=True).click()
    breeder.get_by_label("Brix of S1").focus()
    breeder.keyboard.type("9,4\n102\n\n")
    expect(breeder.get_by_text("Outside the plausible range")).to_be_visible()
    screenshot(breeder, "readings")
    breeder.get_by_label("Brix of S2").fill("10.2")
    breeder.get_by_role("button", name="Save readings").click()
    expect(breeder.get_by_text("Saved 2 readings")).to_be_visible()
    expect(breeder.get_by_label("Brix of S1")).to_have_value("9.4")

    page.get_by_role("link", name="Back to members").click()
    screenshot(page, "members")
    page.set_viewport_size({"width": 768, "height": 1024})
    page.get_by_role("link", name="Audit trail").click()
    expect(page.get_by_text("Added 2 readings")).to_be_visible()
    screenshot(page, "audit-tablet")
    assert page.evaluate("document.documentElement.scrollWidth") == 768


def test_a_forgotten_password(server, page):
    steps.first_start(page, server.first_start_link)
    page.get_by_role("button", name="Account").click()
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()
    assert server.command("reset-password", "nobody").returncode == 2
    page.goto(server.command("reset-password", "admin").stdout.strip())
    for field in page.get_by_label("New password").all():
        field.fill("sweeter-each-year")
    page.get_by_role("button", name="Set password").click()
    expect(page.get_by_text("Your password is set")).to_be_visible()
    steps.sign_in(page, server.url, "admin", "sweeter-each-year")


def test_colleagues_sign_in_by_machine_name_to_two_installations(start_server, page, tmp_path):
    servers = [start_server("serve", "--host", "0.0.0.0", folder=tmp_path / name) for name in "ab"]
    for server in servers:
        steps.first_start(page, server.first_start_link.replace("127.0.0.1", "lab-pc"))
    for server in servers:
        page.goto(f"http://lab-pc:{server.port}")
        steps.go_to(page, "Batches")
        expect(page.get_by_role("heading", name="Start with a batch")).to_be_visible()
    steps.sign_in(page, servers[0].url, "admin")
