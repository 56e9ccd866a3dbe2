from collections.abc import Sequence
from typing import Any

from django import forms

from apps.acquisitions.models import Acquisition, View

APEXES = {"right": "Right", "left": "Left", "up": "Up", "down": "Down"}
FLIPS = {
    "auto": "Judge by their sizes",
    "in-place": "Each fruit turned in its place",
    "left-right": "Whole tray turned left to right",
    "up-down": "Whole tray turned top to bottom",
}
LAYOUTS = {"auto": "Whatever is found", "single": "One fruit", "tray": "A tray of fruit"}


class SegmentForm(forms.Form):
    """Only the fields that were sent count, so each panel of the page can be a form of its own."""

    down_px = forms.FloatField(label="Down (pixels)", required=False)
    right_px = forms.FloatField(label="Right (pixels)", required=False)
    flip = forms.ChoiceField(label="How it was turned over", choices=FLIPS, required=False)
    layout = forms.ChoiceField(label="The scan shows", choices=LAYOUTS, required=False)

    def __init__(self, data: Any, scan: Acquisition, views: Sequence[View]) -> None:
        down, right = scan.height_offset_px or (0, 0)
        super().__init__(data, initial=scan.settings | {"down_px": down, "right_px": right})
        self._views = views
        sideways = scan.kind == Acquisition.Kind.ROTATION
        apexes = dict(list(APEXES.items())[: 2 if sideways else 4])
        for view in views:
            self.fields[f"apex-{view.sample_id}"] = forms.ChoiceField(
                choices=apexes if view.apex else {"": "Not stated"} | apexes,
                initial=view.apex,
                required=False,
                widget=forms.Select({"aria-label": f"Apex of {view.sample}"}),
            )

    def fruit_rows(self) -> list[tuple[View, forms.BoundField]]:
        return [(view, self[f"apex-{view.sample_id}"]) for view in self._views]

    def changes(self) -> dict[str, Any]:
        """The arguments of `segment_again`."""
        typed = self.cleaned_data
        offset = [typed["down_px"], typed["right_px"]]
        apexes = {view.sample_id: typed[f"apex-{view.sample_id}"] for view in self._views}
        return {
            "settings": {key: typed[key] for key in ("flip", "layout") if typed[key]},
            "height_offset_px": None if None in offset else offset,
            "apexes": {fruit: apex for fruit, apex in apexes.items() if apex},
        }
