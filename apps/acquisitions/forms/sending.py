import json
from typing import Any

from django import forms
from django.core.files.uploadedfile import UploadedFile

from apps.acquisitions.transfer import Offered
from apps.catalog.forms.records import BatchForm
from apps.catalog.models import Instrument
from brixel.errors import InputError

_MAX_LIST_BYTES = 32 << 20


class InstrumentChoice(forms.Form):
    instrument = forms.ModelChoiceField(
        Instrument.objects.none(), required=False, empty_label="Whichever fits the files"
    )
    new_instrument = forms.CharField(label="Or name a new one", required=False, max_length=100)

    def offer_instruments(self, project_id: int) -> None:
        self.fields["instrument"].queryset = Instrument.objects.filter(project=project_id)  # type: ignore[attr-defined]

    @property
    def chosen(self) -> tuple[Instrument | None, str]:
        new = self.cleaned_data["new_instrument"]
        return None if new else self.cleaned_data["instrument"], new


class ShortBatchForm(BatchForm):
    MAIN = ("name", "crop", "harvest_date")

    def main_fields(self) -> list[Any]:
        return [self[name] for name in self.MAIN]

    def further_fields(self) -> list[Any]:
        return [field for field in self if field.name not in self.MAIN]


def offered_files(listing: UploadedFile | None) -> list[Offered]:
    """The browser's JSON list of `[path, size, time]`. It is too long for an ordinary field."""
    if listing is None:
        raise InputError("Choose the files to upload.")
    try:
        rows = json.loads(listing.read(_MAX_LIST_BYTES))
        return [Offered(str(path), int(size), float(time)) for path, size, time in rows]
    except (ValueError, TypeError, OverflowError) as error:
        raise InputError("The list of files is too long or damaged.") from error
