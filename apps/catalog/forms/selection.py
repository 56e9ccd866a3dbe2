"""What can be done to the ticked fruit of a table."""

from typing import Any

from django import forms
from django.db.models import QuerySet
from django.http import QueryDict

from apps.catalog.editing import SHARED_FACTS
from apps.catalog.models import Batch, Sample


class DescribeForm(forms.ModelForm):
    emptied = forms.MultipleChoiceField(
        label="Or empty these",
        required=False,
        widget=forms.CheckboxSelectMultiple,
        choices=[("genotype", "Genotype"), ("plot", "Plot"), ("temperature_c", "Temperature")],
    )

    class Meta:
        model = Sample
        fields = SHARED_FACTS

    def clean(self) -> dict[str, Any]:
        typed = self.cleaned_data
        if self.errors:
            return typed
        if any(typed[name] not in ("", None) for name in typed["emptied"]):
            raise forms.ValidationError("A field cannot be both filled in and emptied.")
        if not self.facts():
            raise forms.ValidationError("Fill in or empty at least one field.")
        return typed

    def facts(self) -> dict[str, Any]:
        typed = self.cleaned_data
        return {
            name: typed[name]
            for name in SHARED_FACTS
            if typed[name] not in ("", None) or name in typed["emptied"]
        }


class MoveForm(forms.Form):
    target = forms.ModelChoiceField(
        Batch.objects.none(),
        label="To the batch",
        empty_label="Choose a batch",
        help_text="Only batches of the same crop are offered.",
    )

    def __init__(self, data: Any, batches: QuerySet[Batch]) -> None:
        super().__init__(data)
        self.fields["target"].queryset = batches  # type: ignore[attr-defined]


def ticked_ids(posted: QueryDict, name: str) -> list[int]:
    """From tick boxes, or from one field with commas. What is no id is passed over."""
    texts = ",".join(posted.getlist(name)).split(",")
    return list({int(text) for text in texts if text.isdecimal() and len(text) < 18})
