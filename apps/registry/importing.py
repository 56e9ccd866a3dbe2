"""Taking in a `.brixel` file that was made elsewhere."""

from typing import IO, TYPE_CHECKING

from django.db import transaction

from apps.accounts.models import User
from apps.catalog.models import Instrument, Trait
from apps.catalog.services import keeps_unit, same_unit, save_trait
from apps.files.services import store
from apps.registry.derived_traits import modelled_trait
from apps.registry.models import ModelVersion, Origin
from apps.registry.services import Draft, register
from brixel.errors import InputError
from brixel.traits import tidy_name

if TYPE_CHECKING:
    from brixel.model import Model


def import_model(
    content: IO[bytes],
    name: str,
    crop: str,
    instrument: Instrument,
    by: User | None,
    *,
    units_agree: bool = False,
) -> ModelVersion:
    """`units_agree` is the user's word for it, where only the file or the project states one."""
    from apps.registry.cards import card_of
    from brixel.formats.model_file import read_model

    model = read_model(content, name)
    if model.imaging and instrument.kind != Instrument.Kind.HYPERSPECTRAL:
        raise InputError(f"it was calibrated on scans, and {instrument} is no camera", name)
    if (model.axis.unit == "feature") != (instrument.kind == Instrument.Kind.PHOTO):
        reads = "photos" if model.axis.unit == "feature" else "spectra"
        raise InputError(f"it reads {reads}, which {instrument} does not give", name)
    content.seek(0)
    draft = Draft(store(content), card_of(model) | {"file_name": name})
    with transaction.atomic():
        trait = modelled_trait(instrument.project, model.trait, by)
        _agree_on_unit(model, trait, units_agree, name, by)
        copies = trait.model_versions.filter(crop=tidy_name(crop), instrument=instrument)
        if copy := copies.filter(file=draft.file).first():
            raise InputError(f"it is in the registry already, as {copy}", name)
        return register(draft, tidy_name(crop), trait, instrument, by, Origin.IMPORT)


def _agree_on_unit(model: Model, trait: Trait, vouched: bool, name: str, by: User | None) -> None:
    """Acid in g/L, shown as percent, would be wrong tenfold."""
    if keeps_unit(trait, model.unit):
        return
    if model.unit and trait.unit and not same_unit(trait, model.unit):
        raise InputError(
            f"it predicts {trait} in {model.unit}, but this project uses {trait.unit}", name
        )
    is_unused = not (trait.readings.exists() or trait.model_versions.exists())
    if not (vouched or (model.unit and is_unused)):
        raise InputError(
            f"its unit for {trait} is {model.unit or 'not stated'}, and this project's is "
            f"{trait.unit or 'not stated'}. If they are the same, tick the box and import it again",
            name,
        )
    if model.unit:
        trait.unit = model.unit
        save_trait(trait, by)
