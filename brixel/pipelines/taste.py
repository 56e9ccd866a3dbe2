"""Taste indices, which derive from Brix and titratable acidity in percent."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from brixel.errors import InputError
from brixel.spectra import Array, Spectra
from brixel.traits import bare_name, find_trait, trait_key, trait_unit, unit_description

INDICES: dict[str, Callable[[Array, Array], Array]] = {
    "taste_index": lambda brix, acid: brix / acid,
    # The pear paper's equation 3, whose constants were tuned to its own pears.
    "pear_taste_index": lambda brix, acid: 0.9 * acid + 0.0119 * brix / acid,
}


def with_trait(spectra: Spectra, wanted: str, acid_unit: str | None) -> tuple[Spectra, str, str]:
    """The spectra with readings of the trait that the user means, its name and its unit."""
    index = next((name for name in INDICES if bare_name(name) == bare_name(wanted)), None)
    own = next((name for name in spectra.traits if bare_name(name) == bare_name(wanted)), None)
    if own or not index:
        trait = find_trait(spectra.traits, own if index and own else wanted)
        return spectra, trait, _unit(spectra, trait, acid_unit)
    brix, acid = (find_trait(spectra.traits, name) for name in ("brix", "ta"))
    percent = _acid_percent(spectra.traits[acid], _unit(spectra, acid, acid_unit))
    readings = INDICES[index](spectra.traits[brix], percent)
    return replace(spectra, traits=spectra.traits | {index: readings}), index, ""


def acid_factor(unit: str, wanted: str) -> float:
    """What turns acid in `unit` into acid in `wanted`."""
    return float((_acid_percent(np.ones(1), unit) / _acid_percent(np.ones(1), wanted))[0])


def _unit(spectra: Spectra, trait: str, acid_unit: str | None) -> str:
    stated = set(spectra.descriptions.get(unit_description(trait), np.array([])).tolist()) - {""}
    if len(stated) > 1:
        raise InputError(f"the readings of {trait} mix units: {', '.join(sorted(stated))}")
    unit = stated.pop() if stated else trait_unit(trait)
    return unit or (acid_unit if acid_unit and trait_key(trait) == "ta" else "")


def _acid_percent(acid: Array, unit: str) -> Array:
    """NaN where there is no acid to divide by."""
    name = bare_name(unit).replace("per", "", 1) if unit.lower() != "percent" else "pct"
    if unit.startswith("%") or name in ("pct", "g100g", "g100ml"):
        per_percent = 1
    elif name in ("gl", "gkg", "mgml", "mgg"):
        per_percent = 10
    else:
        given = f"is in {unit}" if unit else "has no stated unit"
        raise InputError(
            f"a taste index needs acid in % or g/L, and this {given}; set the acid unit"
        )
    return np.where(acid > 0, acid / per_percent, np.nan)
