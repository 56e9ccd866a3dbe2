"""Removing files that nothing refers to, such as those of a job that failed or was cancelled.

Bytes that have no row are never touched. After an older database is put back they may be the only
copy of a scan.
"""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from datetime import datetime
from typing import Any

from django.conf import settings
from django.core.files import locks
from django.core.files.storage import default_storage
from django.db import connection, transaction
from django.db.models import Exists, ForeignObjectRel, Model, OuterRef, Q, QuerySet

from apps.files.models import StoredFile
from apps.files.storage import DRAFTS

_LOCK_NUMBER = 0x42524958  # any that nothing else in the database uses


def collect(stored_before: datetime) -> None:
    """Later files are left alone: whoever stored them may be about to refer to them."""
    stale = StoredFile.objects.filter(~_in_use(StoredFile), stored_at__lt=stored_before)
    with _lock(to_collect=True) as is_held:
        if not is_held:
            return
        for sha256 in list(stale.values_list("pk", flat=True)):
            with transaction.atomic():
                if stored := stale.select_for_update().filter(pk=sha256).first():
                    name = stored.storage_name
                    stored.delete()
                    default_storage.delete(name)
        _delete_drafts(stored_before)


def collection_paused() -> AbstractContextManager[bool]:
    """No file is removed meanwhile, by any process."""
    return _lock(to_collect=False)


def referenced(file_model: type[Model]) -> QuerySet[Any]:
    """The model is StoredFile, as it is or as an earlier release had it."""
    return file_model._base_manager.filter(_in_use(file_model))


def relations_to(file_model: type[Model]) -> list[ForeignObjectRel]:
    fields = file_model._meta.get_fields(include_hidden=True)
    return [field for field in fields if isinstance(field, ForeignObjectRel)]


def _in_use(file_model: type[Model]) -> Q:
    in_use = Q(pk__in=[])
    for relation in relations_to(file_model):
        referring = relation.related_model._base_manager
        in_use |= Q(Exists(referring.filter(**{relation.field.name: OuterRef("pk")})))
    return in_use


@contextmanager
def _lock(to_collect: bool) -> Iterator[bool]:
    """The collector holds it alone and never waits. Its holder's death frees it."""
    if connection.vendor == "sqlite":
        with (settings.DATA_DIR / "collection.lock").open("a") as file:
            yield locks.lock(file, locks.LOCK_EX | locks.LOCK_NB if to_collect else locks.LOCK_SH)
        return
    take = "pg_try_advisory_lock" if to_collect else "pg_advisory_lock_shared"
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT {take}(%s)", [_LOCK_NUMBER])
        try:
            yield cursor.fetchone()[0] is not False
        finally:
            cursor.execute("SELECT pg_advisory_unlock_all()")


def _delete_drafts(before: datetime) -> None:
    if not default_storage.exists(DRAFTS):
        return
    for name in default_storage.listdir(DRAFTS)[1]:
        if default_storage.get_modified_time(f"{DRAFTS}/{name}") < before:
            default_storage.delete(f"{DRAFTS}/{name}")
