"""The demo, and the viewer on the demo's fruit."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect

from brixel.surface.colours import palette
from tests.browser.accessibility import check_accessibility
from tests.browser.server import Server
from tests.browser.steps import TABLET, go_to, sign_in
from tests.browser.viewer_steps import assert_mapped_strawberry, drawn, fruit_pixels, stage_point

NO_WEBGL = """const getContext = HTMLCanvasElement.prototype.getContext;
HTMLCanvasElement.prototype.getContext = function (kind, ...rest) {
    return kind === "2d" ? getContext.call(this, kind, ...rest) : null;
}"""


def passwords(server):
    server.wait_for(r"username: \w+ +password: \S+\n\n")
    return dict(re.findall(r"username: (\w+) +password: (\S+)", server.output))


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    """It is stopped half-way through its first start, and started again."""
    folder = tmp_path_factory.mktemp("demo") / "data"
    first = Server(folder, "demo")
    try:
        first.wait_for("Loading: line scans")
    finally:
        first.stop()
    server = Server(folder, "demo")
    try:
        server.wait_for("The demo is loaded", seconds=300)
        server.first_start = first
        yield server
    finally:
        server.stop()
    assert "Traceback" not in first.output + server.output, first.output + server.output


def open_fruit(page, demo):
    sign_in(page, demo.url, "qa", passwords(demo)["qa"])
    page.goto(demo.wait_for(r"Open a fruit in 3D: (\S+)")[1])


@pytest.fixture
def fruit(page, demo):
    open_fruit(page, demo)
    return drawn(page, "3d value")


def readout(page, right=0, down=0):
    page.mouse.move(*stage_point(page, right, down))
    return page.locator(".readout").inner_text()


def differs(one, other):
    return np.abs(one - other).mean() > 0.5


def test_the_demo_starts_again_with_new_passwords_and_nothing_twice(demo, new_page, screenshot):
    assert [path.name for path in demo.folder.iterdir()] == ["demo"]
    assert set(passwords(demo)) == {"admin", "breeder", "qa"}
    assert not set(passwords(demo).values()) & set(passwords(demo.first_start).values())
    for username, password in passwords(demo).items():
        page = new_page()
        sign_in(page, demo.url, username, password)
        expect(page.get_by_text("Simulated data")).to_be_visible()
    page.get_by_role("link", name="This week's pick").click()
    expect(page.get_by_role("region", name="Predicted Brix")).to_contain_text("Strawberry Brix v1")
    expect(page.locator("[data-plot]:not([data-drawn])")).to_have_count(0)
    screenshot(page, "batch-predictions")
    page.get_by_role("link", name="Gallery").click()
    page.get_by_role("link", name="Highest first").click()
    expect(page.locator(".gallery img")).to_have_count(12)
    values = [float(text.split()[0]) for text in page.locator(".gallery strong").all_inner_texts()]
    assert values == sorted(values, reverse=True)
    screenshot(page, "gallery")
    page.locator(".gallery a").first.click()
    assert_mapped_strawberry(drawn(page, "3d value"))


def test_the_bar_for_ticked_fruit_floats_only_once_one_is_ticked(page, demo):
    sign_in(page, demo.url, "breeder", passwords(demo)["breeder"])
    page.get_by_role("link", name="Line calibration").click()
    first = page.get_by_label("Tick C-000")
    first.scroll_into_view_if_needed()
    expect(page.locator(".selection")).not_to_be_in_viewport()
    first.check()
    expect(page.get_by_text("1 ticked")).to_be_in_viewport()


@pytest.mark.parametrize(
    ("section", "links"),
    [
        ("Studies", ["New study"]),
        ("Batches", ["Whole fruit", "Scan of R-000"]),
        ("Batches", ["Trial, second pick", "S-000"]),
        ("Genotypes", ["Strawberry genotypes by Brix"]),
    ],
)
def test_crowded_pages_fit_a_tablet_and_are_accessible(page, demo, section, links):
    page.set_viewport_size(TABLET)
    sign_in(page, demo.url, "admin", passwords(demo)["admin"])
    go_to(page, section)
    for name in links:
        page.get_by_role("link", name=name, exact=True).first.click()
        page.wait_for_load_state()
    assert page.evaluate("document.documentElement.scrollWidth") == TABLET["width"]
    check_accessibility(page)


def test_the_fruit_turns_and_zooms(page, fruit, screenshot):
    assert_mapped_strawberry(fruit)
    screenshot(page, "fruit")
    check_accessibility(page)
    page.mouse.move(*stage_point(page, -170))
    page.mouse.down()
    page.mouse.move(*stage_point(page, 170), steps=2)
    page.mouse.up()
    behind = drawn(page, "3d value")
    assert differs(fruit, behind)
    assert_mapped_strawberry(behind)
    page.mouse.wheel(0, 200)
    page.wait_for_timeout(300)
    assert fruit_pixels(drawn(page, "3d value")).sum() < 0.7 * fruit_pixels(behind).sum()
    page.keyboard.press("0")
    assert not differs(fruit, drawn(page, "3d value"))
    page.keyboard.press("ArrowLeft")
    assert differs(fruit, drawn(page, "3d value"))


def test_two_fingers_zoom(page, fruit):
    touch = page.context.new_cdp_session(page)
    for kind, gap_px in (("touchStart", 120), ("touchMove", 90), ("touchMove", 60)):
        points = [dict(zip("xy", stage_point(page, x), strict=True)) for x in (-gap_px, gap_px)]
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    share = fruit_pixels(drawn(page, "3d value")).sum() / fruit_pixels(fruit).sum()
    assert share == pytest.approx(0.25, abs=0.03)


def test_each_layer_has_its_own_picture_and_legend(page, fruit):
    seen = [fruit]
    for name, legend in {
        "uncertainty": "90% interval (°Brix)",
        "unaveraged": "each pixel alone",
        "distance": "1 is the limit",
        "mask": "Achene or glint",
        "shape": "Lighter is more reflective",
    }.items():
        page.get_by_role("radio", name=name).check()
        image = drawn(page, f"3d {name}")
        assert all(differs(image, other) for other in seen)
        expect(page.locator("div.legend")).to_contain_text(legend)
        seen.append(image)


def test_hovering_gives_the_value_and_clicking_the_spectrum(page, fruit):
    shoulder, apex = (readout(page, down=down) for down in (-20, 150))
    assert re.match(r"\d+\.\d °Brix\s+± 0\.\d\d \(90%\)", apex)
    assert float(apex.split()[0]) > float(shoulder.split()[0]) + 1
    page.mouse.move(*stage_point(page, -300))
    expect(page.locator(".readout")).to_be_hidden()
    page.mouse.click(*stage_point(page, down=60))
    plot = page.locator("#point-spectrum [data-drawn]")
    expect(plot).to_contain_text("This point")
    whole, point = plot.evaluate("plot => plot.data.map((line) => line.y)")
    assert whole != point and np.corrcoef(whole, point)[0, 1] > 0.99


def test_the_2d_view_s_colours_are_the_bar_s(page, fruit, screenshot):
    page.get_by_role("radio", name="2D").check()
    image = drawn(page, "2d value")
    screenshot(page, "fruit-2d")
    low, *_, high = map(float, re.findall(r"[\d.]+", page.locator(".ticks").inner_text()))
    checked = 0
    for right, down in np.random.default_rng(0).integers(-20, 70, (8, 2)).tolist():
        text = readout(page, right, down)
        if "±" in text and "filled" not in text:
            colour = image[len(image) // 2 + down, image.shape[1] // 2 + right, :3]
            step = np.abs(palette()[:, :3] - colour).sum(axis=1).argmin()
            checked += abs(low + (high - low) * step / 255 - float(text.split()[0])) < 0.2
    assert checked >= 5


def test_without_webgl_the_fruit_is_shown_flat(page, demo):
    page.add_init_script(NO_WEBGL)
    open_fruit(page, demo)
    assert fruit_pixels(drawn(page, "2d value")).mean() > 0.1
    expect(page.get_by_role("radio", name="3D")).to_be_disabled()
    expect(page.get_by_text("This browser has no WebGL")).to_be_visible()


def test_a_worker_prepares_the_downloads(page, fruit):
    page.get_by_role("button", name="Prepare downloads").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="GLB").click()
    assert download.value.suggested_filename == "R-000 Strawberry Brix v1.glb"
    assert download.value.path().read_bytes()[:4] == b"glTF"
