"""What the demo's members do. Each step first looks whether an earlier start has done it."""

import secrets
import time
from collections.abc import Callable
from datetime import timedelta
from pathlib import Path

from django.db import transaction
from django.utils import timezone

from apps.accounts.models import Project, User
from apps.accounts.permissions import Role
from apps.accounts.services import add_member, create_user, set_password
from apps.acquisitions.services import upload_file
from apps.catalog.models import Batch, Instrument, Trait
from apps.catalog.services import save_batch, save_instrument, save_trait, start_project
from apps.files.services import scratch_folder
from apps.jobs.models import ACTIVE, State
from apps.predictions.services import earlier_batches, predict_batch
from apps.registry.models import ModelVersion
from apps.registry.services import promote
from apps.studies.services import start_study
from brixel.errors import InputError
from brixel.pipelines.plan import Plan

_WATCH_SECONDS = 0.1


class DemoLab:
    def __init__(self) -> None:
        """Gives each role's account a new password, since none is stored in a readable form."""
        self.passwords = {role: secrets.token_urlsafe(9) for role in reversed(Role.values)}
        with transaction.atomic():
            self.members = {role: self._account(role) for role in self.passwords}
            self.project = Project.objects.order_by("pk").first() or self._start_project()

    def instrument(self, name: str, kind: str) -> Instrument:
        new = Instrument(project=self.project, name=name, kind=kind, description="Simulated")
        found = self.project.instruments.filter(name=name).first()
        return found or save_instrument(new, self.members[Role.ADMIN])

    def batch(
        self,
        name: str,
        instrument: Instrument,
        write: Callable[[Path], object],
        *,
        file_name: str,
        days_ago: int,
        crop: str = "strawberry",
    ) -> Batch:
        """Upload the file or folder that `write` makes, and wait for all that follows from it."""
        breeder, day = self.members[Role.BREEDER], timezone.localdate() - timedelta(days_ago)
        new = Batch(project=self.project, name=name, crop=crop, harvest_date=day)
        batch = self.project.batches.filter(name=name).first() or save_batch(new, breeder)
        self.wait()
        if not batch.acquisitions.exists():
            batch.uploads.all().delete()  # cut off by an earlier stop
            with scratch_folder() as folder:
                write(folder / file_name)
                upload_file(batch, instrument, folder / file_name, breeder)
            self.expect(batch.acquisitions.exists, f"{batch} was not imported")
        return batch

    def model(self, batch: Batch, instrument: Instrument, trait: str, plan: Plan) -> ModelVersion:
        """Study a batch, and promote the result."""
        versions = instrument.model_versions.filter(crop=batch.crop, trait__key=trait)
        if not versions.exists():
            start_study([batch], instrument, [trait], self.members[Role.BREEDER], plan)
            self.expect(versions.exists, f"the study of {batch} gave no model")
        version = versions.earliest("pk")
        if not version.changes.exists():
            promote(version, "The first model of its kind.", self.members[Role.ADMIN])
        return version

    def predict_earlier(self, version: ModelVersion) -> None:
        for batch in earlier_batches(version):
            predict_batch(batch, version, self.members[Role.ADMIN])
        self.wait()

    def wait(self) -> None:
        while self.project.jobs.filter(state__in=ACTIVE).exists():
            time.sleep(_WATCH_SECONDS)

    def expect(self, has_happened: Callable[[], bool], otherwise: str) -> None:
        self.wait()
        if not has_happened():
            failed = self.project.jobs.filter(state=State.FAILED).first()
            raise InputError(f"{otherwise}: {failed.error}" if failed else otherwise)

    def _account(self, role: str) -> User:
        user = User.objects.filter(username=role).first()
        if user is None:
            return create_user(role, self.passwords[role])
        set_password(user, self.passwords[role])
        return user

    def _start_project(self) -> Project:
        admin = self.members[Role.ADMIN]
        project = start_project("Demo lab", admin, simulated=True)
        for role in (Role.BREEDER, Role.QA):
            add_member(project, self.members[role], role, admin)
        acid = project.traits.get(key="ta")
        acid.unit = "% citric acid"
        save_trait(acid, admin)
        weight = Trait(project=project, key="weight_g", name="Weight", unit="g", decimals=1)
        save_trait(weight, admin)
        return project
