"""Traits that are worked out from Brix and acid. A project gets one when a model first needs it."""

from apps.accounts.models import Project, User
from apps.catalog.models import Trait
from apps.catalog.services import save_trait, trait_for

DERIVED_TRAITS = {"taste_index": "Taste index", "pear_taste_index": "Pear taste index"}
PARTS = ("brix", "ta")


def modelled_trait(project: Project, key: str, by: User | None) -> Trait:
    if key in DERIVED_TRAITS and not project.traits.filter(key=key).exists():
        return save_trait(Trait(project=project, key=key, name=DERIVED_TRAITS[key]), by)
    return trait_for(project, key, by)


def paired_by(trait: Trait) -> str:
    """The trait whose readings pick a fruit's scans. Of the two parts, acid is the one pooled."""
    return "ta" if trait.key in DERIVED_TRAITS and not trait.readings.exists() else trait.key
