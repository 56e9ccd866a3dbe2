from typing import Any

from django import forms

from apps.catalog.models import Instrument
from brixel.errors import InputError
from brixel.instrument import CHOICES, ScanSettings

CHOICE_LABELS = {
    "line": "Line scan",
    "rotation": "Rotation scan",
    "cw": "Clockwise",
    "ccw": "Anticlockwise",
    "auto": "Whichever is found",
    "single": "One fruit",
    "tray": "A tray of fruit",
    "in-place": "Each fruit in its place",
    "left-right": "The whole tray, left to right",
    "up-down": "The whole tray, top to bottom",
}


class InstrumentForm(forms.ModelForm):
    class Meta:
        model = Instrument
        fields = ["name", "kind", "description"]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        # Its scans and models would make no sense as those of another kind.
        self.fields["kind"].disabled = self.instance.pk is not None


def _choice(key: str, label: str, help_text: str = "", blank: str = "") -> forms.ChoiceField:
    choices = [(value, CHOICE_LABELS.get(value, value.capitalize())) for value in CHOICES[key]]
    return forms.ChoiceField(
        label=label,
        help_text=help_text,
        required=False,
        choices=[("", blank), *choices] if blank else choices,
    )


def _measure(label: str, help_text: str = "") -> forms.FloatField:
    return forms.FloatField(label=label, help_text=help_text, required=False)


class ScanSettingsForm(forms.Form):
    """The keys of ScanSettings, which does the checking."""

    scan = _choice("scan", "Kind of scan", "The fruit passes by, or makes one full turn.")
    apex = _choice("apex", "The apex points", "In the scan's picture.", blank="Not stated")
    turn = _choice("turn", "Direction of turn", "Rotation scans, as seen from the apex.")
    layout = _choice("layout", "Each scan holds")
    flip = _choice("flip", "Turning a tray over", "How it is done for the second side.")
    pixel_mm = _measure("Pixel width (mm)", "Across the line. Needed for sizes and meshes.")
    line_mm = _measure("Line spacing (mm)", "How far the fruit moves between lines.")
    lamp_mm = _measure("Lamp height (mm)", "From the lamp to the white panel (H1).")
    lens_mm = _measure("Lens height (mm)", "From the lens to the white panel (H2).")
    height_pixel_mm = _measure("Height map pixel (mm)", "Only if it differs from the camera's.")
    height_line_mm = _measure("Height map line (mm)", "Only if it differs from the camera's.")
    height_step_mm = _measure("Height of one count (mm)", "For a profiler's 16-bit TIFF.")
    height_zero_mm = _measure("Height of the panel (mm)", "What the profiler reads on the white.")
    reflectance_scale = _measure("Value of reflectance 1", "Only if cubes come already corrected.")
    first_band_nm = _measure("First usable band (nm)", "Bands outside this range are left out.")
    last_band_nm = _measure("Last usable band (nm)")
    exposure_ms = _measure("Exposure (ms)", "For headers that state none.")
    white_exposure_ms = _measure("Exposure of the white (ms)", "For headers that state none.")
    saturation_counts = _measure("Saturation (counts)", "Pixels this bright are left out.")

    GROUPS = {
        "Scanning": ["scan", "apex", "turn", "layout", "flip"],
        "Geometry": [
            *("pixel_mm", "line_mm", "lamp_mm", "lens_mm", "height_pixel_mm", "height_line_mm"),
            *("height_step_mm", "height_zero_mm"),
        ],
        "Signal": [
            *("first_band_nm", "last_band_nm", "exposure_ms", "white_exposure_ms"),
            *("saturation_counts", "reflectance_scale"),
        ],
    }

    def __init__(self, data: Any, stored: dict[str, Any]) -> None:
        first, last = stored.get("bands_nm", (None, None))
        super().__init__(data, initial={**stored, "first_band_nm": first, "last_band_nm": last})

    def groups(self) -> dict[str, list[forms.BoundField]]:
        return {title: [self[name] for name in names] for title, names in self.GROUPS.items()}

    def clean(self) -> None:
        first, last = map(self.cleaned_data.get, ("first_band_nm", "last_band_nm"))
        if (first is None) != (last is None):
            self.add_error("first_band_nm", "Give both ends of the range, or neither.")
        if not self.errors:
            try:
                ScanSettings.from_mapping(self.stated())
            except InputError as error:
                self._show_refusal(error.cause)

    def stated(self) -> dict[str, Any]:
        stated = {key: value for key, value in self.cleaned_data.items() if value not in ("", None)}
        if "first_band_nm" in stated:
            stated["bands_nm"] = [stated.pop("first_band_nm"), stated.pop("last_band_nm")]
        return stated

    def _show_refusal(self, cause: str) -> None:
        """Put the message of ScanSettings, which starts with a key, beside that key's field."""
        key, _, rest = cause.partition(" ")
        name = "first_band_nm" if key == "bands_nm" else key
        if name in self.fields:
            self.add_error(name, f"This {rest}.")
        else:
            self.add_error(None, f"{cause[:1].upper()}{cause[1:]}.")
