"""Which of a fruit's scans a reading belongs to.

Scans of one day are repeats. A reading pairs with the last day's scans before it or, if it came
before them all, with the first day's.
"""

from collections.abc import Sequence
from datetime import date, datetime
from functools import lru_cache

from django.utils import timezone


@lru_cache(maxsize=4096)
def day_of(moment: datetime) -> date:
    return timezone.localdate(moment)


def latest(times: Sequence[datetime]) -> frozenset[datetime]:
    last_day = day_of(max(times))
    return frozenset(time for time in times if day_of(time) == last_day)


def paired(
    times: Sequence[datetime], taken_at: datetime | None, entered_at: datetime
) -> frozenset[datetime]:
    """A reading's stated time is often a bare date, so it counts as the end of its day."""
    if taken_at:
        before = [time for time in times if day_of(time) <= day_of(taken_at)]
    else:
        before = [time for time in times if time <= entered_at]
    first_day = day_of(min(times))
    return latest(before or [time for time in times if day_of(time) == first_day])


def pairs_with_latest(
    times: Sequence[datetime], taken_at: datetime | None, entered_at: datetime
) -> bool:
    """If not, the fruit was scanned again on a later day, and the reading is of how it was."""
    return max(times) in paired(times, taken_at, entered_at)
