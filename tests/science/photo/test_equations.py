from types import SimpleNamespace

import numpy as np
import pytest

from brixel.photo.classes import class_numbers, confusion
from brixel.photo.equations import Equation
from brixel.photo.rank_sum import lowest_rank_sum, rank_sums
from tests.science.photo.citrus_shots import featured

X = featured(300).values
xg, xh, xy, xp, xw = X[:, 1] / 255, X[:, 3] / 360, (X[:, 0] + X[:, 1]) / 510, X[:, 9], X[:, 10]
FORMS = {
    3: (lambda a, g, h, c, P: a + g / xg + h / xh + c * xy + P / xp, (3, 1, 0.4, 1, 14, -4, -2)),
    4: (lambda a, g, h, c, P: a + g / xg + h / xh + c / xy + P / xp, (3, 1, 0.4, 0.5, 14, -4, -2)),
    5: (
        lambda a, g, h, c, P: a * xg**g * xh**h * xy**c * xp**P,
        (7, -0.2, -0.3, 0.1, -0.1, -0.06, -0.03),
    ),
    6: (
        lambda a, g, h, c, P: a + g * xg + h * xh + c * xy + P * xp,
        (20, -3, -50, 1, -0.2, -0.2, -0.1),
    ),
    7: (
        lambda a, g, h, c, P: a + xg**g * xh**h * xy**c + xp**P,
        (4, -0.3, -0.6, 0.2, 0.8, -0.3, -0.1),
    ),
    9: (lambda a, g, h, c, P: a + g / xg + h / xh + c * xy + P / xp, (3, 1, 0.4, 1, 14, 0, 0)),
    11: (
        lambda a, g, h, c, P: a + g / xg + h / xh + c * xy + P / xw,
        (3, 1, 0.4, 1, 400, -120, -60),
    ),
    12: (lambda a, g, h, c, P: a + g / xg + h / xh + c * xy + P / xw, (3, 1, 0.4, 1, 400, 0, 0)),
}


def made_with(number):
    """Fruit whose Brix lies in the class that its dummies say."""
    form, (a, g, h, c, p0, p1, p2) = FORMS[number]
    low, middle, high = (form(a, g, h, c, P) for P in (p0 + p1, p0 + p2, p0))
    y = np.select([low < 11, high > 14, (middle >= 11) & (middle <= 14)], [low, high, middle], -1)
    return X[y > 0], y[y > 0]


@pytest.mark.parametrize("number", FORMS)
def test_an_equation_recovers_the_coefficients_that_made_the_data(number):
    features, y = made_with(number)
    assert np.bincount(class_numbers(y, (11, 14)), minlength=3).min() >= 5
    found = list(Equation(number).fit(features, y).coefficients.values())
    assert found == pytest.approx(FORMS[number][1][: len(found)], rel=1e-5)


@pytest.mark.parametrize(("number", "first"), [(3, 9), (5, 9), (7, 9), (11, 12)])
def test_the_dummies_of_a_prediction_come_from_the_first_stage(number, first):
    features, y = made_with(number)
    estimate = Equation(first).fit(features, y).predict(X)
    form, (a, g, h, c, p0, p1, p2) = FORMS[number]
    P = p0 + p1 * (estimate < 11) + p2 * ((estimate >= 11) & (estimate <= 14))
    assert Equation(number).fit(features, y).predict(X) == pytest.approx(form(a, g, h, c, P))


def test_a_class_without_fruit_drops_its_dummy():
    features, y = made_with(3)
    found = Equation(3).fit(features[y <= 14], y[y <= 14]).coefficients
    assert [found["p0"], found["p1"], found["p2"]] == pytest.approx([12, -2, 0])


@pytest.mark.parametrize("number", FORMS)
def test_a_red_fruit_gets_a_value_and_a_blank_one_none(number):
    odd = np.array([X[0], X[0] * np.nan])
    odd[0, 3] = -5
    assert np.isnan(Equation(number).fit(*made_with(number)).predict(odd)).tolist() == [False, True]


def test_both_limits_belong_to_the_middle_class():
    found = confusion([10.9, 11, 14, 14.1, 12], [11, 11, 14.1, 15, None], (11, 14))
    assert found["matrix"] == [[0, 1, 0], [0, 1, 1], [0, 0, 1]]
    assert (found["count"], found["accuracy"], found["commonest_share"]) == (4, 0.5, 0.5)


def test_the_lowest_rank_sum_need_not_have_the_lowest_error():
    table = np.array([[0.9, -0.3, 1.0, 0.5], [0.8, 0.1, 0.9, 0.6], [0.7, 0.2, 1.1, 0.4]])
    assert rank_sums(table).tolist() == [8, 5, 11]
    y, wobble = np.arange(10.0), np.resize([1, -1], 10)
    trials = [
        SimpleNamespace(cross_validated=y + size * wobble + bias, rmsec=fit, rmsecv=size)
        for size, bias, fit in ((1, 0.2, 0.9), (1.1, 0, 0.5), (2, 0.1, 0.7))
    ]
    assert lowest_rank_sum(trials, y) is trials[1]
