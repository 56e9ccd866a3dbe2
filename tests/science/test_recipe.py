import numpy as np
import pytest

from brixel.chemometrics.recipe import MODELS, PRETREATMENTS, Recipe
from brixel.errors import InputError

NM = np.arange(900.0, 1100, 2)


@pytest.mark.parametrize(
    "text",
    [
        "snv+d1(window=9)+cars+pls",
        "range(low=950.5,high=1000)+dosc(components=2,tolerance=1e-06)+ridge(penalty=1000000)",
        *(f"{name}+pls" for name in PRETREATMENTS),
        *MODELS,
    ],
)
def test_round_trips(text):
    assert str(Recipe.parse(text)) == text


def test_is_lenient_about_case_spaces_and_the_model():
    assert str(Recipe.parse(" SNV + none + D2( window = 11 )")) == "snv+d2(window=11)+pls"


def test_label_is_in_plain_words():
    recipe = Recipe.parse("range(low=950,high=1000)+d1(window=9)+mcuve+pls")
    assert recipe.label == "Bands 950 to 1000 + first derivative (window 9) + MC-UVE + PLS"


def test_a_range_is_in_the_units_of_the_axis_even_after_binning():
    steps = Recipe.parse("bin(size=5)+range(low=950,high=1000)").build(NM)
    kept = steps[1].fit_transform(steps[0].fit_transform(NM[None]))
    assert kept.tolist() == [[954, 964, 974, 984, 994]]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "a few steps"),
        ("snv++pls", "not a step"),
        ("svn+pls", "'svn' is not a step"),
        ("pls+snv", "pretreatments first"),
        ("pls+ols", "one model"),
        ("d1(width=9)", "no option 'width'"),
        ("d1(window=8)", "must be odd"),
        ("d2(order=1)", "order"),
        ("d1(window=9.5)", "whole number"),
        ("ridge(penalty=nan)", "give a number"),
        ("d1(window=9,window=11)", "twice"),
        ("d1(window=201)", "needs 201 bands"),
        ("range(low=2000)", "no band lies"),
    ],
)
def test_mistakes_are_named(text, cause):
    with pytest.raises(InputError, match=cause):
        Recipe.parse(text).build(NM)
