import pytest

from benchmarks.drift_rates import cabernet_cases, instrument_cases, instrument_pairs, verdicts
from brixel.formats.table import read_spectra

pytestmark = pytest.mark.parametrize("method", ["pls", "auto"])


def test_random_cabernet_batches(data, method):
    grapes = read_spectra(data / "spectra/grape_cabernet.csv")
    found = verdicts(*(cabernet_cases(grapes, method, 100, seed, 5) for seed in range(6)))
    biased = found.pop("bias of one RMSE, 20 readings")
    healthy = [verdict for each in found.values() for verdict in each]
    assert healthy.count("drift") <= 0.05 * len(healthy)
    assert biased.count("drift") >= 0.9 * len(biased)


def test_a_change_of_instrument_is_drift_without_readings(data, method):
    for name, trait, old, new in instrument_pairs(data):
        (calls,) = verdicts(instrument_cases(old, new, trait, method, 10)).values()
        assert calls.count("drift") >= 9, name
