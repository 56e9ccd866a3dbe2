from typing import Any

from django import forms

from apps.catalog.models import Batch
from apps.pages.forms import errors_on
from apps.predictions.services import fitting_versions
from brixel.photo.classes import Limits, check_limits


class VersionForm(forms.Form):
    def __init__(self, batch: Batch, data: Any) -> None:
        super().__init__(data)
        self.fields["version"] = forms.ModelChoiceField(fitting_versions(batch))


class LimitsForm(forms.Form):
    """The limits of the sweetness classes, from a page's address."""

    sweet_from = forms.FloatField(label="Sweet from")
    sweet_to = forms.FloatField(label="Very sweet over")

    def __init__(self, query: Any, usual: Any) -> None:
        initial = dict(zip(self.base_fields, usual, strict=True))
        super().__init__(query if initial.keys() & query.keys() else None, initial=initial)
        self.usual: Limits = (usual[0], usual[1])
        self.limits = self.usual
        if self.is_valid():
            with errors_on(self):
                typed = self.cleaned_data["sweet_from"], self.cleaned_data["sweet_to"]
                check_limits(typed)
                self.limits = typed
