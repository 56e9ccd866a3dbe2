"""Looking at the viewer as a user does: by its pixels."""

import base64
import io

import numpy as np
from PIL import Image
from playwright.sync_api import expect


def drawn(page, what):
    """The canvas as RGBA, once it shows `what`, such as "3d value"."""
    expect(page.locator("[data-viewer]")).to_have_attribute("data-drawn", what, timeout=30_000)
    address = page.locator(".stage canvas:visible").evaluate("canvas => canvas.toDataURL()")
    return np.asarray(Image.open(io.BytesIO(base64.b64decode(address.split(",")[1]))), dtype=float)


def fruit_pixels(image):
    return image[..., 3] == 255


def assert_mapped_strawberry(image):
    """Simulated strawberries are broad at the top, and sweeter, so yellower, at the apex."""
    fruit = fruit_pixels(image)
    assert 0.1 < fruit.mean() < 0.6
    assert not (fruit[[0, -1]].any() or fruit[:, [0, -1]].any()), "it does not fit the frame"
    coloured = fruit & (np.ptp(image[..., :3], axis=-1) > 60)
    assert coloured.sum() > 0.6 * fruit.sum()
    rows = np.flatnonzero(fruit.any(axis=1))
    shoulder, apex = (rows[round(share * len(rows))] for share in (0.4, 0.85))
    assert fruit[shoulder].sum() > 1.2 * fruit[apex].sum()
    yellowness = image[..., 1] - image[..., 2]
    assert yellowness[apex, coloured[apex]].mean() > yellowness[shoulder, coloured[shoulder]].mean()


def stage_point(page, right=0, down=0):
    box = page.locator(".stage").bounding_box()
    return box["x"] + box["width"] / 2 + right, box["y"] + box["height"] / 2 + down
