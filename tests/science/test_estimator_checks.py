import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from brixel.chemometrics import pretreatment, regression
from brixel.chemometrics.auto import Auto
from brixel.chemometrics.pls import PLS
from brixel.chemometrics.stacking import Stacking
from tests.science.point_spectra import table

ESTIMATORS = [
    *(cls() for cls in pretreatment.Transformer.__subclasses__()),
    regression.OLS(),
    regression.Ridge(),
    regression.KernelRidge(),
    Stacking(),
    Auto(),
]
BY_DESIGN = {"check_estimators_nan_inf": "a fitted step passes a masked pixel's NaN through"}


@pytest.mark.filterwarnings("ignore:.*does not inherit from")
@pytest.mark.parametrize("estimator", ESTIMATORS, ids=lambda estimator: type(estimator).__name__)
def test_passes_the_scikit_learn_checks(estimator):
    check_estimator(estimator, expected_failed_checks=BY_DESIGN, on_skip=None)


def test_fitting_refuses_nan():
    spectra = table(10)
    spectra.values[0, 0] = float("nan")
    with pytest.raises(ValueError, match="NaN"):
        PLS().fit(spectra.values, spectra.traits["brix"])


def test_steps_work_in_a_scikit_learn_search():
    spectra = table(40)
    search = GridSearchCV(make_pipeline(pretreatment.SNV(), PLS()), {"pls__n_components": [1, 4]})
    assert search.fit(spectra.values, spectra.traits["brix"]).best_score_ > 0.8
