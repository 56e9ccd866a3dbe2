"""The choices that a preview offers, which depend on what was found in the files."""

from typing import Any

from django import forms

from apps.acquisitions.choices import AWAIT_SCANS, choices_of
from apps.acquisitions.forms.sending import InstrumentChoice
from apps.acquisitions.models import Upload
from brixel.traits import ACIDS, trait_label, trait_unit

ROLES = {
    "id": "Fruit id",
    "batch": "Batch",
    "region": "Region",
    "pool": "Pool",
    "trait": "Reading",
    "description": "Description",
    "ignore": "Left out",
}
_AS_STATED = {"": "As the files say"}
_OPTIONS = {
    "signal": (
        "Signal type",
        {
            "reflectance": "Reflectance, 0 to 1",
            "percent": "Reflectance in percent",
            "absorbance": "Absorbance",
        },
    ),
    "axis_unit": (
        "Bands are in",
        {"nm": "nm", "um": "µm", "cm-1": "Wavenumbers (cm⁻¹)", "band": "Band numbers"},
    ),
    "layout": ("Each scan is", {"rows": "A row", "columns": "A column"}),
    "decimal": ("Decimal mark", {".": "Point", ",": "Comma"}),
    "same_ids": (
        "One id in several files means",
        {"repeats": "Repeats of one fruit", "batches": "Fruit of separate batches"},
    ),
}


class ChoicesForm(InstrumentChoice):
    def __init__(self, data: Any, upload: Upload) -> None:
        self._chosen = chosen = choices_of(upload)
        self._preview = preview = upload.preview or {}
        initial = {"instrument": upload.instrument_id, "new_instrument": upload.new_instrument}
        super().__init__(data, initial=initial, label_suffix="")
        self.offer_instruments(upload.batch.project_id)
        self._has_photos = "photo" in preview["kinds"]
        self._noun = "photo" if self._has_photos else "scan"
        self._simple: list[str] = []
        self._keyed: dict[str, dict[str, str]] = {"roles": {}, "units": {}, "ids": {}}
        if preview["has_tables"]:
            self._add_table_fields()
        if preview["has_tables"] or self._has_photos:
            mark = _text("Repeat mark", chosen.get("repeat_mark", ""))
            mark.help_text = f"With _, the {self._noun}s A_1 and A_2 are repeats of fruit A."
            self._add_simple("repeat_mark", mark)
        for old, new in chosen.get("ids", {}).items():
            self._add_keyed("ids", old, _text(f"“{old}” becomes", new))
        self._renamed = list(self._keyed["ids"])
        for fruit in preview["fruit"]:
            self._add_keyed("ids", fruit["sample"], _text(f"New id for {fruit['sample']}", ""))
        self.fields["skip"] = forms.MultipleChoiceField(
            choices=[(file["name"], file["name"]) for file in preview["files"]],
            initial=chosen.get("skip", []),
            required=False,
        )
        if preview["traits"]:
            label = f"Add fruit that have readings but no {self._noun} yet"
            initial_await = chosen.get(AWAIT_SCANS, False)
            self._add_simple(
                AWAIT_SCANS, forms.BooleanField(label=label, required=False, initial=initial_await)
            )

    def option_fields(self) -> list[forms.BoundField]:
        names = ["instrument", "new_instrument", *self._keyed["units"], *self._simple]
        return [self[name] for name in [*names, *self._renamed]]

    def role_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in self._keyed["roles"]]

    def fruit_rows(self) -> list[tuple[dict[str, Any], forms.BoundField]]:
        fields = [self[name] for name in self._keyed["ids"] if name not in self._renamed]
        return list(zip(self._preview["fruit"], fields, strict=True))

    def choices(self) -> dict[str, Any]:
        typed = self.cleaned_data
        choices = {name: typed[name] for name in [*self._simple, "skip"]}
        for kind in ("roles", "units"):
            choices[kind] = {key: typed[name] for name, key in self._keyed[kind].items()}
        ids = self._keyed["ids"]
        earlier = {ids[name]: typed[name] for name in self._renamed}
        new = {ids[name]: typed[name] for name in ids if typed[name] and name not in self._renamed}
        # The table shows ids as they are now, so a new one also follows on from an earlier change.
        choices["ids"] = new | {old: new.get(now, now) for old, now in earlier.items() if now}
        return choices

    def _add_table_fields(self) -> None:
        chosen, preview = self._chosen, self._preview
        for column, found in preview["roles"]:
            role = chosen.get("roles", {}).get(column, "")
            automatic = {"": "Automatic" if role else f"{ROLES.get(found, found)} (automatic)"}
            self._add_keyed("roles", column, _select(column, automatic | ROLES, role))
        for key in (key for key in preview["traits"] if key != "ph" and not trait_unit(key)):
            field = _text(f"Unit of {trait_label(key)}", chosen.get("units", {}).get(key, ""))
            field.help_text = "Such as % or g/L." if key == "ta" else ""
            self._add_keyed("units", key, field)
        options = {"decimal": _OPTIONS["decimal"]} if self._has_photos else dict(_OPTIONS)
        if "ta" in preview["traits"]:
            options = {
                "acid": ("Acidity is expressed as", {a: f"{a} acid" for a in ACIDS})
            } | options
        if signals := preview["signals"] or list(filter(None, [chosen.get("spectrum")])):
            options["spectrum"] = ("Spectrum to use", {signal: signal for signal in signals})
        for key, (label, values) in options.items():
            self._add_simple(key, _select(label, _AS_STATED | values, chosen.get(key, "")))
        if "spectrum" not in options and preview["kinds"].get("unreadable"):
            self._add_simple("spectrum", _text("Spectrum to use, if a file has several", ""))

    def _add_simple(self, name: str, field: forms.Field) -> None:
        self.fields[name] = field
        self._simple.append(name)

    def _add_keyed(self, kind: str, key: str, field: forms.Field) -> None:
        name = f"{kind}-{len(self._keyed[kind])}"
        self.fields[name], self._keyed[kind][name] = field, key


def _text(label: str, initial: str) -> forms.CharField:
    return forms.CharField(label=label, initial=initial, required=False, max_length=200)


def _select(label: str, options: dict[str, str], initial: str) -> forms.ChoiceField:
    return forms.ChoiceField(label=label, choices=options, initial=initial, required=False)
