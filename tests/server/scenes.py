"""What tests do inside an installation: `python -m tests.server.scenes NAME '[arguments]'`."""

import hashlib
import itertools
import json
import re
import sys
import threading
import time

import django

django.setup()

# ruff: noqa: E402
from django.apps import apps
from django.db import IntegrityError, connection, transaction
from django.test import Client

from apps.accounts.models import Project
from apps.acquisitions.services import upload_file
from apps.catalog.models import Batch
from apps.files.models import StoredFile
from apps.files.services import scratch_folder
from apps.jobs.models import ACTIVE, Job
from apps.predictions.models import Map, Run
from apps.predictions.services import predict_batch
from apps.registry import services as registry
from apps.registry.models import ModelVersion
from brixel.errors import InputError
from tests.server.small_lab import fill_lab, the_lab
from tests.web import calibrated

SHORT_LIVED = ("auth", "contenttypes", "sessions", "onetimelink", "signinattempt")


def fill():
    fill_lab()
    return contents()


def contents():
    """Every row and the hash of every file's bytes, read without the backup's code."""
    models = apps.get_models(include_auto_created=True)
    rows = {
        model._meta.label_lower: list(model._base_manager.order_by("pk").values())
        for model in models
        if not {model._meta.app_label, model._meta.model_name} & set(SHORT_LIVED)
    }
    files = {}
    for stored in StoredFile.objects.all():
        with stored.open() as content:
            files[stored.sha256] = hashlib.sha256(content.read()).hexdigest()
    return {"rows": rows, "files": files}


def columns_lacking():
    """Those that the models have and the database has not."""
    describe = connection.introspection.get_table_description
    with connection.cursor() as cursor:
        tables = connection.introspection.table_names(cursor)
        found = {(table, column.name) for table in tables for column in describe(cursor, table)}
    metas = (model._meta for model in apps.get_models(include_auto_created=True))
    return sorted({(m.db_table, f.column) for m in metas for f in m.local_concrete_fields} - found)


def pages():
    """The status of each row's own page, and the words that it shows."""
    client = Client(headers={"host": "127.0.0.1"})
    with transaction.atomic():
        client.force_login(the_lab().admin)
        models = [model for model in apps.get_models() if hasattr(model, "get_absolute_url")]
        urls = [row.get_absolute_url() for m in models for row in m.objects.order_by("pk")[:3]]
        answers = {url: client.get(url, secure=True, follow=True) for url in urls}
        transaction.set_rollback(True)
    return {url: [answer.status_code, _words(answer.text)] for url, answer in answers.items()}


def _words(page):
    """In no order, since PostgreSQL keeps none among the keys of JSON."""
    return sorted(re.findall(r"[\w.-]*\w", re.sub(r"(?s)<script.*?</script>|<[^>]*>", " ", page)))


def predict_again(has_workers):
    """The numbers of each run so far, and of a new run of its model on its batch.

    The model gets a new version, because a run of the same version would reuse the old maps.
    """
    old = list(Run.objects.order_by("pk"))
    new = [predict_batch(run.batch, calibrated.copy_of(run.version), None) for run in old]
    while Job.objects.filter(state__in=ACTIVE, subject_type="predictions.run").exists():
        time.sleep(0.2) if has_workers else calibrated.finish_jobs()
    return [[number for run in runs for number in _numbers(run)] for runs in (old, new)]


def _numbers(run):
    rows = run.predictions.order_by("sample", "region").values_list("value", "low", "high")
    maps = Map.objects.filter(run=run).order_by("view")
    figures = [(f["area_mean"], f["area_sd"]) for f in maps.values_list("figures", flat=True)]
    return [number for row in (*rows, *figures) for number in row]


def send_tables(count, fruit, same=False, first_seed=10):
    """Each to a new batch, whose ids are returned; or if `same`, one table again and again."""
    lab, batches = the_lab(), []
    for number in range(count):
        if not (same and batches):
            batches.append(calibrated.new_batch(lab, f"Lot {Batch.objects.count()}"))
        with scratch_folder() as folder:
            seed = first_seed if same else first_seed + number
            table = calibrated.write_table(folder / f"lot-{number}.csv", fruit, seed)
            upload_file(batches[-1], lab.spectrometer, table, lab.admin)
    return [batch.pk for batch in batches]


def keep_sending():
    """As fast as the workers take them, so that tables are at every stage at once."""
    for seed in itertools.count(10):
        while Job.objects.filter(state__in=ACTIVE).count() > 4:
            time.sleep(0.02)
        send_tables(1, 4, False, seed)


def queue_study():
    from apps.studies.services import start_study

    lab = the_lab()
    batches = [Batch.objects.get(name="Calibration")]
    start_study(batches, lab.spectrometer, ["brix"], lab.admin, calibrated.QUICK)


def new_project(pk, name):
    Project.objects.create(pk=pk, name=name)


def new_batch():
    return calibrated.new_batch(the_lab(), "New").pk


def promote_at_once(rounds):
    """Two admins who saw the same page promote different versions. What each was told, by round."""
    lab, told = the_lab(), []
    model = lab.spectrometer.model_versions.first()
    for _ in range(rounds):
        seen, start, answers = registry.in_production_beside(model).pk, threading.Barrier(2), []

        def promote(version, seen=seen, start=start, answers=answers):
            start.wait()
            try:
                registry.promote(
                    version, "Mine.", lab.admin, replacing=seen, although_unusable=True
                )
                answers.append("promoted")
            except InputError:
                answers.append("refused")
            connection.close()

        rivals = [threading.Thread(target=promote, args=[calibrated.copy_of(model)]) for _ in "ab"]
        for rival in rivals:
            rival.start()
        for rival in rivals:
            rival.join()
        told.append([*sorted(answers), model.family().filter(state="production").count()])
    return told


def force_second_into_production():
    try:
        ModelVersion.objects.update(state="production")
    except IntegrityError as error:
        return str(error)
    return "allowed"


if __name__ == "__main__":
    print(json.dumps(globals()[sys.argv[1]](*json.loads(sys.argv[2])), default=str))
