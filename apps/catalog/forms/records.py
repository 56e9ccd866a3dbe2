from typing import Any

from django import forms

from apps.catalog.models import Batch, Sample, Trait
from brixel.traits import tidy_name


class TraitForm(forms.ModelForm):
    class Meta:
        model = Trait
        fields = ["name", "unit", "decimals", "low", "high"]


class SuggestingInput(forms.TextInput):
    template_name = "partials/suggesting_input.html"
    suggestions: Any = ()

    def get_context(self, name: str, value: Any, attrs: Any) -> dict[str, Any]:
        context = super().get_context(name, value, {**attrs, "list": f"{name}-suggestions"})
        return {**context, "suggestions": self.suggestions}


class BatchForm(forms.ModelForm):
    """Give it an instance that has its project."""

    class Meta:
        model = Batch
        fields = ["name", "crop", "harvest_date", "season", "site", "lot"]
        widgets = {
            "crop": SuggestingInput,
            "season": SuggestingInput,
            "site": SuggestingInput,
            "harvest_date": forms.DateInput(attrs={"type": "date"}, format="%Y-%m-%d"),
        }

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for name in ("crop", "season", "site"):
            used = self.instance.project.batches.exclude(**{name: ""}).order_by(name)
            self.fields[name].widget.suggestions = used.values_list(name, flat=True).distinct()


class SampleForm(forms.ModelForm):
    described = forms.CharField(
        label="Descriptions",
        required=False,
        widget=forms.Textarea(attrs={"rows": 3}),
        help_text="One on each line, as in “ripeness: three-quarters red”.",
    )

    class Meta:
        model = Sample
        fields = ["name", "genotype", "plot", "weight_g", "temperature_c", "pool"]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        lines = [f"{name}: {text}" for name, text in self.instance.descriptions.items()]
        self.initial["described"] = "\n".join(lines)
        if pools := self.instance.batch.pools.all():
            self.fields["pool"].queryset = pools  # type: ignore[attr-defined]
        else:
            del self.fields["pool"]

    def clean_described(self) -> str:
        typed = self.cleaned_data["described"]
        # Imported descriptions may hold colons or line breaks, which typing cannot express.
        if typed.split() != self.initial["described"].split():
            self.instance.descriptions = dict(
                map(_description, filter(str.strip, typed.splitlines()))
            )
        return typed


def _description(line: str) -> tuple[str, str]:
    name, colon, text = line.partition(":")
    if not (colon and name.strip()):
        raise forms.ValidationError(f"Write “{line}” as a name, a colon and its text.")
    return tidy_name(name), text.strip()
