"""What the user says about files that could be read in more than one way."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, fields, replace
from typing import Any, Self

from brixel.errors import InputError
from brixel.traits import ACIDS, standard_trait, tidy_name, trait_key

ROLES = ("id", "batch", "region", "pool", "trait", "description", "ignore")
OPTIONS = {
    "layout": ("rows", "columns"),
    "axis_unit": ("nm", "um", "cm-1", "band"),
    "signal": ("reflectance", "percent", "absorbance"),
    "decimal": (".", ","),
    "same_ids": ("repeats", "batches"),
    "acid": ACIDS,
}
_MAPPINGS = ("roles", "ids", "units")


@dataclass(frozen=True)
class Choices:
    """Empty means not chosen. A unit or signal type that a file states wins over the choice."""

    roles: dict[str, str] = field(default_factory=dict)  # by column name
    ids: dict[str, str] = field(default_factory=dict)  # the new id, by the id in the files
    units: dict[str, str] = field(default_factory=dict)  # by trait
    acid: str = ""  # that TA is expressed as
    layout: str = ""  # whether each scan is a row or a column
    axis_unit: str = ""
    signal: str = ""
    spectrum: str = ""  # which of a file's several signals
    decimal: str = ""
    repeat_mark: str = ""  # with "_", the scans A_1 and A_2 are repeats of A
    same_ids: str = ""  # what one id in several tables or folders means
    skip: tuple[str, ...] = ()  # files to leave out

    @classmethod
    def from_mapping(cls, stated: Mapping[str, Any]) -> Self:
        """Check what came from JSON, a form or the command line."""
        known = [each.name for each in fields(cls)]
        for key in stated.keys() - known:
            raise InputError(f"unknown choice {key!r}; use {', '.join(known)}")
        return cls(**{key: _checked(key, value) for key, value in stated.items() if value})

    def to_mapping(self) -> dict[str, Any]:
        chosen = asdict(self) | {"skip": list(self.skip)}
        return {key: value for key, value in chosen.items() if value}

    def role(self, column: str) -> str:
        wanted = tidy_name(column)
        return next((role for name, role in self.roles.items() if tidy_name(name) == wanted), "")

    def with_traits(self, names: Iterable[str]) -> Self:
        """A column such as `color` or `seed number` is a description until it is asked for."""
        asked = {name: "trait" for name in names if not (self.role(name) or standard_trait(name))}
        return replace(self, roles=self.roles | asked)

    def unit(self, key: str) -> str:
        return next((unit for name, unit in self.units.items() if trait_key(name) == key), "")

    def fruit_id(self, scan_id: str) -> str:
        if self.repeat_mark and scan_id not in self.ids:
            stem, _, count = scan_id.rpartition(self.repeat_mark)
            scan_id = stem if stem and count.isdecimal() else scan_id
        return self.ids.get(scan_id, scan_id)


NO_CHOICES = Choices()


def _checked(key: str, value: Any) -> Any:
    if key in _MAPPINGS:
        if not isinstance(value, Mapping) or not _are_text([*value, *value.values()]):
            raise InputError(f"{key} must pair names with text")
        for name, chosen in value.items():
            if not chosen.strip() or (key == "roles" and chosen not in ROLES):
                advice = f"use {', '.join(ROLES)}" if key == "roles" else "fill it in"
                raise InputError(f"{key} gives {name!r} the value {chosen!r}; {advice}")
        return {name.strip(): chosen.strip() for name, chosen in value.items()}
    if key == "skip":
        if not isinstance(value, list | tuple) or not _are_text(value):
            raise InputError("skip must list the names of files")
        return tuple(value)
    if not isinstance(value, str) or value not in OPTIONS.get(key, [value]):
        raise InputError(f"{key} is {value!r}; use {' or '.join(OPTIONS.get(key, ['text']))}")
    return value


def _are_text(values: Any) -> bool:
    return all(isinstance(value, str) for value in values)
