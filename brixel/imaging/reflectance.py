"""Raw counts to reflectance, a few lines at a time."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from brixel.cube import Cube
from brixel.errors import InputError
from brixel.parallel import ordered_map
from brixel.scan import Scan
from brixel.spectra import Array

Window = tuple[slice, slice]  # lines, samples

_BLOCK_VALUES = 600_000  # few enough to stay in cache, and enough to dwarf the cost of a call
_BLOCKS_PER_TASK = 12
# Shares of the usual white signal under which a band, a column or one element is taken as dead.
_DEAD_BAND, _UNLIT_COLUMN, _DEAD_ELEMENT = 0.01, 0.05, 0.2


@dataclass(frozen=True)
class Block:
    rows: slice  # counted within the window
    counts: Array  # (lines, bands, samples), as stored
    reflectance: Array  # the same in float32


class Reflectance:
    """(counts - dark) / (white - dark), scaled for exposure, over the scan's usable range."""

    def __init__(self, scan: Scan) -> None:
        self.scan = scan
        self.bands = _band_range(scan)
        self.axis = scan.cube.axis.take(self.bands)
        self._dark = scan.dark.mean_frame[self.bands]
        self._white = self._white_signal(scan.white)

        by_band = np.median(self._white, axis=1)
        if not by_band.max() > 0.05 * np.median(np.abs(self._dark)):
            raise InputError(f"it is no brighter than {scan.dark.source}", scan.white.source)
        self.band_strength = by_band / by_band.max()
        self.live_bands = (self.band_strength > _DEAD_BAND) & scan.cube.good_bands[self.bands]
        if not self.live_bands.any():
            raise InputError("its bbl marks every usable band as bad", scan.cube.source)
        relative = self._white[self.live_bands] / by_band[self.live_bands, None]
        by_column = np.median(relative, axis=0)
        self.lit_columns = by_column > _UNLIT_COLUMN
        expected = np.outer(by_band * self.live_bands, by_column * self.lit_columns)
        self._sound = (expected > 0) & (self._white > _DEAD_ELEMENT * expected)
        self._dead = (expected > 0) & ~self._sound

    def stream[Result](
        self,
        work: Callable[[Block], Result],
        window: Window,
        heights_mm: Array | None = None,
        lines_multiple: int = 1,
    ) -> Iterator[Result]:
        """Run `work` on each block of the window, in order of lines, on all cores.

        Given the window's heights, each pixel is divided by the white stack at its height.
        A block's arrays are reused, so `work` must copy what it keeps of them.
        """
        lines, columns = window
        total = len(range(self.scan.cube.lines)[lines])
        frame = self.scan.cube.counts()[0, self.bands, columns]
        step = max(1, _BLOCK_VALUES // frame.size)
        if lines_multiple <= 4 * step:
            step = lines_multiple * max(1, step // lines_multiple)
        dark = _laid_out_like(frame, self._dark[:, columns])
        gain = _laid_out_like(frame, self._reciprocal(self._white)[:, columns])
        mend = _mender(self._dead[:, columns], self._sound[:, columns])

        def run(first: int) -> list[Result]:
            counts = self.scan.cube.counts()[lines, self.bands, columns]
            buffer = np.empty_like(counts[:step], dtype=np.float32)
            results = []
            for start in range(first, min(first + step * _BLOCKS_PER_TASK, total), step):
                rows = slice(start, min(start + step, total))
                block = buffer[: rows.stop - start]
                np.copyto(block, counts[rows], casting="unsafe")
                block -= dark
                block *= gain if heights_mm is None else self._stack_gain(heights_mm[rows], columns)
                if counts.dtype.kind == "f":
                    np.nan_to_num(block, copy=False, posinf=0, neginf=0)
                if (ignored := self.scan.cube.ignore_value) is not None:
                    block[counts[rows] == ignored] = 0
                mend(block)
                results.append(work(Block(rows, counts[rows], block)))
            return results

        for results in ordered_map(run, range(0, total, step * _BLOCKS_PER_TASK)):
            yield from results

    def sweep(
        self,
        visitors: Sequence[Callable[[Block], None]],
        window: Window,
        heights_mm: Array | None = None,
        lines_multiple: int = 1,
    ) -> None:
        """Show every block to each visitor, from any thread, so that they share one read."""

        def show(block: Block) -> None:
            for visit in visitors:
                visit(block)

        deque(self.stream(show, window, heights_mm, lines_multiple), maxlen=0)

    def image(
        self, work: Callable[[Block], Array], window: Window, heights_mm: Array | None = None
    ) -> Array:
        """Join the (lines, ...) arrays that `work` makes of the blocks."""
        total = len(range(self.scan.cube.lines)[window[0]])
        joined = None
        for rows, part in self.stream(lambda block: (block.rows, work(block)), window, heights_mm):
            if joined is None:
                joined = np.empty((total, *part.shape[1:]), part.dtype)
            joined[rows] = part
        assert joined is not None
        return joined

    def peak_counts(self, block: Block, columns: slice) -> Array:
        """Each pixel's highest count, leaving out dead elements, which may be stuck at the top."""
        sound = self._sound[:, columns]
        counts = block.counts if sound.all() else np.where(sound, block.counts, 0)
        # Zero is also a real reading in a dark band, so only other marks spoil a pixel.
        if ignored := self.scan.cube.ignore_value:
            return np.where((counts == ignored).any(axis=1), np.nan, counts.max(axis=1))
        return counts.max(axis=1)

    def _white_signal(self, white: Cube) -> Array:
        """White above dark, as it would be at the scan's exposure."""
        signal = (white.mean_frame - self.scan.white_dark.mean_frame)[self.bands]
        return np.nan_to_num(signal) * np.float32(_exposure_ratio(self.scan, white))

    def _reciprocal(self, white: Array) -> Array:
        return np.divide(1, white, out=np.zeros_like(white), where=self._sound)

    @cached_property
    def _stack(self) -> Array:
        """(panels, bands, samples). Elements that are not sound are huge, so their gain is nil."""
        signals = np.stack([self._white_signal(cube) for cube in self.scan.white_stack.values()])
        return np.where(self._sound & (signals > 0), signals, np.float32(1e30))

    def _stack_gain(self, heights_mm: Array, columns: slice) -> Array:
        levels = np.array(list(self.scan.white_stack), dtype=np.float32)
        heights_mm = np.nan_to_num(heights_mm, nan=float(levels[0]))
        below = np.clip(np.searchsorted(levels, heights_mm) - 1, 0, len(levels) - 2)
        share = (heights_mm - levels[below]) / (levels[below + 1] - levels[below])
        panels = np.arange(below.min(), below.max() + 2)[:, None, None]
        weights = (panels == below) * (1 - share) + (panels == below + 1) * share
        stack = self._stack[below.min() : below.max() + 2, :, columns]
        white = np.einsum("pls,pbs->lbs", weights, stack)
        return np.reciprocal(white, out=white)


def _band_range(scan: Scan) -> slice:
    axis, limits = scan.cube.axis, scan.settings.bands_nm
    if limits is None:
        return slice(0, len(axis))
    inside = np.flatnonzero((axis.values >= limits[0]) & (axis.values <= limits[1]))
    if axis.unit != "nm" or len(inside) < 2:
        cause = f"bands_nm is {limits[0]:g} to {limits[1]:g}, but the cube has {axis}"
        raise InputError(cause, scan.cube.source)
    return slice(int(inside[0]), int(inside[-1]) + 1)


def _exposure_ratio(scan: Scan, white: Cube) -> float:
    settings = scan.settings
    scene_ms = scan.cube.exposure_ms or settings.exposure_ms
    white_ms = white.exposure_ms or settings.white_exposure_ms or settings.exposure_ms
    if scene_ms and white_ms:
        return scene_ms / white_ms
    if scene_ms or white_ms:
        stated, silent = (scan.cube, white) if scene_ms else (white, scan.cube)
        key = "white_exposure_ms" if scene_ms else "exposure_ms"
        cause = f"its exposure is unknown, but that of {stated.source} is stated; set {key}"
        raise InputError(cause, silent.source)
    return 1.0


def _laid_out_like(frame: Array, values: Array) -> Array:
    copy = np.empty_like(frame, dtype=np.float32)
    copy[:] = np.nan_to_num(values)
    return copy


def _mender(dead: Array, sound: Array) -> Callable[[Array], None]:
    """A function that bridges a block's dead detector elements from the bands beside them."""
    if not dead.any():
        return lambda block: None
    band, column = np.nonzero(dead)
    order = np.arange(len(dead))[:, None]
    before = np.maximum.accumulate(np.where(sound, order, -1))[band, column]
    after = np.minimum.accumulate(np.where(sound, order, len(dead))[::-1])[::-1][band, column]
    before = np.where(before < 0, after, before)
    after = np.where(after == len(dead), before, after)
    share = ((band - before) / np.maximum(after - before, 1)).astype(np.float32)

    def mend(block: Array) -> None:
        low, high = block[:, before, column], block[:, after, column]
        block[:, band, column] = low + share * (high - low)

    return mend
