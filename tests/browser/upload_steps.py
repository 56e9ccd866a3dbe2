"""Uploading, as a user does it."""

import re

from playwright.sync_api import expect

JOB_MS = 90_000


def choose(page, path):
    page.get_by_label("Choose a folder" if path.is_dir() else "Choose files").set_input_files(path)


def send(page, path):
    """From a batch's page to the upload's preview."""
    page.get_by_role("link", name="Upload", exact=True).click()
    choose(page, path)
    page.get_by_role("button", name="Upload", exact=True).click()


def add(page):
    """From a clean preview to the batch's page or, if there are several, to their list."""
    page.get_by_role("button", name="Add to the batch").click(timeout=JOB_MS)
    expect(page.locator(".notice.success")).to_have_text(re.compile("^Added "), timeout=JOB_MS)


def upload(page, path):
    """From a batch's page and back to it. `path` is a file, a zip or a folder."""
    send(page, path)
    add(page)


def upload_batch(page, path, name, crop="Strawberry"):
    """From any page to a new batch's, by the one short form."""
    page.get_by_role("navigation", name="Sections").get_by_role("link", name="Batches").click()
    page.get_by_role("link", name="Upload a batch").click()
    choose(page, path)
    page.get_by_label("Name", exact=True).fill(name)
    page.get_by_label("Crop").fill(crop)
    page.get_by_role("button", name="Upload", exact=True).click()
    add(page)
