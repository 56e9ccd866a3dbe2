"""The traits that fruit laboratories measure, under the many names they give them."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from brixel.errors import InputError


@dataclass(frozen=True)
class Trait:
    """A standard trait. Its unit is empty where laboratories differ, and is then never assumed."""

    key: str
    label: str
    unit: str
    decimals: int
    plausible: tuple[float, float]
    ceiling: float  # no real reading is higher, in any usual unit
    replicate_spread: float  # how far replicates may lie apart, as a share of their mean


STANDARD_TRAITS = (
    Trait("brix", "Brix", "°Brix", 1, (0.5, 40.0), 100, 0.12),
    Trait("ta", "Titratable acidity", "", 2, (0.01, 100.0), 1e5, 0.20),  # percent or g/L
    Trait("dry_matter", "Dry matter", "%", 1, (2.0, 60.0), 1000, 0.12),
    Trait("ph", "pH", "", 2, (1.5, 8.0), 14, 0.06),
    Trait("firmness", "Firmness", "", 1, (0.0, 1000.0), 1e7, 0.50),  # N, kgf or g/mm
)
ACIDS = ("citric", "malic", "tartaric")
ACID_DESCRIPTION = "ta acid"  # holds the acid that TA is expressed as
_BY_KEY = {trait.key: trait for trait in STANDARD_TRAITS}

# Names are compared without case, accents, spaces or punctuation.
_COMMON_NAMES = {
    "brix": "brix|bx|obrix|sscbrix|tssbrix|degbrix|degreebrix|degreesbrix|gradosbrix"
    "|ssc|tss|sst|solublesolids|solublesolidcontent|solublesolidscontent|totalsolublesolids"
    "|solidossoluveis|solidossolubles",
    "ta": "ta|at|att|acid|acidity|titratableacid|titratableacidity|totalacidity|acidez"
    "|totaltitratableacidity|acideztitulavel|acideztitulable",
    "dry_matter": "dm|dmc|drymatter|drymass|drymattercontent|materiaseca",
    "ph": "ph",
    "firmness": "firmness|fleshfirmness|firmeza",
}
_KEY_OF = {name: key for key, names in _COMMON_NAMES.items() for name in names.split("|")}

_UNIT = (
    r"%[^/]*|[°º˚] ?(?:brix|bx)?|pct|percent|n|k?gf?|lbf?"
    r"|(?:g|mg|meq|mmol|kgf?|n)(?:/|_per_|_| )(?:100 ?)?(?:m?l|g|kg|cm[2²]|mm)(?:-1)?(?: .*)?"
)
_BRACKETED = re.compile(r"(.+?)[ _]*[(\[] ?([^()\[\]]*?) ?[)\]]")
_TRAILING_UNIT = re.compile(rf"(.+?)(?:[ _,]+|(?=[%°º]))({_UNIT})", re.IGNORECASE)
# Brackets also hold remarks, and `Brix (predicted)` is not a reading of Brix.
_UNIT_IN_BRACKETS = re.compile(
    rf"{_UNIT}|.*[%/].*|.*brix|bx|deg.*|ph|[km]?pa|newtons?", re.IGNORECASE
)


def tidy_name(name: str) -> str:
    """A column's name in lower case with single spaces."""
    return " ".join(name.lower().split())


def bare_name(name: str) -> str:
    """Only the letters and digits of a name, for matching it against known ones."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", name).lower()))


def trait_key(name: str) -> str:
    """The key of the standard trait that a name stands for, or else the tidied name."""
    return _standard_key(name) or _standard_key(_split_unit(name)[0]) or tidy_name(name)


def trait_keys(names: Sequence[str]) -> list[str]:
    """Keys for the columns of one table. Columns that would share a key keep their own names."""
    keys = [trait_key(name) for name in names]
    uses = Counter(keys)
    return [key if uses[key] == 1 else tidy_name(n) for key, n in zip(keys, names, strict=True)]


def stated_unit(name: str) -> str:
    """The unit in a header such as `TA (g/L)`, as typed; empty if it states none."""
    return _split_unit(name)[1]


def stated_acid(name: str) -> str:
    """The acid in a header such as `TA (% malic acid)`; empty if it names none."""
    return next((acid for acid in ACIDS if acid in bare_name(name)), "")


def standard_trait(key: str) -> Trait | None:
    return _BY_KEY.get(trait_key(key))


def trait_unit(key: str) -> str:
    """The unit that the name states or, failing that, the trait's standard unit."""
    trait = standard_trait(key)
    return stated_unit(key) or (trait.unit if trait else "")


def unit_description(key: str) -> str:
    """The name of the description that holds the unit which a file stated for a trait."""
    return f"{key} unit"


def trait_label(key: str) -> str:
    return _BY_KEY[key].label if key in _BY_KEY else key[:1].upper() + key[1:]


def find_trait(names: Iterable[str], wanted: str, source: str = "") -> str:
    """The one of a table's trait names that a user means by `wanted`."""
    names = list(names)
    if tidy_name(wanted) in names:
        return tidy_name(wanted)
    matches = [name for name in names if trait_key(name) == trait_key(wanted)]
    matches = matches or [n for n in names if _split_unit(n)[0] == tidy_name(wanted)]
    if len(matches) == 1:
        return matches[0]
    if matches:
        raise InputError(f"'{wanted}' could mean {' or '.join(matches)}; name one of them", source)
    present = f"it has readings of {', '.join(names)}" if names else "it has no readings at all"
    raise InputError(f"there are no readings of '{wanted}'; {present}", source)


def _standard_key(name: str) -> str | None:
    return _KEY_OF.get(bare_name(name))


def _split_unit(name: str) -> tuple[str, str]:
    name = " ".join(name.replace("（", "(").replace("）", ")").split())
    if match := _BRACKETED.fullmatch(name):
        return (match[1], match[2]) if _UNIT_IN_BRACKETS.fullmatch(match[2]) else (name, "")
    match = _TRAILING_UNIT.fullmatch(name)
    return (match[1], match[2]) if match else (name, "")
