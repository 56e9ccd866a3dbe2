from datetime import date
from types import SimpleNamespace

import pytest
from django.test import Client

from apps.accounts.permissions import Role
from apps.accounts.services import add_member, create_user
from apps.catalog.models import Batch, Instrument
from apps.catalog.services import NewSample, save_batch, save_instrument, start_project
from apps.jobs import leases
from apps.jobs.execution import run_handler
from apps.jobs.models import Queue
from brixel.progress import silent
from tests.web.fruit import added_fruit
from tests.web.routes.table import MARKUP, PASSWORD


@pytest.fixture(autouse=True)
def own_file_store(settings, tmp_path_factory):
    settings.MEDIA_ROOT = tmp_path_factory.mktemp("files")


@pytest.fixture
def lab(db):
    """A simulated project with a member in each role, and a `stranger` who is admin of `other`.

    Its names hold markup, which the route table looks for on every page.
    """
    users = {
        name: create_user(name, PASSWORD, f"{name} {MARKUP}") for name in [*Role.values, "stranger"]
    }
    admin = users["admin"]
    project = start_project(f"Orchard {MARKUP}", admin, simulated=True)
    for role in (Role.BREEDER, Role.QA):
        add_member(project, users[role], role, admin)
    camera, spectrometer = (
        save_instrument(Instrument(project=project, name=f"{kind} {MARKUP}", kind=kind), admin)
        for kind in (Instrument.Kind.HYPERSPECTRAL, Instrument.Kind.SPECTROMETER)
    )
    batch = Batch(
        project=project, name=f"Week 1 {MARKUP}", crop="strawberry", harvest_date=date(2026, 6, 1)
    )
    save_batch(batch, admin)
    return SimpleNamespace(
        **users,
        project=project,
        other=start_project("Elsewhere", users["stranger"]),
        camera=camera,
        spectrometer=spectrometer,
        batch=batch,
    )


@pytest.fixture
def fruit(lab):
    """Three fruit of the lab's batch, by name."""
    return added_fruit(lab.batch, [NewSample(name) for name in ("1", "2", "007")], lab.breeder)


@pytest.fixture
def client_of():
    def signed_in(user):
        client = Client()
        client.force_login(user)
        return client

    return signed_in


@pytest.fixture
def run_jobs(db):
    """Run queued jobs, and those that they queue, in this process; return them as they ended.

    An InputError fails its job as usual. Any other exception reaches the test.
    """

    def run():
        ended = []
        while job := leases.claim_next(*Queue.values):
            run_handler(job, silent)
            job.refresh_from_db()
            ended.append(job)
        return ended

    return run


@pytest.fixture
def mail_server(settings):
    settings.MAILERS = {"default": {"BACKEND": "django.core.mail.backends.locmem.EmailBackend"}}
    settings.DEFAULT_FROM_EMAIL = "brixel@lab.example"
