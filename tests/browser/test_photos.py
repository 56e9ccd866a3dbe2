"""From simulated photos of citrus to a contact sheet, on the real worker."""

import re
from statistics import stdev

from playwright.sync_api import expect

from brixel.simulate import Booth, Citrus, write_citrus
from tests.browser.accessibility import check_accessibility
from tests.browser.model_steps import open_study_form, promote, wait_for_study
from tests.browser.steps import first_start, new_batch
from tests.browser.upload_steps import JOB_MS, add, send, upload_batch
from tests.web.photographed import write_photo

BOOTH = Booth("blue", size=(320, 240))
DECODE_IMAGES = """Promise.all([...document.images].map((image) => {
    image.loading = "eager";
    return image.decode();
}))"""


def with_neighbour(folder, name):
    """The fruit that is meant lies on the left. Returns its share of the frame."""
    pair = Citrus(34, 66, centre=(0.3, 0.5)), Citrus(48, 78, centre=(0.72, 0.5))
    return write_photo(folder / name, *pair, booth=BOOTH)[0]


def expect_outlined(page, share):
    expect(page.get_by_text("Does the line follow the fruit?")).to_be_visible(timeout=JOB_MS)
    shown = page.locator(".facts div", has_text="Share of the frame").locator("dd")
    assert abs(float(shown.inner_text()) - share) < 0.2


def test_photos_are_uploaded_corrected_studied_and_graded(server, page, screenshot, tmp_path):
    def look(name):
        page.wait_for_load_state()
        page.evaluate(DECODE_IMAGES)
        check_accessibility(page)
        screenshot(page, f"photos-{name}")
        page.set_viewport_size({"width": 820, "height": 1100})
        screenshot(page, f"photos-{name}-tablet")
        assert page.evaluate("document.documentElement.scrollWidth") <= 820, name
        page.set_viewport_size({"width": 1360, "height": 860})

    first, second = tmp_path / "juiced", tmp_path / "delivery"
    spread = stdev(truth.brix for truth in write_citrus(first, 40, BOOTH, seed=8).values())
    share = with_neighbour(first, "C-004_2.jpg")
    first_start(page, server.first_start_link, "Photo camera")
    new_batch(page, "Juiced", "Mandarin")
    send(page, first)
    expect(page.get_by_text("This adds 41 photos, 40 new fruit")).to_be_visible(timeout=JOB_MS)
    look("preview")
    add(page)
    expect(page.get_by_text("1 photo is flagged")).to_be_visible()
    look("batch")

    page.get_by_role("link", name="All outlines").click()
    expect(page.locator(".photo-sheet li")).to_have_count(41)
    look("outlines")
    page.get_by_role("link", name="C-004_2.jpg").click()
    expect(page.get_by_text("Click the fruit that is meant")).to_be_visible()
    look("flagged")
    frame = page.get_by_role("application", name="Point at the fruit")
    box = frame.bounding_box()
    frame.click(position={"x": 0.3 * box["width"], "y": 0.5 * box["height"]})
    expect_outlined(page, share)
    screenshot(page, "photos-corrected")

    open_study_form(page)
    page.get_by_text("Method and validation").click()
    expect(page.get_by_text("10 candidates")).to_be_visible()
    look("study-form")
    page.get_by_role("button", name="Start study").click()
    assert wait_for_study(page) < spread / 1.4  # or the model would give no classes
    expect(page.get_by_role("region", name="Rank sums").locator("tbody tr")).to_have_count(10)
    expect(page.get_by_text("41, by")).to_be_visible()
    assert sum(map(int, page.locator(".confusion td").all_inner_texts())) == 40
    expect(page.locator(".plot:not([data-drawn])")).to_have_count(0, timeout=60_000)
    look("study")
    promote(page, predict_earlier=False)

    write_citrus(second, 12, BOOTH, seed=9)
    with_neighbour(second, "C-012.jpg")
    upload_batch(page, second, "Delivery", "Mandarin")
    expect(page.get_by_text("1 photo was refused")).to_be_visible(timeout=JOB_MS)
    page.get_by_role("link", name="Check flagged photos").click()
    frame.focus()
    for key in [*["ArrowLeft"] * 4, "Shift+ArrowDown", "Enter"]:
        page.keyboard.press(key)
    expect_outlined(page, share)
    expect(page.get_by_label("Across (%)")).to_have_value(re.compile("^30"))
    page.locator(".crumbs").get_by_role("link", name="Delivery").click()
    expect(page.get_by_role("link", name="12 fruit")).to_be_visible(timeout=JOB_MS)
    look("graded-batch")

    page.get_by_role("link", name="Contact sheet").click()
    expect(page.locator(".contact li")).to_have_count(12)
    look("contact-sheet")
    page.get_by_label("Sweet from").fill("1")
    page.get_by_label("Very sweet over").fill("2")
    page.get_by_role("button", name="Apply limits").click()
    very_sweet = page.get_by_role("region", name="Very sweet").locator("li")
    expect(very_sweet).to_have_count(12)
    very_sweet.first.get_by_role("link").click()
    expect(page.get_by_role("region", name="Photos").locator("img")).to_have_count(1)
    look("fruit")
