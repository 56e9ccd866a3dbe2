"""The grid in which readings are typed: a row for each fruit or pool, a column for each trait."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

from django import forms

from apps.catalog.models import REGION_LABELS, Batch, Pool, Sample, Trait
from apps.catalog.readings import TypedReading, readings_of
from brixel.formats.numbers import parse_number
from brixel.traits import ACIDS

ACID_UNITS = [f"{unit} {acid} acid" for unit in ("%", "g/L") for acid in ACIDS]


class NumberingForm(forms.Form):
    """Fruit for the grid, when the readings come before the scans."""

    prefix = forms.CharField(label="Names begin with", required=False, max_length=100)  # type: ignore[assignment]
    count = forms.IntegerField(label="Number of fruit", min_value=1, max_value=5_000)

    def names(self) -> list[str]:
        typed = self.cleaned_data
        return [f"{typed['prefix']}{number}" for number in range(1, typed["count"] + 1)]


class SheetForm(forms.Form):
    """Which of a fruit's readings the grid shows."""

    region = forms.ChoiceField(choices=REGION_LABELS)
    replicate = forms.IntegerField(min_value=1, max_value=999)


class ReadingField(forms.CharField):
    """Takes a decimal point or comma."""

    def to_python(self, value: Any) -> Any:
        try:
            number = parse_number(str(value or "").strip(), ".")
        except ValueError as error:
            raise forms.ValidationError(str(error)) from error
        return None if math.isnan(number) else number


class ReadingsGrid(forms.Form):
    reason = forms.CharField(label="Reason for corrections", required=False, max_length=300)
    # The unusual values that were queried. Sending it back confirms those and no others.
    confirmed = forms.CharField(required=False)

    def __init__(
        self, data: Any, batch: Batch, owners: Sequence[Sample | Pool], region: str, replicate: int
    ) -> None:
        super().__init__(data)
        self.owners, self.region, self.replicate = owners, region, replicate
        self.traits = list(batch.project.traits.all())
        self.unusual = ""
        if any(t.key == "ta" and not (t.unit or t.readings.exists()) for t in self.traits):
            choices = [("", "Choose its unit"), *((unit, unit) for unit in ACID_UNITS)]
            self.fields["acid_unit"] = forms.ChoiceField(choices=choices, required=False)
            self.fields["acid_unit"].widget.attrs["aria-label"] = "Unit of acidity"
        sheet = readings_of(batch).filter(region=region, replicate=replicate)
        standing = {
            f"sample{sample}-{trait}" if sample else f"pool{pool}-{trait}": value
            for sample, pool, trait, value in sheet.values_list("sample", "pool", "trait", "value")
        }
        for name, owner, trait in self._cells():
            shown = repr(standing[name]).removesuffix(".0") if name in standing else ""
            attrs = {"inputmode": "decimal", "aria-label": f"{trait} of {owner}", "size": 6}
            self.fields[name] = ReadingField(
                required=False, initial=shown, widget=forms.TextInput(attrs)
            )
            self.fields[f"{name}-seen"] = ReadingField(
                required=False, initial=shown, widget=forms.HiddenInput
            )

    def rows(self) -> Iterator[tuple[Sample | Pool, list[tuple[Any, Any]]]]:
        for owner in self.owners:
            names = [_cell_name(owner, trait) for trait in self.traits]
            yield owner, [(self[name], self[f"{name}-seen"]) for name in names]

    def clean(self) -> None:
        acid = [cell for cell in self.changed_cells().values() if cell.trait.key == "ta"]
        if "acid_unit" in self.fields and acid and not acid[0].unit:
            self.add_error(
                None, "Choose the unit and acid of the acidity, at the top of its column."
            )
        unusual = {
            name: cell
            for name, cell in self.changed_cells().items()
            if cell.value is not None and not cell.trait.is_plausible(cell.value)
        }
        self.unusual = " ".join(f"{name}={cell.value}" for name, cell in unusual.items())
        if self.unusual != self.cleaned_data.get("confirmed"):
            for name in unusual:
                self.add_error(name, "Outside the plausible range")

    def changed_cells(self) -> dict[str, TypedReading]:
        typed = self.cleaned_data
        return {
            name: TypedReading(
                owner,
                trait,
                self.region,
                self.replicate,
                typed.get(f"{name}-seen"),
                typed[name],
                typed.get("acid_unit", "") if trait.key == "ta" else "",
            )
            for name, owner, trait in self._cells()
            if name in typed and typed[name] != typed.get(f"{name}-seen")
        }

    def _cells(self) -> list[tuple[str, Sample | Pool, Trait]]:
        return [
            (_cell_name(owner, trait), owner, trait)
            for owner in self.owners
            for trait in self.traits
        ]


def _cell_name(owner: Sample | Pool, trait: Trait) -> str:
    return f"{owner._meta.model_name}{owner.pk}-{trait.pk}"
