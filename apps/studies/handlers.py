"""Every process loads this module, so the science is imported only when a job runs."""

from django.utils import timezone

from apps.accounts.permissions import Can
from apps.jobs.execution import JobContext
from apps.jobs.models import Queue
from apps.jobs.registry import handler
from apps.registry.models import ModelVersion
from apps.registry.services import Draft, register
from apps.studies.models import Preview, Result, Study
from apps.studies.services import queue_run
from brixel.errors import InputError
from brixel.progress import within


@handler("studies.freeze", Can.RUN_STUDIES)
def freeze_data(context: JobContext, study: Study) -> None:
    from apps.studies.fitting import todays_data
    from apps.studies.frozen import freeze

    context.progress(0, "Gathering the fruit and their readings")
    study.frozen_at = timezone.now()
    results = list(study.results.select_related("trait"))
    for result in results:
        result.frozen = freeze(todays_data(result))
    with context.commit():
        study.save(update_fields=["frozen_at"])
        Result.objects.bulk_update(results, ["frozen"])
        queue_run(study)


@handler("studies.run", Can.RUN_STUDIES, Queue.LONG)
def run(context: JobContext, study: Study) -> None:
    """A trait that cannot be fitted costs the others nothing."""
    from apps.studies.fitting import fit_trait

    results = list(study.results.select_related("trait"))
    outcomes = {}
    for done, result in enumerate(results):
        stage = within(context.progress, done / len(results), (done + 1) / len(results))
        try:
            outcomes[result] = fit_trait(result, stage)
        except InputError as error:
            result.error = str(error)
    if not outcomes:
        raise InputError("\n".join(dict.fromkeys(result.error for result in results)))
    with context.commit():
        for result, outcome in outcomes.items():
            result.version = _register(outcome.draft, result, context)
            result.report = outcome.report
            Preview.objects.bulk_create(
                Preview(result=result, row=row, picture=picture)
                for row, picture in enumerate(outcome.previews)
            )
        for result in results:
            result.save()


@handler("studies.fit_row", Can.RUN_STUDIES, Queue.LONG)
def fit_row(context: JobContext, result: Result, row: int) -> None:
    from apps.studies.fitting import draft_for, model_of_row

    draft = draft_for(result, model_of_row(result, row, context.progress))
    with context.commit():
        if not result.picked_rows.filter(row=row).exists():
            result.picked_rows.create(row=row, version=_register(draft, result, context))


def _register(draft: Draft, result: Result, context: JobContext) -> ModelVersion:
    study = result.study
    return register(draft, study.crop, result.trait, study.instrument, context.user)
