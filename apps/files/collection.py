"""Removing files that nothing refers to, such as those of a job that failed or was cancelled.

Bytes that have no row are never touched. After an older database is put back they may be the only
copy of a scan.
"""

from datetime import datetime

from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import Exists, ForeignObjectRel, OuterRef, QuerySet

from apps.files.models import StoredFile
from apps.files.storage import DRAFTS


def collect(stored_before: datetime) -> None:
    """Later files are left alone: whoever stored them may be about to refer to them."""
    stale = _unreferenced().filter(stored_at__lt=stored_before)
    for sha256 in list(stale.values_list("pk", flat=True)):
        with transaction.atomic():
            if stored := stale.select_for_update().filter(pk=sha256).first():
                name = stored.storage_name
                stored.delete()
                default_storage.delete(name)
    _delete_drafts(stored_before)


def _unreferenced() -> QuerySet[StoredFile]:
    files = StoredFile.objects.all()
    for relation in StoredFile._meta.get_fields(include_hidden=True):
        if isinstance(relation, ForeignObjectRel):
            referring = relation.related_model._base_manager
            files = files.filter(~Exists(referring.filter(**{relation.field.name: OuterRef("pk")})))
    return files


def _delete_drafts(before: datetime) -> None:
    if not default_storage.exists(DRAFTS):
        return
    for name in default_storage.listdir(DRAFTS)[1]:
        if default_storage.get_modified_time(f"{DRAFTS}/{name}") < before:
            default_storage.delete(f"{DRAFTS}/{name}")
