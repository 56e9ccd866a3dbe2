from apps.accounts.permissions import Can
from apps.jobs.execution import JobContext
from apps.jobs.registry import handler
from apps.registry.derived_traits import paired_by
from apps.registry.models import Comparison
from apps.registry.services import load_model
from brixel.errors import InputError


@handler("registry.compare", Can.PREDICT)
def compare(context: JobContext, comparison: Comparison) -> None:
    from apps.acquisitions.spectra import batch_spectra
    from apps.registry.head_to_head import head_to_head
    from apps.registry.own_fruit import knowing_own_fruit

    batches = list(comparison.batches.order_by("pk"))
    if not batches:
        raise InputError("Its batches have been deleted.")
    entrants = []
    for done, version in enumerate([comparison.first, comparison.second]):
        context.progress(done / 2, f"Reading the fruit for v{version.number}")
        model = load_model(version)
        spectra = batch_spectra(batches, version.instrument, model, paired_by(version.trait))
        entrants.append((knowing_own_fruit(model, version, batches, spectra), spectra))
    comparison.result = head_to_head(entrants, comparison.first.trait.key)
    with context.commit():
        comparison.save(update_fields=["result"])
