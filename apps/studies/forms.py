from typing import TYPE_CHECKING, Any

from django import forms
from django.http import QueryDict

from apps.catalog.models import Instrument
from apps.registry.batch_picker import BatchPicker
from apps.registry.derived_traits import DERIVED_TRAITS, PARTS
from apps.registry.forms import BatchesForm, reason_field
from apps.studies.models import Study
from apps.studies.services import FOR_PHOTOS, as_one_recipe
from apps.studies.wording import described, photo_methods
from brixel.photo.classes import DEFAULT_LIMITS

if TYPE_CHECKING:  # elsewhere too the science is imported late, to keep the server's start quick
    from brixel.pipelines.plan import Plan

HIGHEST_BAND = 1e6  # stands for no limit, which JSON cannot hold
CLASS_LIMITS = {"sweet_from": "Sweet from (°Brix)", "sweet_to": "Very sweet over (°Brix)"}
LISTS = ("pretreatments", "selectors", "models")
SETTINGS = (
    *("split", "leave_out", "folds", "test_share", "repeats", "seed"),
    *("max_components", "one_standard_error", "mappable", "acid_unit"),
)
FOR_SPECTRA = (
    *("recipe", "lowest_band", "highest_band", "max_components", "one_standard_error", "mappable"),
    *(f"typed_{name}" for name in LISTS),
)


def _typed_list(example: str) -> forms.CharField:
    return forms.CharField(
        required=False,
        max_length=20_000,
        widget=forms.Textarea({"rows": 2, "placeholder": example, "spellcheck": "false"}),
    )


class PlanForm(forms.Form):
    """Everything in a `Plan`, which checks the ranges. A blank field takes the plan's default."""

    recipe = forms.CharField(
        required=False,
        help_text="Pretreatments, selectors and a model, joined by +, as in snv+d1+cars+pls.",
    )
    typed_pretreatments = _typed_list("snv+d1(window=15)")
    typed_selectors = _typed_list("sipls+vscaa")
    typed_models = _typed_list("pls(components=8)")
    leave_out = forms.CharField(
        label="Leave out each", required=False, help_text="batch, season, genotype, site or plot"
    )
    folds = forms.IntegerField(required=False, help_text="Inner and outer.")
    test_share = forms.FloatField(
        label="Share held out", required=False, help_text="Blank: 0.3 if stratified, else 0.25."
    )
    repeats = forms.IntegerField(label="Monte Carlo splits", required=False)
    seed = forms.IntegerField(required=False)
    max_components = forms.IntegerField(
        label="Most PLS components", required=False, help_text="Blank: the method's own."
    )
    lowest_band = forms.FloatField(required=False, help_text="In the unit of the spectra.")
    highest_band = forms.FloatField(required=False)
    one_standard_error = forms.BooleanField(
        label="Take the fewest components within one standard error of the best", required=False
    )
    mappable = forms.BooleanField(
        label="Keep the automatic model to those that can map scans quickly", required=False
    )

    def __init__(self, data: QueryDict | None, instrument: Instrument) -> None:
        from brixel.pipelines.plan import ACID_UNITS, SPLITS, Plan

        super().__init__(data, initial=_as_fields(Plan().to_json()))
        self.instrument = instrument
        self.fields["split"] = forms.ChoiceField(choices=SPLITS, required=False)
        self.fields["acid_unit"] = forms.ChoiceField(
            choices={"": "As stated with the readings"} | {unit: unit for unit in ACID_UNITS},
            required=False,
            help_text="A taste index needs it, if the readings state none.",
        )
        if self.is_for_photos:
            self._add_photo_fields()
        else:
            self._add_spectral_fields()

    @property
    def is_for_camera(self) -> bool:
        return self.instrument.kind == Instrument.Kind.HYPERSPECTRAL

    @property
    def is_for_photos(self) -> bool:
        return self.instrument.kind == Instrument.Kind.PHOTO

    def _add_photo_fields(self) -> None:
        for name in FOR_SPECTRA:
            del self.fields[name]
        self.fields["method"] = forms.ChoiceField(choices=photo_methods(), required=False)
        for name, label in CLASS_LIMITS.items():
            self.fields[name] = forms.FloatField(label=label, required=False)

    def _add_spectral_fields(self) -> None:
        from brixel.chemometrics.recipe import MODELS, PRETREATMENTS, SELECTOR_LABELS
        from brixel.pipelines.plan import METHODS

        methods = {key: method.label for key, method in METHODS.items() if key != FOR_PHOTOS}
        methods["recipe"] = "One recipe"
        self.fields["method"] = forms.ChoiceField(choices=methods, required=False)
        if self.is_for_camera:
            mappable = self.fields["mappable"]
            mappable.label = "Average the best linear models, in place of the paper's grid"
            mappable.help_text = "For the automatic method. They are chosen by error alone."
        pretreatments = {key: m.label for key, m in PRETREATMENTS.items() if key != "range"}
        tickable = (
            {"none": "none"} | pretreatments,
            {"none": "none"} | SELECTOR_LABELS,
            {key: meaning.label for key, meaning in MODELS.items()},
        )
        for name, labels in zip(LISTS, tickable, strict=True):
            self.fields[name] = _ticks({key: t[0].upper() + t[1:] for key, t in labels.items()})
            self.fields[f"typed_{name}"].label = f"More {name}, one a line"

    def start_from(self, plan: dict[str, Any]) -> None:
        self.initial.update(_as_fields(plan))
        if self.is_for_photos:
            return
        if plan["method"] not in dict(self.fields["method"].choices):  # type: ignore[attr-defined]
            self.initial.update(method="recipe", recipe=plan["method"])
        for name in LISTS:
            tickable = dict(self.fields[name].choices)  # type: ignore[attr-defined]
            self.initial[f"typed_{name}"] = "\n".join(s for s in plan[name] if s not in tickable)

    def lists(self) -> list[tuple[forms.BoundField, forms.BoundField]]:
        return [(self[name], self[f"typed_{name}"]) for name in LISTS]

    def plan(self, exclusions: list[dict[str, Any]] | None = None) -> Plan:
        from brixel.pipelines.plan import Plan

        stated = self.cleaned_data
        plan = {name: stated[name] for name in SETTINGS if stated.get(name) not in (None, "")}
        plan["method"] = stated["method"] or "auto"
        plan |= self._photo_settings() if self.is_for_photos else self._spectral_settings()
        return Plan.from_json(plan | {"exclusions": exclusions or []})

    def _photo_settings(self) -> dict[str, Any]:
        typed = zip(map(self.cleaned_data.get, CLASS_LIMITS), DEFAULT_LIMITS, strict=True)
        return {"class_limits": [usual if limit is None else limit for limit, usual in typed]}

    def _spectral_settings(self) -> dict[str, Any]:
        stated = self.cleaned_data
        plan: dict[str, Any] = {}
        if stated["method"] == "recipe":
            plan["method"] = as_one_recipe(stated["recipe"])
        elif stated["method"] not in ("", "auto"):
            for name in LISTS:
                typed = filter(None, map(str.strip, stated[f"typed_{name}"].splitlines()))
                plan[name] = list(dict.fromkeys([*stated[name], *typed]))
        low, high = stated["lowest_band"], stated["highest_band"]
        if (low, high) != (None, None):
            plan["bands"] = [low or 0.0, HIGHEST_BAND if high is None else high]
        return plan


class StudyForm(PlanForm, BatchesForm):
    def __init__(
        self,
        data: QueryDict | None,
        instrument: Instrument,
        crop: str,
        like: Study | None,
        every_batch: bool = False,
    ) -> None:
        """`like` is an earlier study whose choices the form starts from."""
        super().__init__(data, instrument)
        picker = BatchPicker(instrument, crop, latest_only=not (every_batch or like))
        if picker.has_earlier and not picker.traits:  # the readings may all be older
            picker = BatchPicker(instrument, crop)
        self.pick_from(picker, lambda batch: any(picker.counts(batch)))
        traits = {trait.key: trait.name for trait in picker.traits}
        if set(PARTS) <= set(traits):
            traits = traits | DERIVED_TRAITS | traits
        self.fields["traits"] = _ticks(traits, required=True)
        self.fields["traits"].error_messages["required"] = "Choose at least one trait."
        self.initial["traits"] = list(traits)[:1]
        if self.is_for_camera:
            self._add_map_fields()
        self._exclusions = like.plan["exclusions"] if like else []
        texts = [described(each, like.noun) for each in self._exclusions] if like else []
        self.fields["exclusions"] = _ticks(dict(enumerate(texts)))
        if like:
            self.start_from(like.plan)
            self.initial.update(
                like.map_options,
                batches=list(like.batches.values_list("pk", flat=True)),
                traits=list(like.results.values_list("trait__key", flat=True)),
                exclusions=list(range(len(self._exclusions))),
            )

    def kept_exclusions(self) -> list[dict[str, Any]]:
        return [self._exclusions[int(number)] for number in self.cleaned_data["exclusions"]]

    def map_options(self) -> dict[str, Any]:
        return {key: v for key in ("choice", "sigmas") if (v := self.cleaned_data.get(key))}

    def _add_map_fields(self) -> None:
        from brixel.imaging.pixels import DEFAULT_SIGMAS

        self.fields["choice"] = forms.ChoiceField(
            label="Choose the model by",
            choices={"quietest": "The quietest map", "reliability": "Reliability alone"},
            required=False,
            help_text="Quietest: among the models within one standard error of the best.",
        )
        self.fields["sigmas"] = forms.FloatField(
            label="Reliability limit, k",
            min_value=0.5,
            max_value=6,
            initial=DEFAULT_SIGMAS,
            required=False,
            help_text="In standard deviations.",
        )


class ExclusionForm(forms.Form):
    reason = reason_field()

    def __init__(self, data: QueryDict | None, suspects: list[dict[str, Any]]) -> None:
        super().__init__(data)
        self.fields["reason"].error_messages["required"] = "Give a reason."
        self.fields["suspects"] = forms.TypedMultipleChoiceField(
            choices=[(row, row) for row in range(len(suspects))],
            coerce=int,
            error_messages={"required": "Tick what to leave out."},
        )


def _ticks(choices: dict[Any, str], required: bool = False) -> forms.MultipleChoiceField:
    widget = forms.CheckboxSelectMultiple
    return forms.MultipleChoiceField(choices=choices, required=required, widget=widget)


def _as_fields(plan: dict[str, Any]) -> dict[str, Any]:
    low, high = plan["bands"] or (None, None)
    return plan | {
        **dict(zip(CLASS_LIMITS, plan["class_limits"], strict=True)),
        "lowest_band": low or None,
        "highest_band": None if high == HIGHEST_BAND else high,
    }
