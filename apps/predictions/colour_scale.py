"""The maps' colour scale, as pages need it."""

from functools import cache


@cache
def colours() -> list[list[int]]:
    from brixel.surface.colours import palette  # it imports trimesh, which takes a second

    return palette()[:, :3].tolist()


def css_gradient() -> str:
    stops = ", ".join(f"rgb({red} {green} {blue})" for red, green, blue in colours()[::15])
    return f"linear-gradient(to right, {stops})"
