from typing import Any

from django import forms


def _percent(label: str) -> forms.FloatField:
    return forms.FloatField(label=label, min_value=0, max_value=100)


class SeedForm(forms.Form):
    """A point on the fruit."""

    across = _percent("Across (%)")
    down = _percent("Down (%)")

    def __init__(self, data: Any, seed: list[float] | None = None) -> None:
        across, down = seed or (50, 50)
        super().__init__(data, initial={"across": across, "down": down})

    def seed(self) -> list[float]:
        return [self.cleaned_data["across"], self.cleaned_data["down"]]
