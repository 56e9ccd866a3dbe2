"""A project's acidity in the unit of a specification."""

import re

from apps.catalog.models import Trait
from brixel.errors import InputError
from brixel.traits import stated_acid

_GRAMS_PER_EQUIVALENT = {"citric": 64.04, "malic": 67.05, "tartaric": 75.04}


def percent_factor(trait: Trait, acid: str = "") -> float:
    """What turns its values into percent of `acid`. A unit that names no acid is of that one."""
    from brixel.pipelines.taste import acid_factor

    own = stated_acid(trait.unit)
    unit = re.sub(rf"(?i)\W*\b((as|of) )?{own}( acid)?\W*$", "", trait.unit) if own else trait.unit
    try:
        factor = acid_factor(unit, "%")
    except InputError:
        given = f"is in {trait.unit}" if trait.unit else "has no unit"
        raise InputError(
            f"Limits on acid need it in % or g/L, and {trait} {given}. Set its unit under Traits."
        ) from None
    if own and acid:
        return factor * _GRAMS_PER_EQUIVALENT[acid] / _GRAMS_PER_EQUIVALENT[own]
    return factor
