"""Find the fruit in a photo.

A sweep of colour thresholds finds round things of a peel's colour, and so a seed on each. The
paper's correlation grows a region from the seed, and the edge near that region is the outline.
Correlation is blind to brightness and saturation, so it cannot tell an orange from a wooden table:
where its region has the poorer edge, the sweep's region is used.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
from PIL import Image
from scipy import ndimage

from brixel.errors import InputError
from brixel.formats.photo import Photo
from brixel.photo.correlation import patch_correlation
from brixel.photo.edge import edge_colours, sample, trace
from brixel.photo.ellipse import Ellipse
from brixel.photo.outline import Outline
from brixel.photo.regions import MAX_ELONGATION, Region, in_frame, round_regions
from brixel.spectra import Array

SEARCH_SIDE = 224
FRUIT_SIDE = 320  # of the cut-out in which an outline is finished
MAX_BRIGHTENING = 4.0
R2_THRESHOLDS = 1 - np.geomspace(0.8, 0.01, 9)
MIN_CLARITY = 0.5
MIN_PURITY = 0.35
# Another fruit scores at least this share of the best, and has this share of its radius.
PEER_SCORE, PEER_RADIUS = 0.7, 0.5


@dataclass(frozen=True, eq=False)
class _Scene:
    """The photo at the size at which it is searched, with its exposure evened out."""

    rgb: Array  # from 0 to 1
    colours: Array
    brightening: float
    scale: Array  # the photo's `pixels` per pixel of the scene


@dataclass(frozen=True, eq=False)
class _Candidate:
    ellipse: Ellipse
    clarity: float
    purity: float
    score: float
    threshold: float | None = None


def find_fruit(photo: Photo, click: tuple[float, float] | None = None) -> list[Outline]:
    """Largest first. A click, as (x, y) in the upright file's pixels, gives only that fruit."""
    scene = _scene(photo)
    if click is not None:
        if not (0 <= click[0] <= photo.width and 0 <= click[1] <= photo.height):
            raise InputError("the click lies outside the photo", photo.source)
        seed = np.array(click) / photo.scale / scene.scale - 0.5
        seeded = [(found, seed) for found in _clicked(scene, seed)]
    else:
        seeded = [(found, _seed(scene, found.ellipse)) for found in _automatic(scene)]
    outlines = [_outline(photo, scene, _correlated(scene, *pair), pair[1]) for pair in seeded]
    return sorted(outlines, key=lambda outline: -outline.share)


def _scene(photo: Photo) -> _Scene:
    image = Image.fromarray(photo.pixels)
    size = np.rint(np.array(image.size) * SEARCH_SIDE / max(image.size)).astype(int)
    rgb = np.asarray(image.resize(tuple(size), Image.Resampling.BILINEAR, reducing_gap=2)) / 255
    brightening = 1 / max(float(np.quantile(rgb.max(axis=2), 0.998)), 1 / MAX_BRIGHTENING)
    rgb = np.minimum(rgb * brightening, 1)
    return _Scene(rgb, edge_colours(rgb), brightening, np.array(image.size) / size)


def _purity(rgb: Array) -> Array:
    """Carotenoids and chlorophyll both absorb blue, so any peel has little of it."""
    brightest = np.maximum(rgb[..., 0], rgb[..., 1])
    return (brightest - rgb[..., 2]) / (brightest + 0.05)


def _swept(scene: _Scene) -> list[Region]:
    red, green, blue = np.moveaxis(scene.rgb, -1, 0)
    maps = (
        (np.maximum(red, green) - blue, np.linspace(0.08, 0.8, 10)),
        (_purity(scene.rgb), np.linspace(0.25, 0.88, 8)),
        ((red - green) / (red + green + 0.1), np.linspace(0.1, 0.45, 4)),
        ((green - red) / (red + green + 0.1), np.linspace(-0.15, 0.1, 4)),
    )
    return [region for likeness, levels in maps for region in round_regions(likeness, levels)]


def _automatic(scene: _Scene) -> list[_Candidate]:
    fruit: list[_Candidate] = []
    for found in _ranked(scene, _swept(scene)):
        if found.clarity < MIN_CLARITY or found.purity < MIN_PURITY:
            continue
        if not fruit or (_is_peer(found, fruit[0]) and all(_apart(found, f) for f in fruit)):
            fruit.append(found)
    return fruit


def _is_peer(found: _Candidate, best: _Candidate) -> bool:
    large = found.ellipse.radius >= PEER_RADIUS * best.ellipse.radius
    return large and found.score >= PEER_SCORE * best.score


def _apart(one: _Candidate, other: _Candidate) -> bool:
    a, b = one.ellipse, other.ellipse
    return bool(min(a.reach(b.centre), b.reach(a.centre)) > 1.2)


def _clicked(scene: _Scene, seed: Array) -> list[_Candidate]:
    """Whatever round thing lies under the click, be it of a peel's colour or not."""
    clicked = sample(scene.colours, seed[None])[0]
    unlike = np.linalg.norm(scene.colours - clicked, axis=-1)
    regions = [*_swept(scene), *round_regions(-unlike, -np.geomspace(6, 60, 8))]
    regions += _correlation_regions(scene, seed)

    def merit(found: _Candidate) -> float:
        inside = sample(unlike[..., None], found.ellipse.points(16, np.linspace(0.2, 0.9, 5)))
        return found.score * (0.25 + float(np.mean(inside < 25)))

    ranked = _ranked(scene, (r for r in regions if r.ellipse.reach(seed) < 1.2))
    under = [f for f in ranked if f.ellipse.reach(seed) < 1.05 and f.clarity >= MIN_CLARITY / 2]
    return sorted(under, key=merit)[-1:]


def _ranked(scene: _Scene, regions: Iterable[Region]) -> list[_Candidate]:
    distinct: list[Ellipse] = []
    for region in regions:
        if not any(region.ellipse.resembles(other, 0.08) for other in distinct):
            distinct.append(region.ellipse)
    judged = (_judged(scene, ellipse) for ellipse in distinct)
    return sorted(filter(None, judged), key=lambda found: -found.score)


def _judged(scene: _Scene, start: Ellipse) -> _Candidate | None:
    edge = trace(scene.colours, start, rays=72, band=0.3, steps=15)
    ellipse = Ellipse.fit(edge.points[edge.seen])
    if ellipse is None or ellipse.elongation > MAX_ELONGATION or edge.seen.mean() < 0.3:
        return None
    inside = ellipse.points(16, np.linspace(0.3, 0.9, 4))
    purity = float(np.median(_purity(sample(scene.rgb, inside))))
    raggedness = float(np.std(ellipse.reach(edge.points[edge.seen])))
    clarity = edge.clarity / (1 + (raggedness / 0.08) ** 4)
    # Of two fruit-like things, such as a fruit and a brass coin, the larger is the subject.
    return _Candidate(ellipse, clarity, purity, clarity * max(purity, 0.1) * ellipse.radius**0.25)


def _seed(scene: _Scene, ellipse: Ellipse) -> Array:
    """The point of most typical colour, which avoids glare and the calyx."""
    points = ellipse.points(12, np.array([0.15, 0.35, 0.55])).reshape(-1, 2)
    points = points[np.argsort(~in_frame(points, scene.rgb.shape), kind="stable")]
    colours = sample(scene.colours, points)
    typical = points[np.linalg.norm(colours - np.median(colours, axis=0), axis=1).argmin()]
    return typical.clip(0, np.array(scene.rgb.shape[1::-1]) - 1)


def _correlation_regions(scene: _Scene, seed: Array) -> list[Region]:
    x, y = np.rint(seed).astype(int).clip(0, np.array(scene.rgb.shape[1::-1]) - 1)
    r2 = patch_correlation(np.rint(scene.rgb * 255).astype(np.uint8), (x, y))
    return [r for r in round_regions(r2, R2_THRESHOLDS) if r.ellipse.reach(seed) < 1]


def _correlated(scene: _Scene, found: _Candidate, seed: Array) -> _Candidate:
    """The paper's region, at the threshold where its area changes least."""
    regions = _correlation_regions(scene, seed)
    if len(regions) < 2:
        return found
    stable = regions[np.abs(np.diff(np.log([region.area for region in regions]))).argmin()]
    grown = _judged(scene, stable.ellipse)
    if grown is None or grown.score < 0.95 * found.score or grown.ellipse.reach(seed) > 1:
        return found
    same_thing = grown.ellipse.resembles(found.ellipse, 0.25)
    return replace(grown, threshold=stable.threshold) if same_thing else found


def _outline(photo: Photo, scene: _Scene, found: _Candidate, seed: Array) -> Outline:
    points = _finished(photo, scene, found.ellipse) * photo.scale
    size = photo.width, photo.height
    x, y = (seed + 0.5) * scene.scale * photo.scale
    return Outline(points.clip(0, size), size, (float(x), float(y)), found.threshold)


def _finished(photo: Photo, scene: _Scene, ellipse: Ellipse) -> Array:
    """Trace again in a sharper cut-out. Points are measured from the corner of `photo.pixels`."""
    image = Image.fromarray(photo.pixels)
    around = (ellipse.points(32, np.array([1.4]))[:, 0] + 0.5) * scene.scale
    low, high = around.min(axis=0).clip(0), np.minimum(around.max(axis=0), image.size)
    size = np.rint((high - low) * FRUIT_SIDE / (high - low).max()).astype(int).clip(1)
    cut_out = image.resize(tuple(size), Image.Resampling.BILINEAR, (*low, *high))
    zoom = size / (high - low)
    rgb = np.minimum(np.asarray(cut_out) * (scene.brightening / 255), 1)
    colours = edge_colours(ndimage.gaussian_filter(rgb, (0.8, 0.8, 0)))
    stretch = scene.scale * zoom
    centre = ((ellipse.centre + 0.5) * scene.scale - low) * zoom - 0.5
    start = Ellipse(centre, ellipse.form / np.outer(stretch, stretch))
    edge = trace(colours, start, rays=180, band=0.25, steps=40)
    return (edge.points + 0.5) / zoom + low
