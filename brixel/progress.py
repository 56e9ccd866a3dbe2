"""How long work tells its caller where it stands."""

from collections.abc import Callable

# Called with the share done, from 0 to 1, and a few words on the current step.
Progress = Callable[[float, str], None]


def silent(share: float, step: str) -> None:
    """The default for callers that show no progress."""


def within(progress: Progress, start: float, end: float) -> Progress:
    """Let one stage report from 0 to 1 inside its part of the whole."""
    return lambda share, step: progress(start + share * (end - start), step)
