"""What users do again and again."""

import csv
import re

from playwright.sync_api import expect

PASSWORD = "ripe-and-ready"
TABLET = {"width": 820, "height": 1100}


def go_to(page, section):
    sections = page.get_by_role("navigation", name="Sections")
    sections.get_by_role("link", name=section, exact=True).click()
    page.wait_for_load_state()


def download_csv(page):
    """The rows of the page's last table."""
    with page.expect_download() as download:
        page.get_by_role("link", name="CSV").last.click()
    with download.value.path().open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def fill_account(page, username):
    page.get_by_label("Username").fill(username)
    page.get_by_label("Password", exact=True).fill(PASSWORD)
    page.get_by_label("Password again").fill(PASSWORD)


def first_start(page, link, kind="Hyperspectral camera"):
    """Leaves the page signed in as `admin`, on the empty batch list."""
    page.goto(link)
    fill_account(page, "admin")
    page.get_by_label("Project name").fill("Strawberry breeding")
    page.get_by_label("Instrument name").fill("Bench rig")
    page.get_by_label("Kind of instrument").select_option(label=kind)
    page.get_by_role("button", name="Create account and project").click()
    go_to(page, "Batches")
    expect(page.get_by_role("heading", name="Start with a batch")).to_be_visible()


def invite(admin_page, page, role):
    """Leaves `page` signed in as a new member, whose username is the role in lower case."""
    go_to(admin_page, "Members")
    admin_page.get_by_label("Who is it for?").fill(role)
    admin_page.get_by_label("Role", exact=True).select_option(label=role)
    admin_page.get_by_role("button", name="Make an invitation link").click()
    page.goto(admin_page.get_by_label("One-time link").input_value())
    fill_account(page, role.lower())
    page.get_by_role("button", name="Join the project").click()
    go_to(page, "Batches")
    expect(page.get_by_role("heading", name="Batches", exact=True)).to_be_visible()


def sign_in(page, url, username, password=PASSWORD):
    """Goes on from the home page to the batch list."""
    page.goto(url)
    page.get_by_label("Username").fill(username)
    page.get_by_label("Password").fill(password)
    page.get_by_role("button", name="Sign in").click()
    expect(page.get_by_role("link", name="Home", exact=True)).to_have_attribute(
        "aria-current", re.compile(".")
    )
    go_to(page, "Batches")


def new_batch(page, name, crop="Strawberry"):
    """Leaves the page on the new batch."""
    go_to(page, "Batches")
    page.get_by_role("link", name="New batch").click()
    page.get_by_label("Name", exact=True).fill(name)
    page.get_by_label("Crop").fill(crop)
    page.get_by_role("button", name="Create batch").click()
    expect(page.get_by_role("heading", name=name)).to_be_visible()
