"""What drift reports mean for decisions."""

from apps.catalog.models import Batch
from apps.predictions.models import Run


def alarms_over(batch: Batch, runs: list[Run]) -> list[str]:
    return []


def drifted(runs: list[Run]) -> list[str]:
    return []
