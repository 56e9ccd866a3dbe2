from collections.abc import Sequence
from typing import Any

from django import forms
from django.http import QueryDict

from apps.accounts.models import Project
from apps.catalog.forms.readings import ReadingsGrid
from apps.catalog.models import Batch, Instrument, Sample, Trait
from apps.monitoring import transfers
from apps.monitoring.models import Transfer, Verdict
from apps.monitoring.services import NOTE_CHARACTERS
from apps.pages.forms import LongSelect
from apps.registry.batch_picker import BatchPicker
from apps.registry.forms import BatchesForm
from apps.registry.models import ModelVersion

SAME_BATCHES = "same"


class NoteForm(forms.Form):
    note = forms.CharField(
        max_length=NOTE_CHARACTERS,
        widget=forms.Textarea({"rows": 2}),
        help_text="What you found, and what will be done. The verdict stays as it is.",
    )


class ReportFilter(forms.Form):
    instrument = forms.ModelChoiceField(
        Instrument.objects.none(), required=False, empty_label="All instruments"
    )
    verdict = forms.ChoiceField(choices=[("", "All verdicts"), *Verdict.choices], required=False)

    def __init__(self, data: QueryDict, project: Project) -> None:
        super().__init__(data)
        self.fields["instrument"].queryset = project.instruments.all()  # type: ignore[attr-defined]
        for name, field in self.fields.items():
            field.widget.attrs["aria-label"] = name.capitalize()

    def lookups(self) -> dict[str, Any]:
        self.is_valid()
        keys = {"instrument": "version__instrument", "verdict": "verdict"}
        return {keys[name]: value for name, value in self.cleaned_data.items() if value}


class NewTransferForm(BatchesForm):
    def __init__(
        self, data: QueryDict | None, parent: ModelVersion, target: Instrument, every_batch: bool
    ) -> None:
        super().__init__(data)
        picker = BatchPicker(target, parent.crop, latest_only=not every_batch)
        newest = picker.batches.first()
        self.pick_from(picker, lambda batch: batch == newest)


class CountForm(forms.Form):
    count = forms.IntegerField(
        label="Number of fruit",
        min_value=1,
        max_value=transfers.MOST_FRUIT,
        initial=transfers.ADVISED_FRUIT,
    )


class SheetGrid(ReadingsGrid):
    """The batch's grid of readings, cut down to the suggested fruit and the model's trait."""

    def __init__(
        self, data: Any, fruit: Sequence[Sample], region: str, traits: list[Trait]
    ) -> None:
        super().__init__(data, fruit[0].batch, fruit, region, 1)
        self.traits = traits


class FitForm(forms.Form):
    def __init__(self, data: QueryDict | None, transfer: Transfer) -> None:
        from brixel.pipelines.transfer import METHOD_LABELS

        super().__init__(data)
        old = transfer.parent.instrument
        pairable = transfers.pairable_batches(transfer)
        self._same = list(pairable.filter(transfers=transfer))
        others = pairable.exclude(transfers=transfer).values_list("pk", "name")
        same = [(SAME_BATCHES, f"The same fruit, as {old} scanned them")] if self._same else []
        self.fields["method"] = forms.ChoiceField(
            choices=METHOD_LABELS,
            help_text="All are compared, and this one makes the candidate. Automatic averages the "
            "best, which is steadier than picking one.",
        )
        self.fields["paired"] = forms.ChoiceField(
            label="Paired scans",
            widget=LongSelect,
            choices=[("", "None"), *same, *others],
            initial=SAME_BATCHES if self._same else "",
            required=False,
            help_text=f"Choose a batch only if {old} scanned the very same fruit in it, under "
            "the same names and before the change.",
        )

    def paired_batches(self) -> list[Batch]:
        chosen = self.cleaned_data["paired"]
        if chosen == SAME_BATCHES:
            return self._same
        return list(Batch.objects.filter(pk=chosen)) if chosen else []
