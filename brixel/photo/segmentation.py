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
from brixel.photo.regions import MAX_ELONGATION, in_frame, round_regions, stable_region
from brixel.spectra import Array

SEARCH_SIDE = 224
FRUIT_SIDE = 256  # of the cut-out in which an outline is finished
MAX_BRIGHTENING = 4.0
R2_THRESHOLDS = 1 - np.geomspace(0.8, 0.01, 9)
MIN_CLARITY = 0.5
# Warm light gives a plate or a coin some purity, but less than it gives the table around them.
# Between these two, a fruit must be purer than its surroundings.
MIN_PURITY, SURE_PURITY = 0.4, 0.65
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
    has_peel_colour: bool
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
    small = image.resize(tuple(size), Image.Resampling.BILINEAR, reducing_gap=2)
    rgb = np.asarray(small, dtype=np.float32) / 255
    brightening = 1 / max(float(np.quantile(rgb, 0.999)), 1 / MAX_BRIGHTENING)
    rgb = np.minimum(rgb * brightening, 1)
    return _Scene(rgb, edge_colours(rgb), brightening, np.array(image.size) / size)


def _purity(rgb: Array) -> Array:
    """Carotenoids and chlorophyll both absorb blue, so any peel has little of it."""
    brightest = np.maximum(rgb[..., 0], rgb[..., 1])
    return (brightest - rgb[..., 2]) / (brightest + 0.05)


def _swept(scene: _Scene) -> list[Ellipse]:
    red, green, blue = np.moveaxis(scene.rgb, -1, 0)
    maps = (
        (np.maximum(red, green) - blue, np.linspace(0.08, 0.8, 10)),
        (_purity(scene.rgb), np.linspace(0.25, 0.88, 8)),
        ((red - green) / (red + green + 0.1), np.linspace(0.1, 0.45, 4)),
        ((green - red) / (red + green + 0.1), np.linspace(-0.15, 0.1, 4)),
    )
    return list(round_regions(maps))


def _automatic(scene: _Scene) -> list[_Candidate]:
    fruit: list[_Candidate] = []
    for found in _ranked(scene, _swept(scene)):
        if found.clarity < MIN_CLARITY or not found.has_peel_colour:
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
    regions = [*_swept(scene), *round_regions([(-unlike, -np.geomspace(6, 60, 8))])]
    regions += _grown(scene, seed)[1]

    def merit(found: _Candidate) -> float:
        inside = sample(unlike[..., None], found.ellipse.points(16, np.linspace(0.2, 0.9, 5)))
        return found.score * (0.25 + float(np.mean(inside < 25)))

    ranked = _ranked(scene, (r for r in regions if r.reach(seed) < 1.2))
    under = [f for f in ranked if f.ellipse.reach(seed) < 1.05 and f.clarity >= MIN_CLARITY / 2]
    return sorted(under, key=merit)[-1:]


def _ranked(scene: _Scene, regions: Iterable[Ellipse]) -> list[_Candidate]:
    distinct: list[Ellipse] = []
    for region in regions:
        if not any(region.resembles(other, 0.08) for other in distinct):
            distinct.append(region)
    judged = (_judged(scene, ellipse) for ellipse in distinct)
    return sorted(filter(None, judged), key=lambda found: -found.score)


def _judged(scene: _Scene, start: Ellipse) -> _Candidate | None:
    edge = trace(scene.colours, start, rays=72, band=0.3, steps=15)
    ellipse = Ellipse.fit(edge.points[edge.seen])
    if ellipse is None or ellipse.elongation > MAX_ELONGATION or edge.seen.mean() < 0.3:
        return None
    rings = _purity(sample(scene.rgb, ellipse.points(16, np.array([0.3, 0.5, 0.7, 0.9, 1.25]))))
    purity, around = float(np.median(rings[:, :-1])), float(np.median(rings[:, -1]))
    has_peel_colour = purity >= min(max(around, MIN_PURITY), SURE_PURITY)
    raggedness = float(np.std(ellipse.reach(edge.points[edge.seen])))
    clarity = edge.clarity / (1 + (raggedness / 0.08) ** 4)
    # Of two fruit-like things, such as a fruit and a brass coin, the larger is the subject.
    score = clarity * max(purity, 0.1) * ellipse.radius**0.25
    return _Candidate(ellipse, clarity, has_peel_colour, score)


def _seed(scene: _Scene, ellipse: Ellipse) -> Array:
    """The point of most typical colour, which avoids glare and the calyx."""
    points = ellipse.points(12, np.array([0.15, 0.35, 0.55])).reshape(-1, 2)
    points = points[np.argsort(~in_frame(points, scene.rgb.shape), kind="stable")]
    colours = sample(scene.colours, points)
    typical = points[np.linalg.norm(colours - np.median(colours, axis=0), axis=1).argmin()]
    return typical.clip(0, np.array(scene.rgb.shape[1::-1]) - 1)


def _grown(scene: _Scene, seed: Array) -> tuple[float, list[Ellipse]]:
    """The paper's region, and its threshold."""
    x, y = np.rint(seed).astype(int).clip(0, np.array(scene.rgb.shape[1::-1]) - 1)
    r2 = patch_correlation(np.rint(scene.rgb * 255).astype(np.uint8), (x, y))
    threshold, ellipses = stable_region(r2, R2_THRESHOLDS, (x, y))
    return threshold, [ellipse for ellipse in ellipses if ellipse.reach(seed) < 1]


def _correlated(scene: _Scene, found: _Candidate, seed: Array) -> _Candidate:
    threshold, ellipses = _grown(scene, seed)
    for grown in _ranked(scene, ellipses):
        if grown.score >= 0.95 * found.score and grown.ellipse.resembles(found.ellipse, 0.25):
            return replace(grown, threshold=threshold)
    return found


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
    rgb = np.minimum(np.asarray(cut_out, dtype=np.float32) * (scene.brightening / 255), 1)
    colours = edge_colours(ndimage.gaussian_filter(rgb, (0.8, 0.8, 0)))
    stretch = scene.scale * zoom
    centre = ((ellipse.centre + 0.5) * scene.scale - low) * zoom - 0.5
    start = Ellipse(centre, ellipse.form / np.outer(stretch, stretch))
    edge = trace(colours, start, rays=180, band=0.25, steps=40)
    return (edge.points + 0.5) / zoom + low
