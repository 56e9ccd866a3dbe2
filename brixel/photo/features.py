"""What is measured on a photographed fruit. The features stand where a spectrum has bands."""

import numpy as np

from brixel.spectra import Array, Axis

# Stored models refer to features by position, so new ones go at the end.
FEATURES = {
    "red": "Red (0 to 255)",
    "green": "Green (0 to 255)",
    "blue": "Blue (0 to 255)",
    "hue_deg": "Hue (°)",
    "saturation_percent": "Saturation (%)",
    "intensity": "Intensity (0 to 255)",
    "lab_l": "L*",
    "lab_a": "a*",
    "lab_b": "b*",
    "share_percent": "Share of the frame (%)",
    "weight_g": "Weight (g)",
}
RED, GREEN, HUE, SHARE, WEIGHT = map(
    list(FEATURES).index, ("red", "green", "hue_deg", "share_percent", "weight_g")
)
AXIS = Axis(np.arange(1.0, len(FEATURES) + 1), "feature")
# Hue wraps at blue, which no peel is. Reds such as 355° and 5° then become -5° and 5°, so that
# the plain mean over a fruit's shots is a mean of angles.
LOWEST_HUE_DEG = -120.0


def colour_features(pixels: Array) -> Array:
    """The first nine features, of the (pixels, 3) sRGB values of one fruit.

    As in the paper, the mean colour is converted. Its hue is the direction of the sum of the
    pixels' hue vectors, so glare, which has no hue, has no say.
    """
    from skimage.color import rgb2lab

    red, green, blue = rgb = pixels.mean(axis=0)
    hue = np.degrees(np.arctan2(np.sqrt(3) * (green - blue), 2 * red - green - blue))
    hue = (hue - LOWEST_HUE_DEG) % 360 + LOWEST_HUE_DEG
    saturation = 100 * (1 - rgb.min() / rgb.mean()) if rgb.any() else 0.0
    return np.array([*rgb, hue, saturation, rgb.mean(), *rgb2lab(rgb / 255)])


def feature_labels(axis: Axis) -> list[str]:
    labels = list(FEATURES.values())
    return [labels[int(number) - 1] for number in axis.values]
