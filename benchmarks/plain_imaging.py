"""The peer: scans mapped as a competent, vectorised spectral + SciPy + scikit-learn script does.

As a program it segments and maps a folder: `python -m benchmarks.plain_imaging TRAINING SCANS OUT`.
"""

import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import spectral
import tifffile
from scipy.signal import savgol_filter
from skimage.filters import threshold_otsu
from sklearn.cross_decomposition import PLSRegression
from sklearn.decomposition import PCA


@dataclass
class PlainModel:
    snv: bool
    derivative: int | None  # 0 smooths
    components: int

    def pretreat(self, X: np.ndarray) -> np.ndarray:
        if self.snv:
            X = (X - X.mean(axis=1, keepdims=True)) / X.std(axis=1, keepdims=True)
        if self.derivative is not None:
            X = savgol_filter(X, 9, 2, deriv=self.derivative, axis=1)
        return X

    def fit(self, X: np.ndarray, y: np.ndarray) -> PlainModel:
        self.pls = PLSRegression(self.components, scale=False).fit(self.pretreat(X), y)
        self.precision = np.linalg.inv(np.atleast_2d(np.cov(self.pls.x_scores_.T)))
        return self

    def values_and_distances(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        scores = self.pls.transform(self.pretreat(X))
        values = scores @ self.pls.y_loadings_[0] + self.pls.intercept_[0]
        return values, ((scores @ self.precision) * scores).sum(axis=1)


def load(header: Path) -> np.ndarray:
    return np.asarray(spectral.open_image(str(header)).load())


def references(folder: Path) -> tuple[np.ndarray, np.ndarray]:
    return load(folder / "WHITEREF.hdr").mean(axis=0), load(folder / "DARKREF.hdr").mean(axis=0)


def reflectance(header: Path, white: np.ndarray, dark: np.ndarray) -> np.ndarray:
    return (load(header) - dark) / (white - dark)


def flesh_mask(cube: np.ndarray) -> np.ndarray:
    """The strawberry paper's: a threshold on one band, then Otsu on the first component."""
    fruit = cube[:, :, cube.shape[2] // 6] > 0.2
    pixels = cube[fruit]
    first = PCA(1).fit_transform(pixels / pixels.mean(axis=1, keepdims=True))[:, 0]
    above = first > threshold_otsu(first)
    fruit[fruit] = above if above.mean() > 0.5 else ~above
    return fruit


def map_folder() -> None:
    training, scans, out = map(Path, sys.argv[1:])
    with np.load(training) as stored:
        model = PlainModel(True, 1, int(stored["components"])).fit(stored["X"], stored["y"])
    white, dark = references(scans)
    out.mkdir(exist_ok=True)
    for header in sorted(scans.glob("S-*.hdr")):
        cube = reflectance(header, white, dark)
        flesh = flesh_mask(cube)
        values, distances = model.values_and_distances(cube[flesh])
        image = np.full(flesh.shape, np.nan, dtype=np.float32)
        image[flesh] = values
        tifffile.imwrite(out / f"{header.stem}.tif", image)
        print(header.stem, values.mean(), np.median(distances))


if __name__ == "__main__":
    map_folder()
