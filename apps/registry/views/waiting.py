from django.db.models import Model
from django.template import Context

from apps.jobs.models import Job
from apps.jobs.templatetags.jobs import job_status


def job_cards(*subjects: Model) -> list[Job]:
    """For jobs/cards.html. Ask before reading their results.

    The other way round, a job that ends in between leaves a page with neither result nor progress.
    """
    return [job for subject in subjects for job in job_status(Context(), subject)["jobs"]]
