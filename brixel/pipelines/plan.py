"""What a study will try and how it will be validated. A plan goes to JSON and back."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import product
from typing import Any, Self

from brixel.chemometrics.recipe import EQUATIONS, Recipe
from brixel.errors import InputError
from brixel.photo.classes import DEFAULT_LIMITS, check_limits

MAX_CANDIDATES = 500
MAX_LEAVE_OUT_FOLDS = 20

SPLITS = {
    "kfold": "K-fold cross-validation",
    "stratified": "A stratified share of the fruit set aside",
    "monte-carlo": "Monte Carlo cross-validation",
    "leave-out": "Leave out each batch, season or genotype in turn",
    "kennard-stone": "K-fold, with a Kennard-Stone split for comparison",
    "spxy": "K-fold, with an SPXY split for comparison",
}
ACID_UNITS = ("%", "g/L")


@dataclass(frozen=True)
class Method:
    """Every pretreatment x selector x model. Each may be a chain, such as `sipls+vscaa`."""

    label: str
    pretreatments: tuple[str, ...] = ("none",)
    selectors: tuple[str, ...] = ("none",)
    models: tuple[str, ...] = ("pls",)
    max_components: int = 20
    stack: bool = False  # stack the best two in place of taking the best
    staged: bool = False  # try the selectors on the best pretreatment only
    comparison: str = ""  # the paper's own protocol


_USUAL = ("none", "d1", "snv", "snv+detrend", "snv+d1", "snv+d1(window=21)", "snv+d2(window=21)")
METHODS = {
    # Its one recipe is the yardstick that the leaderboard shows beside the automatic model.
    "auto": Method("Automatic", ("snv",)),
    "pls": Method("PLS", _USUAL),
    "ols": Method("OLS", _USUAL, models=("ols",)),
    "ridge": Method("Ridge", _USUAL, models=("ridge",)),
    "stacking": Method("Stacking", _USUAL, models=("pls", "ridge"), stack=True),
    "kiwifruit": Method(
        "The kiwifruit study",
        ("none", "snv", "dosc", "detrend", "smooth"),
        ("none", "pca", "svd", "kpca", "ftest", "pearson", "mi", "rfe", "spa", "cars"),
        ("ols",),
        stack=True,
        comparison="spxy",
    ),
    "blueberry": Method(
        "The blueberry study",
        ("absorbance", "absorbance+snv", "absorbance+smooth", "absorbance+vectornorm"),
        ("none", "cars"),
        max_components=40,
        comparison="spxy",
    ),
    "pear": Method(
        "The pear study",
        (
            *("none", "ma(window=11)", "maxnorm", "meannorm", "rangenorm"),
            *("d1(window=11)", "d2(window=11)", "msc", "snv"),
        ),
        (
            *("none", "spa", "boss", "mcuve", "vscaa"),
            *("sipls", "sipls+spa", "sipls+boss", "sipls+vscaa"),
            *("ga", "ga+spa", "ga+boss", "ga+vscaa"),
        ),
        staged=True,
        comparison="pear",
    ),
    "citrus": Method(
        "The citrus study, for photos", models=(*EQUATIONS, "photo+ridge", "weighed+ridge")
    ),
    "grid": Method("A free grid"),
}


@dataclass(frozen=True)
class Exclusion:
    """A fruit left out of a study, or only one of its regions, scans or readings."""

    sample: str
    reason: str
    batch: str | None = None  # needed only where several batches use the name
    region: str | None = None
    scan: int | None = None  # which repeat, counted from 1
    trait: str | None = None

    def __post_init__(self) -> None:
        if not self.reason.strip():
            raise InputError(f"give a reason for leaving out {self.sample}")


@dataclass(frozen=True)
class Size:
    candidates: int
    fits: int  # in all folds, inner and outer


@dataclass(frozen=True)
class Plan:
    method: str = "auto"  # a key of METHODS, or one recipe
    # Each of these three replaces the method's own list.
    pretreatments: tuple[str, ...] = ()
    selectors: tuple[str, ...] = ()
    models: tuple[str, ...] = ()
    split: str = "kfold"
    leave_out: str = "batch"  # the column whose values the leave-out split holds out
    folds: int = 5
    test_share: float | None = None  # 0.3 for the stratified split, else 0.25
    repeats: int = 100  # of a Monte Carlo split
    seed: int = 0
    max_components: int | None = None
    one_standard_error: bool = False
    bands: tuple[float, float] | None = None  # the range to use, in the axis's unit
    mappable: bool = False  # keep `auto` to models that fold into a fast pixel path
    acid_unit: str | None = None  # of the TA readings, where they state none
    exclusions: tuple[Exclusion, ...] = ()
    class_limits: tuple[float, float] = DEFAULT_LIMITS  # of the sweetness classes, for photos

    def __post_init__(self) -> None:
        _check_choice("split", self.split, list(SPLITS))
        _check_choice("acid unit", self.acid_unit or "%", ACID_UNITS)
        _check_range("number of folds", self.folds, 2, 50)
        _check_range("test share", self.share, 0.05, 0.5)
        _check_range("number of repeats", self.repeats, 1, 1000)
        _check_range("seed", self.seed, 0, 2**31)
        _check_range("largest number of components", self.grid.max_components, 1, 100)
        check_limits(self.class_limits)
        own_grid = self.pretreatments or self.selectors or self.models
        if own_grid and (self.method == "auto" or self.method not in METHODS):
            raise InputError(f"{self.method} takes no lists of steps; use the method grid")
        grid = self.grid
        count = len(grid.pretreatments) * len(grid.selectors) * len(grid.models)
        _check_range("number of recipes in the grid", count, 1, MAX_CANDIDATES)
        if grid.stack and len(self.recipes()) < 2:
            raise InputError("stacking needs at least two recipes")
        self.recipes()

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        values: dict[str, Any] = {
            key: tuple(value) if isinstance(value, list) else value for key, value in stored.items()
        }
        values["exclusions"] = tuple(Exclusion(**item) for item in stored.get("exclusions", ()))
        return cls(**values)

    def to_json(self) -> dict[str, Any]:
        return {key: list(v) if isinstance(v, tuple) else v for key, v in asdict(self).items()}

    @property
    def grid(self) -> Method:
        method = METHODS.get(self.method) or _single_recipe(self.method)
        most = self.max_components
        return replace(
            method,
            pretreatments=tuple(self.pretreatments) or method.pretreatments,
            selectors=tuple(self.selectors) or method.selectors,
            models=tuple(self.models) or method.models,
            max_components=method.max_components if most is None else most,
        )

    @property
    def share(self) -> float:
        if self.test_share is not None:
            return self.test_share
        return 0.3 if self.split == "stratified" else 0.25

    @property
    def comparison(self) -> str:
        """The protocol whose figures are shown beside the study's own, if any."""
        return self.split if self.split in ("kennard-stone", "spxy") else self.grid.comparison

    def recipes(self) -> list[Recipe]:
        grid = self.grid
        chains = product(grid.pretreatments, grid.selectors, grid.models)
        return list(dict.fromkeys(Recipe.parse("+".join(chain)) for chain in chains))

    def size(self, variants: int = 1) -> Size:
        """At most; recipes that the spectra cannot support are left out with a note."""
        grid, recipes = self.grid, len(self.recipes())
        if grid.staged:
            recipes = (len(grid.pretreatments) + len(grid.selectors) - 1) * len(grid.models)
        candidates = (recipes + (self.method == "auto")) * variants
        searches = {
            "stratified": 1,
            "monte-carlo": self.repeats + 1,
            "leave-out": MAX_LEAVE_OUT_FOLDS + 1,
        }.get(self.split, self.folds + 1) + (self.comparison in SPLITS)
        return Size(candidates, candidates * searches * (self.folds + 1))


def _single_recipe(text: str) -> Method:
    try:
        return Method(Recipe.parse(text).label, models=(text,))
    except InputError as error:
        raise InputError(
            f"the method is one of {', '.join(METHODS)}, or a recipe: {error}"
        ) from None


def _check_choice(name: str, value: str, choices: Sequence[str]) -> None:
    if value not in choices:
        raise InputError(f"the {name} is '{value}'; use {', '.join(choices)}")


def _check_range(name: str, value: float, low: float, high: float) -> None:
    if not low <= value <= high:
        raise InputError(f"the {name} is {value}; it must be from {low} to {high}")
