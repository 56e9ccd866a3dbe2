"""A simulated photo of citrus from above, with shading, glare, a calyx, a shadow and a coin."""

import colorsys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy import ndimage

FRAME_MM = 280.0  # the width that the camera sees
GAMMA = 2.2
_LAMP = np.array([-0.35, -0.4, 0.85])
_GROUNDS = {
    "white": (0.88, 0.88, 0.86),
    "black": (0.05, 0.05, 0.05),
    "blue": (0.15, 0.3, 0.65),
    "wood": (0.62, 0.45, 0.25),
    "plate": (0.62, 0.45, 0.25),
}


@dataclass(frozen=True)
class Citrus:
    hue_deg: float = 30  # 20 is deep orange, 55 a lemon's yellow and 90 green
    diameter_mm: float = 70
    elongation: float = 1.05
    turn_rad: float = 0
    centre: tuple[float, float] = (0.5, 0.5)  # as shares of the frame's width and height


@dataclass(frozen=True)
class Booth:
    ground: Literal["white", "black", "blue", "wood", "plate"] = "plate"  # a plate stands on wood
    size: tuple[int, int] = (480, 360)
    light: tuple[float, float, float] = (1, 1, 1)  # the gain of red, green and blue


def render_citrus(
    fruit: Sequence[Citrus], booth: Booth, rng: np.random.Generator
) -> tuple[np.ndarray, list[np.ndarray]]:
    """8-bit RGB, and for each fruit the share of each pixel that it covers."""
    width, height = booth.size
    pixel_mm = FRAME_MM / width
    y, x = (np.mgrid[:height, :width].astype(np.float32) + 0.5) * pixel_mm
    frame_mm = np.array([width, height]) * pixel_mm
    light = _ground(booth, x - frame_mm[0] / 2, y - frame_mm[1] / 2, pixel_mm) ** GAMMA
    centres = [frame_mm * each.centre for each in fruit]
    for each, (left, top) in zip(fruit, centres, strict=True):
        reach = np.hypot(x - left - 9, y - top - 10) / (each.diameter_mm / 2)
        light *= 1 - 0.6 * np.clip((1.15 - reach) / 0.3, 0, 1)[..., None]
    image, covers = light ** (1 / GAMMA), []
    for each, (left, top) in zip(fruit, centres, strict=True):
        cover = _paint(image, each, x - left, y - top, pixel_mm, rng)
        covers.append(cover)
    image = image * booth.light * rng.normal(1, 0.01)
    noise = 2 * rng.standard_normal(image.shape, dtype=np.float32)
    return np.rint(255 * image + noise).clip(0, 255).astype(np.uint8), covers


def _ground(booth: Booth, x: np.ndarray, y: np.ndarray, pixel_mm: float) -> np.ndarray:
    image = np.full((*x.shape, 3), _GROUNDS[booth.ground], dtype=np.float32)
    if booth.ground in ("wood", "plate"):
        image *= 1 + 0.05 * np.sin(y / 1.5 + 2 * np.sin(x / 40) + 3 * np.sin(y / 11))[..., None]
        _disc(image, 12.5 - np.hypot(x - 118, y - 50), pixel_mm, (0.55, 0.54, 0.5))
    if booth.ground == "plate":
        _disc(image, 95 - np.hypot(x, y), pixel_mm, (0.9, 0.89, 0.87))
        _disc(image, 68 - np.hypot(x, y), 6, (0.83, 0.82, 0.8))
    return image


def _disc(image: np.ndarray, depth_mm: np.ndarray, blur_mm: float, rgb: Sequence[float]) -> None:
    image += np.clip(depth_mm / blur_mm + 0.5, 0, 1)[..., None] * (
        np.array(rgb, np.float32) - image
    )


def _paint(
    image: np.ndarray,
    fruit: Citrus,
    x: np.ndarray,
    y: np.ndarray,
    pixel_mm: float,
    rng: np.random.Generator,
) -> np.ndarray:
    angle = np.arctan2(y, x) - fruit.turn_rad
    oval = np.hypot(np.cos(angle) / fruit.elongation**0.5, np.sin(angle) * fruit.elongation**0.5)
    radius = fruit.diameter_mm / 2 / oval * (1 + 0.012 * np.sin(3 * angle + 1))
    cover = np.clip((radius - np.hypot(x, y)) / pixel_mm + 0.5, 0, 1)
    dimples = ndimage.gaussian_filter(rng.standard_normal(x.shape, dtype=np.float32), 1)
    on = cover > 0
    u, v = x[on] / radius[on], y[on] / radius[on]
    facing = np.column_stack([u, v, np.sqrt(np.clip(1 - u * u - v * v, 0, 1))]) @ _LAMP
    shade = 0.25 + 0.75 * facing.clip(0) + 0.1 * dimples[on]
    value = np.interp(fruit.hue_deg, [35, 60, 90], [0.95, 0.82, 0.5])
    peel = np.array(colorsys.hsv_to_rgb(fruit.hue_deg / 360 % 1, 0.88, value)) ** GAMMA
    glare = 0.45 * facing.clip(0, 1) ** 90
    colours = (peel * shade.clip(0.02)[:, None] + glare[:, None]).clip(0, 1) ** (1 / GAMMA)
    colours[np.hypot(u - 0.2, v - 0.15) < 0.09] = 0.3, 0.33, 0.14
    image[on] += cover[on, None] * (colours - image[on])
    return cover
