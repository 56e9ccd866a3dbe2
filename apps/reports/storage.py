"""How much room the stored files take."""

import shutil
from pathlib import Path

from django.conf import settings
from django.core.cache import cache
from django.core.files.storage import FileSystemStorage, storages
from django.db.models import Sum

from apps.accounts.models import Project
from apps.acquisitions.models import UploadFile
from apps.files.models import StoredFile

KEPT_SECONDS = 600  # the sums read a row for every file
LOW_SHARE = 0.1


def storage_of(project: Project) -> dict[str, object]:
    """In bytes. `free` is absent where the files are not on this machine's disk."""

    def sums() -> dict[str, object]:
        uploads = UploadFile.objects.filter(upload__batch__project=project)
        tables = {"uploaded": uploads, "stored": StoredFile.objects.all()}
        return {k: rows.aggregate(sum=Sum("size_bytes"))["sum"] or 0 for k, rows in tables.items()}

    figures = dict(cache.get_or_set(f"storage:{project.pk}", sums, KEPT_SECONDS) or {})
    if isinstance(storages["default"], FileSystemStorage):
        root = Path(settings.MEDIA_ROOT)
        disk = shutil.disk_usage(next(each for each in (root, *root.parents) if each.exists()))
        figures |= {"free": disk.free, "is_low": disk.free < LOW_SHARE * disk.total}
    return figures
