from collections.abc import Iterable

NAMES_SHOWN = 10


def listed(things: Iterable[object], most: int = NAMES_SHOWN) -> str:
    """As in "A, B and 3 more"."""
    names = list(map(str, things))
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more
