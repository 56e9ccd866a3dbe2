"""Find the fruit in a scan: a coarse look at all of it, then a close look at each fruit."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy import ndimage

from brixel.errors import InputError
from brixel.imaging import geometry, segmentation
from brixel.imaging.numbering import Place, name_places, tray_and_side, turned_over
from brixel.imaging.outlines import across_gaps, largest_outline, separate_outlines, without_debris
from brixel.imaging.reflectance import Block, Reflectance, Window
from brixel.imaging.registration import HeightMap
from brixel.imaging.view import FruitView, Kind
from brixel.scan import Scan
from brixel.spectra import Array

_COARSE_PIXELS = 50_000
_FLESH_SAMPLE = 4_000
_LARGEST_SPOT = 0.015  # of the fruit's area


class Survey:
    """`places` holds the scan's fruit in the order of their names.

    On a tray, fruit that lie where a `known` one lay keep its name, and new ones get new numbers.
    `first_side` names the fruit of a tray's second side after those of its first.
    """

    def __init__(
        self, scan: Scan, known: Sequence[Place] = (), first_side: Sequence[Place] = ()
    ) -> None:
        self.scan = scan
        self.reflectance = Reflectance(scan)
        self._broad = segmentation.broad_bands(self.reflectance)
        self._plain_bands = segmentation.pigment_free(self.reflectance, self._broad)
        self.stride = _stride(scan)
        lit = np.flatnonzero(self.reflectance.lit_columns[:: self.stride])
        every = slice(None, None, self.stride)
        self._coarse = self.reflectance.image(self._describe, (every, every))
        sides = [self._coarse[:, lit[0]], self._coarse[:, lit[-1]]]
        ends = [] if scan.rotates else [self._coarse[0, lit], self._coarse[-1, lit]]
        self._backdrop = segmentation.Backdrop.fit(self._coarse, np.concatenate(sides + ends))
        self.outlines = self._outline(across_gaps(self._backdrop.is_fruit(self._coarse)))
        self._boxes = ndimage.find_objects(self.outlines)
        if not self._boxes:
            cause = "no fruit stands out from the background along the edges of the scan"
            raise InputError(cause, scan.cube.source)

        layout = scan.settings.layout
        self.is_tray = len(self._boxes) > 1 or (layout == "tray" and not scan.rotates)
        tray, self.side = tray_and_side(scan.name) if self.is_tray else (scan.name, "")
        found = [self._place(label) for label in range(1, len(self._boxes) + 1)]
        if self.is_tray:
            if first_side and not known:
                known = turned_over(first_side, found, scan.settings.flip)
            found = name_places(found, tray, known)
        self._labels = {place.name: label for label, place in enumerate(found, start=1)}
        self.places = sorted(found, key=lambda place: (len(place.name), place.name))

    @cached_property
    def height_map(self) -> HeightMap | None:
        if self.scan.heights is None:
            return None
        needed = ["pixel_mm"] if self.scan.rotates else ["pixel_mm", "line_mm"]
        if missing := [key for key in needed if getattr(self.scan.settings, key) is None]:
            cause = f"heights need the instrument's {' and '.join(missing)}, which is not stated"
            raise InputError(cause, self.scan.heights.name)
        return HeightMap.register(self.scan, self.outlines > 0, self.stride)

    @property
    def brightness(self) -> Array:
        """The scan's mean reflectance, on the same coarse grid as `outlines`."""
        return self._coarse.mean(axis=-1)

    def view(self, place: Place, apex: str | None = None) -> FruitView:
        """`apex` corrects the instrument's setting for this fruit."""
        label = self._labels[place.name]
        window = self._window(self._boxes[label - 1])
        kinds = self._classify(label, window)
        if not (kinds == Kind.FLESH).any():
            raise InputError(f"{place.name} shows no unsaturated flesh", self.scan.cube.source)
        heights_mm, cos_tilt = self._shape(window, kinds)
        return FruitView(
            place=place,
            side=self.side,
            reflectance=self.reflectance,
            window=window,
            kinds=kinds,
            heights_mm=heights_mm,
            cos_tilt=cos_tilt,
            apex=apex or self.scan.settings.apex,
            cut_by_frame=self._cut_by_frame(kinds),
        )

    def _describe(self, block: Block) -> Array:
        return (self._broad @ block.reflectance).transpose(0, 2, 1)

    def _outline(self, mask: Array) -> Array:
        settings = self.scan.settings
        if self.scan.rotates or settings.layout == "single":
            return largest_outline(mask)
        line_mm, pixel_mm = settings.line_mm, settings.pixel_mm
        pitch = (line_mm, pixel_mm) if line_mm and pixel_mm else (1, 1)
        return without_debris(separate_outlines(mask, pitch), self._coarse[..., self._plain_bands])

    def _place(self, label: int) -> Place:
        box = self._boxes[label - 1]
        points = (np.argwhere(self.outlines[box] == label) + [p.start for p in box]) * self.stride
        half_axes = np.maximum(2 * points.std(axis=0), 1)
        return Place(self.scan.name, *points.mean(axis=0).tolist(), *half_axes.tolist())

    def _window(self, box: Window) -> Window:
        cube = self.scan.cube
        lines, samples = (
            slice(max((part.start - 1) * self.stride, 0), min(part.stop * self.stride + 1, size))
            for part, size in zip(box, (cube.lines, cube.samples), strict=True)
        )
        return slice(0, cube.lines) if self.scan.rotates else lines, samples

    def _flesh_model(self, label: int) -> segmentation.Flesh:
        box = self._boxes[label - 1]
        lines, samples = np.nonzero(self.outlines[box] == label)
        some = slice(None, None, len(lines) // _FLESH_SAMPLE + 1)
        pixels = self._coarse[box]
        beside = pixels[lines[some], np.abs(samples[some] - 1).clip(max=pixels.shape[1] - 1)]
        return segmentation.Flesh.fit(pixels[lines[some], samples[some]], beside, self._plain_bands)

    def _classify(self, label: int, window: Window) -> Array:
        flesh_model = self._flesh_model(label)
        shape = tuple(part.stop - part.start for part in window)
        fruit, flesh = np.empty((2, *shape), dtype=bool)
        peak_counts = np.empty(shape, dtype=np.float32)

        def look(block: Block) -> None:
            pixels = self._describe(block)
            fruit[block.rows] = self._backdrop.is_fruit(pixels)
            flesh[block.rows] = flesh_model.is_flesh(pixels)
            peak_counts[block.rows] = self.reflectance.peak_counts(block, window[1])

        self.reflectance.sweep([look], window)
        fruit = _without_holes(fruit & self._territory(label, window))
        fruit &= self.reflectance.lit_columns[window[1]]
        peak_counts[~fruit] = 0
        flesh &= fruit & ~segmentation.is_saturated(
            peak_counts, self.scan.settings.saturation_counts
        )
        return _kinds(fruit, flesh)

    def _territory(self, label: int, window: Window) -> Array:
        """The coarse outline at full size, with room to grow wherever no other fruit lies."""
        lines, samples = (
            np.minimum(
                (np.arange(part.start, part.stop) + self.stride // 2) // self.stride, size - 1
            )
            for part, size in zip(window, self.outlines.shape, strict=True)
        )
        outlines = self.outlines[lines[0] : lines[-1] + 1, samples[0] : samples[-1] + 1]
        own = outlines == label
        if self.stride > 1:
            own |= ndimage.binary_dilation(own, np.ones((3, 3))) & (outlines == 0)
        return own[lines - lines[0]][:, samples - samples[0]]

    def _shape(self, window: Window, kinds: Array) -> tuple[Array, Array] | tuple[None, None]:
        """Heights, and the cosine of the tilt."""
        if self.height_map is None:
            return None, None
        pixel_mm = self.scan.settings.pixel_mm or np.nan
        line_mm = self.scan.settings.line_mm or pixel_mm
        # Sepals that lie on the shoulders stand in for them; those beyond the body are no part.
        body = kinds >= Kind.FLESH
        within = (kinds > Kind.BACKGROUND) & body.any(axis=0) & body.any(axis=1, keepdims=True)
        heights_mm = self.height_map.over(window)
        heights_mm[~within] = np.nan
        if self.scan.rotates:
            heights_mm[heights_mm <= 0] = np.nan
        geometry.fill_small_holes(heights_mm, within, pixel_mm * line_mm)
        if np.isnan(heights_mm).all():
            return None, None
        if geometry.is_hollow(heights_mm, self.scan.rotates):
            cause = "its heights show a hollow; give heights, not distances from the profiler"
            raise InputError(cause, self.scan.heights.name if self.scan.heights else "")
        if self.scan.rotates:
            return heights_mm, geometry.rotation_cos_tilt(heights_mm, pixel_mm)
        return heights_mm, geometry.relief_cos_tilt(heights_mm, line_mm, pixel_mm)

    def _cut_by_frame(self, kinds: Array) -> bool:
        """A window ends in background unless the scan ended first."""
        ends = [] if self.scan.rotates else [kinds[0], kinds[-1]]
        return any(
            (edge >= Kind.FLESH).mean() > 0.15 for edge in [kinds[:, 0], kinds[:, -1], *ends]
        )


def _stride(scan: Scan) -> int:
    """Coarse enough to bound memory, but never under 64 points across the narrow way."""
    cube = scan.cube
    wanted = int(np.ceil(np.sqrt(cube.lines * cube.samples / _COARSE_PIXELS)))
    return max(1, min(wanted, min(cube.lines, cube.samples) // 64))


def _reaches_frame(labels: Array, count: int) -> Array:
    reaches = np.zeros(count + 1, dtype=bool)
    for edge in (labels[0], labels[-1], labels[:, 0], labels[:, -1]):
        reaches[edge] = True
    return reaches


def _without_holes(mask: Array) -> Array:
    gaps, count = ndimage.label(~mask)
    return mask | ~_reaches_frame(gaps, count)[gaps]


def _kinds(fruit: Array, flesh: Array) -> Array:
    """Sort what is not flesh by its size, and by whether it reaches the outline."""
    largest_spot = max(4, _LARGEST_SPOT * fruit.sum())
    # Noise passes a few dim pixels of the calyx as flesh, and they would lengthen the fruit.
    pieces, count = ndimage.label(flesh, np.ones((3, 3)))
    flesh[flesh] = (np.bincount(pieces[flesh], minlength=count + 1) > largest_spot)[pieces[flesh]]
    other = fruit & ~flesh
    count = ndimage.label(other, output=pieces)
    small = np.bincount(pieces[other], minlength=count + 1) <= largest_spot
    on_outline = np.zeros(count + 1, dtype=bool)
    on_outline[pieces[other & ndimage.binary_dilation(~fruit)]] = True
    kind = np.select([small, on_outline], [Kind.SPOT, Kind.CALYX], Kind.PATCH).astype(np.uint8)
    kinds = flesh * np.uint8(Kind.FLESH)
    kinds[other] = kind[pieces[other]]
    return kinds
