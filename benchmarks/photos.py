"""Segmentation of a simulated 10-megapixel photo, against correlation by NumPy sliding windows."""

import tempfile
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image

from benchmarks.timing import best_time, report_ratio
from brixel.formats.photo import read_photo
from brixel.photo.correlation import FLAT_SD, patch_correlation
from brixel.photo.segmentation import find_fruit
from brixel.simulate import Booth, Citrus, render_citrus
from brixel.spectra import Array

SIZE = (3888, 2592)  # the paper's camera
BLOCK_ROWS = 16  # blocks that fit the cache are the peer's fastest form
PEER = "NumPy sliding windows"


def sliding_correlation(pixels: Array, seed: tuple[int, int]) -> Array:
    padded = np.pad(pixels, ((1, 1), (1, 1), (0, 0)), mode="edge").astype(np.float32)
    windows = sliding_window_view(padded, (3, 3, 3))[:, :, 0]
    target = windows[seed[1], seed[0]].ravel()
    target = (target - target.mean()) / (target.std() * 27**0.5)
    r2 = []
    for top in range(0, len(windows), BLOCK_ROWS):
        patches = windows[top : top + BLOCK_ROWS].reshape(-1, 27)
        patches = patches - patches.mean(axis=1, keepdims=True)
        spread = np.einsum("ij,ij->i", patches, patches)
        squares = (patches @ target).clip(0) ** 2
        r2.append(np.where(spread >= 27 * FLAT_SD**2, squares / np.maximum(spread, 1), 0))
    return np.concatenate(r2).reshape(pixels.shape[:2])


def main() -> None:
    booth = Booth(size=(SIZE[0] // 3, SIZE[1] // 3))  # rendering is slow, so it is enlarged
    pixels, [cover] = render_citrus([Citrus()], booth, np.random.default_rng(0))
    seed = SIZE[0] // 2, SIZE[1] // 2
    with tempfile.TemporaryDirectory() as folder:
        Image.fromarray(pixels).resize(SIZE).save(path := Path(folder) / "fruit.jpg", quality=92)
        their_read_s, pixels = best_time(lambda: np.asarray(Image.open(path)))
        our_read_s, photo = best_time(lambda: read_photo(path))
    peer_s, theirs = best_time(lambda: sliding_correlation(pixels, seed))

    ours_s, ours = best_time(lambda: patch_correlation(pixels, seed))
    report_ratio("The correlation alone, at every pixel", ours_s, PEER, peer_s)
    print(f"  median difference in R2 {np.median(np.abs(ours - theirs)):.1e}")

    ours_s, [outline] = best_time(lambda: find_fruit(photo))
    report_ratio("Whole segmentation, of the reduced copy that is decoded", ours_s, PEER, peer_s)
    report_ratio("  with decoding on both sides", our_read_s + ours_s, PEER, their_read_s + peer_s)
    print(f"  area error {100 * (outline.share / (100 * cover.mean()) - 1):.2f}%")


if __name__ == "__main__":
    main()
