from collections.abc import Callable
from datetime import date
from typing import Any

from django import forms
from django.core.validators import MaxValueValidator, MinValueValidator
from django.http import QueryDict

from apps.accounts.models import Project
from apps.catalog.models import Batch, Instrument
from apps.pages.forms import RowsField
from apps.registry.batch_picker import BatchPicker
from apps.registry.models import ModelVersion


def reason_field() -> forms.CharField:
    return forms.CharField(max_length=1000, widget=forms.Textarea({"rows": 2}))


class DecisionForm(forms.Form):
    seen = forms.IntegerField()  # the id of the other version that the page spoke of
    reason = reason_field()


class PromotionForm(DecisionForm):
    def __init__(self, data: QueryDict | None, version: ModelVersion, earlier: int) -> None:
        super().__init__(data)
        if earlier:
            batches = "1 earlier batch" if earlier == 1 else f"{earlier} earlier batches"
            self.fields["predict_earlier"] = forms.BooleanField(
                label=f"Also predict the {batches}", required=False, initial=version.usable
            )
        if not version.usable:
            self.fields["although_unusable"] = forms.BooleanField(
                label="I understand that this model is not fit for use, and want it in production",
                error_messages={"required": "An unusable model is promoted only if you tick this."},
            )


class DayForm(forms.Form):
    on = forms.DateField(
        widget=forms.DateInput({"type": "date"}, "%Y-%m-%d"),
        # The calendar's very ends overflow when they are moved to another time zone.
        validators=[MinValueValidator(date(1900, 1, 1)), MaxValueValidator(date(9000, 1, 1))],
    )


class ImportForm(forms.Form):
    file = forms.FileField(
        label="Model file",
        widget=forms.FileInput({"accept": ".brixel"}),
        help_text="A .brixel file. It must reproduce its test vectors, and becomes a candidate.",
    )
    crop = forms.CharField(max_length=100, help_text="It will serve the batches of this crop.")
    instrument = forms.ModelChoiceField(Instrument.objects.none(), empty_label=None)
    units_agree = forms.BooleanField(
        label="If the file or this project states no unit for the trait, theirs are the same",
        required=False,
    )

    def __init__(self, data: QueryDict | None, files: Any, project: Project) -> None:
        latest = project.batches.first()
        super().__init__(data, files or None, initial={"crop": latest.crop if latest else ""})
        self.fields["instrument"].queryset = project.instruments.all()  # type: ignore[attr-defined]


class BatchesForm(forms.Form):
    """Shown by registry/batch_picker.html."""

    def pick_from(self, picker: BatchPicker, preferred: Callable[[Batch], bool]) -> None:
        self.picker = picker
        self.fields["batches"] = RowsField(
            picker.batches,
            initial=lambda: [batch.pk for batch in picker.batches if preferred(batch)],
            error_messages={"required": "Choose at least one batch."},
        )

    def batch_rows(self) -> list[tuple[Batch, bool, list[int]]]:
        ticked = set(map(str, self["batches"].value() or []))
        return [(b, str(b.pk) in ticked, self.picker.counts(b)) for b in self.picker.batches]


class ComparisonForm(BatchesForm):
    def __init__(self, data: QueryDict | None, version: ModelVersion, every_batch: bool) -> None:
        super().__init__(data)
        self.rivals = version.family().exclude(pk=version.pk).select_related("trait")
        field = forms.ModelChoiceField(self.rivals, label="Against", empty_label=None)
        field.label_from_instance = _described  # type: ignore[method-assign,assignment]
        field.initial = next((rival for rival in self.rivals if rival.in_production), None)
        self.fields["other"] = field
        picker = BatchPicker(version.instrument, version.crop, latest_only=not every_batch)
        self.pick_from(picker, lambda batch: any(picker.counts(batch)))


def _described(version: ModelVersion) -> str:
    return f"v{version.number}, {version.get_state_display().lower()}: {version.card['recipe']}"
