from typing import IO

from django.core.files.storage import default_storage
from django.db import models
from django.utils import timezone


class StoredFile(models.Model):
    """Bytes, with no name and no owner. Both belong to the rows that refer to it.

    Refer to it by a foreign key with PROTECT. A file that no key points to is collected.
    """

    sha256 = models.CharField(max_length=64, primary_key=True)
    size_bytes = models.BigIntegerField()
    stored_at = models.DateTimeField(default=timezone.now)  # the latest time, if more than once

    def __str__(self) -> str:
        return self.sha256

    @property
    def storage_name(self) -> str:
        return f"{self.sha256[:2]}/{self.sha256}"

    def open(self) -> IO[bytes]:
        return default_storage.open(self.storage_name, "rb")

    def stream(self) -> IO[bytes]:
        """To read once from start to end. Unlike `open`, it fetches no copy from a bucket first."""
        content: IO[bytes] = default_storage.stream(self.storage_name)  # type: ignore[attr-defined]
        return content
