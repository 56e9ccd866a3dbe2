"""The science is imported inside each job, since the web process loads this module too."""

from django.utils import timezone

from apps.accounts.permissions import Can
from apps.acquisitions.spectra import instruments_of
from apps.catalog.models import Batch
from apps.jobs.execution import JobContext
from apps.jobs.models import Queue
from apps.jobs.registry import handler
from apps.jobs.services import enqueue
from apps.predictions import services
from apps.predictions.input_state import input_state
from apps.predictions.models import Export, Map, Prediction, Run
from apps.predictions.summary import summary_of
from apps.registry.services import load_model, production_versions
from brixel.errors import InputError

DRIFT_JOB = "monitoring.report"


@handler("predictions.predict_batch", Can.PREDICT)
def predict_with_production(context: JobContext, batch: Batch) -> None:
    with context.commit():
        for instrument in instruments_of(batch):
            for version in production_versions(batch.project, batch.crop, instrument):
                services.predict_batch(batch, version, context.user)


@handler(services.VALUES_JOB, Can.PREDICT)
def predict_values(context: JobContext, run: Run) -> None:
    from apps.predictions import values
    from apps.predictions.inputs import inputs_of
    from apps.predictions.maps import planned_maps
    from brixel.pipelines.photos import needs_weight

    if run.batch.deleted_at:
        raise InputError("it has been deleted", run.batch.name)
    context.progress(0, "Predicting from the stored measurements")
    model = load_model(run.version)
    state = input_state(run, needs_weight(model))
    inputs = inputs_of(run, model)
    ids = dict(run.batch.samples.values_list("name", "pk"))
    predictions = values.predictions_of(run, model, inputs, ids)
    maps = planned_maps(run, inputs.views)
    run.settings = values.settings_of(model) | state
    run.refusals = list(dict.fromkeys(inputs.refusals))
    run.summary = summary_of(predictions)
    run.predicted_at = timezone.now()
    with context.commit():
        run.save()
        run.acquisitions.set(inputs.acquisitions)
        Prediction.objects.bulk_create(predictions)
        Map.objects.bulk_create(maps)
        for scan in dict.fromkeys(each.view.acquisition for each in maps if not each.layers_id):
            title = f"Map {scan} with {run.version}"
            enqueue(services.MAP_JOB, run, title=title, by=context.user, acquisition=scan.pk)
        if predictions:
            enqueue(DRIFT_JOB, run, title=f"Check {run.batch} for drift", by=context.user)


# On their own queue, or a large batch's maps would hold up everyone's uploads and values.
@handler(services.MAP_JOB, Can.PREDICT, Queue.MAPS)
def map_scan(context: JobContext, run: Run, acquisition: int) -> None:
    from apps.predictions.maps import RESULT_FIELDS, fill_maps

    # A fruit deleted meanwhile is mapped too, or it would wait for ever once it was restored.
    waiting = Map.with_deleted.waiting().filter(run=run, view__acquisition=acquisition)
    maps = list(waiting.select_related("view__sample"))
    fill_maps(maps, load_model(run.version), context.progress)
    with context.commit():
        Map.with_deleted.bulk_update(maps, RESULT_FIELDS)


@handler(services.EXPORT_JOB, Can.READ)
def export(context: JobContext, fruit_map: Map) -> None:
    from apps.predictions.maps import exports_of

    context.progress(0, "Writing the files")
    exports = exports_of(fruit_map, load_model(fruit_map.run.version))
    with context.commit():
        Export.objects.bulk_create(exports, ignore_conflicts=True)
