import hashlib
import io
import tracemalloc
from datetime import timedelta

import pytest
from django.db import connection, models
from django.utils import timezone

from apps.files.collection import collect
from apps.files.models import StoredFile
from apps.files.responses import download, picture
from apps.files.services import adopt, checked_out, store
from brixel.errors import InputError

pytestmark = pytest.mark.django_db


def on_disk(settings):
    return sorted(path.name for path in settings.MEDIA_ROOT.rglob("*") if path.is_file())


def test_the_same_bytes_are_stored_once_under_their_hash(settings):
    first, second = store(io.BytesIO(b"cube")), store(io.BytesIO(b"cube"))
    assert first == second
    assert (on_disk(settings), first.size_bytes) == ([hashlib.sha256(b"cube").hexdigest()], 4)


def test_adopting_and_checking_out_copy_nothing(tmp_path):
    scan = tmp_path / "scan.raw"
    scan.write_bytes(b"counts")
    inode = scan.stat().st_ino
    with checked_out({"day 1/S1.raw": adopt(scan)}) as folder:
        assert (folder / "day 1/S1.raw").stat().st_ino == inode
        assert (folder / "day 1/S1.raw").read_bytes() == b"counts"
    assert not scan.exists()
    assert not folder.exists()


def test_a_large_file_is_never_held_whole(tmp_path):
    with (tmp_path / "large").open("w+b") as large:
        large.truncate(32 << 20)
        tracemalloc.start()
        stored = store(large)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert stored.size_bytes == 32 << 20
    assert peak < 8 << 20


@pytest.mark.parametrize("name", ["../escaped", "a/../../escaped", ""])
def test_names_cannot_leave_the_folder(name):
    with pytest.raises(InputError, match="outside"), checked_out({name: store(io.BytesIO(b"x"))}):
        pass


def test_a_write_that_fails_leaves_no_file_and_can_be_repeated(settings, monkeypatch):
    def disk_full(descriptor):
        raise OSError("disk full")

    with monkeypatch.context() as patch, pytest.raises(OSError, match="disk full"):
        patch.setattr("os.fsync", disk_full)
        store(io.BytesIO(b"cube"))
    assert on_disk(settings) == []
    with store(io.BytesIO(b"cube")).open() as content:
        assert content.read() == b"cube"


@pytest.fixture
def holder(transactional_db):
    """A model that refers to stored files, with no reverse accessor."""

    class Holder(models.Model):  # noqa: DJ008
        file = models.ForeignKey(StoredFile, models.PROTECT, related_name="+")

        class Meta:
            app_label = "files"

    with connection.schema_editor() as editor:
        editor.create_model(Holder)
    yield Holder
    with connection.schema_editor() as editor:
        editor.delete_model(Holder)
    del Holder._meta.apps.all_models["files"]["holder"]
    Holder._meta.apps.clear_cache()


def test_only_old_files_that_nothing_refers_to_are_collected(holder, settings):
    kept, _, again = (store(io.BytesIO(content)) for content in (b"kept", b"abandoned", b"again"))
    holder.objects.create(file=kept)
    StoredFile.objects.update(stored_at=timezone.now() - timedelta(days=1))
    store(io.BytesIO(b"again"))
    collect(timezone.now() - timedelta(hours=1))
    assert on_disk(settings) == sorted([kept.sha256, again.sha256])
    assert set(StoredFile.objects.all()) == {kept, again}


def test_an_uploaded_page_is_never_served_as_one():
    stored = store(io.BytesIO(b"<html>"))
    response = download(stored, '../a"\r\nb.html')
    assert response["Content-Disposition"] == 'attachment; filename=".._a___b.html"'
    assert response["Content-Type"] == "application/octet-stream"
    assert response.getvalue() == b"<html>"
    shown = picture(stored)
    assert (shown["Content-Type"], shown.getvalue()) == ("image/png", b"<html>")
