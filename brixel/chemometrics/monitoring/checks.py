"""A figure with its limits, which is what every test of a batch comes down to."""

from dataclasses import dataclass

OK, WATCH, DRIFT = LEVELS = ("ok", "watch", "drift")

# How often chance alone may pass the limit for `watch`, and for `drift`.
CHANCES = (0.05, 0.01)

Limits = tuple[float | None, float | None]  # low and high; None where that side is open


@dataclass(frozen=True)
class Check:
    """Each limit is the wider of what chance allows and what is too small to matter."""

    name: str
    value: float
    watch: Limits
    drift: Limits

    @property
    def level(self) -> str:
        if self._beyond(self.drift):
            return DRIFT
        return WATCH if self._beyond(self.watch) else OK

    def _beyond(self, limits: Limits) -> bool:
        low, high = limits
        return (low is not None and self.value < low) or (high is not None and self.value > high)


def at_most(name: str, value: float, limits: list[float]) -> Check:
    watch, drift = ((None, float(limit)) for limit in limits)
    return Check(name, float(value), watch, drift)


def around(name: str, value: float, usual: tuple[float, float], margins: list[float]) -> Check:
    watch, drift = ((float(min(usual) - m), float(max(usual) + m)) for m in margins)
    return Check(name, float(value), watch, drift)
