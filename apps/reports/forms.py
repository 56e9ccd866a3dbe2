from typing import Any

from django import forms

from apps.accounts.models import Project
from apps.catalog.forms.records import SuggestingInput
from apps.catalog.models import Sample
from apps.pages.forms import RowsField
from apps.reports.models import Decision, Source, Specification
from brixel.decisions.specification import LABELS

BATCHES_OFFERED = 50
_LIMITS = {quantity: (f"{quantity}_low", f"{quantity}_high") for quantity in LABELS}


def _used(project: Project, name: str) -> list[str]:
    batches = project.batches.exclude(**{name: ""}).order_by(name)
    return list(batches.values_list(name, flat=True).distinct())


class SpecificationForm(forms.ModelForm):
    """Give it an instance that has its project."""

    class Meta:
        model = Specification
        fields = [
            *("name", "crop", "share_percent", "acid_weight", "acid", "in_use"),
            *(name for ends in _LIMITS.values() for name in ends),
        ]
        widgets = {"crop": SuggestingInput}
        help_texts = {
            "share_percent": "This share must each meet every limit. Left empty, the limits are "
            "on the lot's mean, which pooled juice can also show.",
            "acid_weight": "The California Standard for navel oranges has k = 4, and its score "
            "of 90 is a BrimA of 5.46.",
            "acid": "Readings in g/L, or of another named acid, are converted.",
            "in_use": "One that is not in use judges no batch. Its reports stay.",
        }

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["crop"].widget.suggestions = _used(self.instance.project, "crop")

    def limits(self) -> list[forms.BoundField]:
        return [self[name] for ends in _LIMITS.values() for name in ends]


class DecisionForm(forms.Form):
    decision = forms.ChoiceField(choices=Decision.choices)
    reason = forms.CharField(required=False, max_length=2000, widget=forms.Textarea({"rows": 2}))


class RankingForm(forms.Form):
    trait: Any = forms.ModelChoiceField(None, empty_label=None)
    crop = forms.ChoiceField()
    season = forms.ChoiceField(required=False)
    site = forms.ChoiceField(required=False)
    check_variety = forms.CharField(
        required=False,
        max_length=200,
        widget=SuggestingInput,
        help_text="Each genotype is also given as its difference from this one.",
    )
    source = forms.ChoiceField(label="Values", choices=Source.choices)
    batches: Any = RowsField(None, required=False)

    def __init__(self, data: Any, project: Project, **kwargs: Any) -> None:
        super().__init__(data, **kwargs)
        fields: Any = self.fields
        fields["trait"].queryset = project.traits.all()
        fields["batches"].queryset = project.batches.all()
        fields["crop"].choices = [(crop, crop.capitalize()) for crop in _used(project, "crop")]
        for name in "season", "site":
            fields[name].choices = [("", "All"), *((each, each) for each in _used(project, name))]
        self.offered = list(project.batches.all()[:BATCHES_OFFERED])
        if self.offered:
            self.initial.setdefault("crop", self.offered[0].crop)
        named = Sample.objects.filter(batch__in=self.offered).exclude(genotype="")
        genotypes = named.order_by("genotype").values_list("genotype", flat=True).distinct()
        fields["check_variety"].widget.suggestions = genotypes

    def ticked(self) -> list[int]:
        return [batch.pk for batch in getattr(self, "cleaned_data", {}).get("batches", [])]
