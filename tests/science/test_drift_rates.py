"""A seeded sample of benchmarks/drift_rates.py."""

import pytest

from benchmarks.drift_rates import simulated, simulated_cases, verdicts


@pytest.fixture(scope="module")
def populations():
    return simulated(800, 0), simulated(600, 1, brix=12), simulated(100, 2, drift=1)


@pytest.mark.parametrize(("method", "models"), [("pls", 4), ("auto", 1)])
def test_alarm_rates_on_simulated_fruit(populations, method, models):
    found = verdicts(*(simulated_cases(populations, method, 100, s, 8) for s in range(models)))

    def rate(kind):
        calls = [call for name in found if name.startswith(kind) for call in found[name]]
        return calls.count("drift") / len(calls)

    assert rate("same fruit") <= 0.05
    assert rate("sweeter") <= 0.05
    assert rate("bias") >= 0.9
    assert rate("other instrument") >= 0.9
