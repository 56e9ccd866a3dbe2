import gzip
import hashlib
import io
import json
import shutil
import subprocess
import sys
import tarfile

import pytest

from tests.server.compose import SECRETS
from tests.server.installations import BRIXEL
from tests.server.processes import until


def hidden(lab, table):
    return [row for row in lab.contents["rows"][table] if row["deleted_at"]]


def test_a_lab_moves_to_a_server_and_back(filled, new_server, new_embedded, s3):
    server = new_server(**s3.new_bucket())
    server.migrate()
    server.brixel("restore", filled.backup)
    assert server.scene("contents") == filled.contents
    assert len(filled.contents["files"]) > 10
    assert [row["name"] for row in hidden(filled, "catalog.batch")] == ["Deleted"]
    assert hidden(filled, "catalog.sample")
    pages = server.scene("pages")
    assert {status for status, _ in pages.values()} == {200}
    assert pages == filled.scene("pages")
    server.start("worker")
    old, new = server.scene("predict_again", True)
    assert len(old) > 20
    assert new == pytest.approx(old, rel=1e-9)
    # The id of the batch that was erased before the backup is not given out again.
    assert server.scene("new_batch") == filled.contents["rows"]["catalog.batch"][-1]["id"] + 2
    server.wait_for_jobs()

    stream = server.run(BRIXEL, "backup", "-", text=False, check=True).stdout
    laptop = new_embedded()
    laptop.run(BRIXEL, "restore", "-", text=False, input=stream, check=True)
    assert laptop.scene("contents") == server.scene("contents")
    laptop.brixel("verify")
    everything = b"".join(entries_of(stream, unzip=True).values())
    for secret in *SECRETS.values(), s3.secret_key:
        assert secret.encode() not in everything


@pytest.mark.parametrize("profile", ["embedded", "server"])
def test_a_backup_made_amid_work_is_of_one_moment(profile, filled, new_server, new_embedded):
    busy = new_server() if profile == "server" else new_embedded()
    busy.brixel("restore", filled.backup)
    busy.start("worker") if profile == "server" else busy.serve()
    command = [sys.executable, "-m", "tests.server.scenes", "keep_sending", "[]"]
    with subprocess.Popen(command, env=busy.environment) as sender:
        try:
            until(lambda: busy.count_jobs("name = 'predictions.values' AND state = 'done'") > 3)
            busy.brixel("backup", busy.folder / "busy.tar")
            assert sender.poll() is None
        finally:
            sender.kill()
    busy.close()
    copy = new_embedded()
    copy.brixel("restore", busy.folder / "busy.tar")
    copy.brixel("verify")
    [(scans,)] = copy.query("SELECT count(*) FROM acquisitions_acquisition")
    assert scans == copy.count_jobs("name = 'acquisitions.ingest' AND state = 'done'")
    [(runs,)] = copy.query("SELECT count(DISTINCT run_id) FROM predictions_prediction")
    assert runs == copy.count_jobs("name = 'predictions.values' AND state = 'done'")


def test_nothing_is_overwritten(filled, new_embedded):
    assert "already holds data" in filled.brixel("restore", filled.backup, status=2)
    assert "already exists" in filled.brixel("backup", filled.backup, status=2)
    assert filled.scene("contents") == filled.contents
    nowhere = new_embedded()
    assert "no installation here" in nowhere.brixel("backup", nowhere.folder / "a.tar", status=2)
    secret = (filled.data / "secret_key").read_bytes()
    assert secret not in b"".join(entries_of(filled.backup.read_bytes(), unzip=True).values())


def entries_of(backup, unzip=False):
    with tarfile.open(fileobj=io.BytesIO(backup)) as tar:
        entries = {entry.name: tar.extractfile(entry).read() for entry in tar}
    if unzip:
        return {n: gzip.decompress(c) if n.endswith(".gz") else c for n, c in entries.items()}
    return entries


def packed(entries):
    with tarfile.open(fileobj=(out := io.BytesIO()), mode="w") as tar:
        for name, content in entries.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            tar.addfile(entry, io.BytesIO(content))
    return out.getvalue()


def test_a_damaged_backup_restores_nothing(filled, new_embedded):
    whole = filled.backup.read_bytes()
    entries = entries_of(whole)
    file = next(name for name in entries if name.startswith("files/"))
    manifest = json.loads(entries["brixel-backup.json"])

    def stating(others=(), **changes):
        stated = {"brixel-backup.json": json.dumps(manifest | changes).encode()}
        return packed(entries | dict(others) | stated)

    tables, renamed = manifest["tables"], gzip.compress(b'["id", "title"]\n')
    project = tables["accounts.project"] | {"sha256": hashlib.sha256(renamed).hexdigest()}
    other_columns = {"rows/accounts.project.jsonl.gz": renamed}

    lab = new_embedded()
    for damaged, cause in [
        (whole[: len(whole) // 2], "not a whole Brixel backup"),
        (b"sample,brix\n", "another kind of file"),
        (packed(entries | {file: b"other bytes"}), "missing or altered"),
        (packed({name: entries[name] for name in entries if name != file}), "missing or altered"),
        (packed(entries | {"rows/catalog.reading.jsonl.gz": b""}), "reading.jsonl.gz has been alt"),
        (stating(made_at="then"), "brixel-backup.json has been altered"),
        (stating(format=2), "upgrade this one first"),
        (stating(migrations=[["jobs", "9999_later"]]), "upgrade this one first"),
        (stating(tables=tables | {"jobs.later": {}}), "jobs.later is not as"),
        (stating(other_columns, tables=tables | {"accounts.project": project}), "project is not"),
    ]:
        (lab.folder / "damaged.tar").write_bytes(damaged)
        assert cause in lab.brixel("restore", lab.folder / "damaged.tar", status=2)
    lab.brixel("restore", filled.backup)
    assert lab.scene("contents") == filled.contents


def test_a_backup_of_older_tables_is_upgraded(new_server, new_embedded):
    old = new_embedded()
    old.run(sys.executable, "manage.py", "migrate", "accounts", check=True)
    old.run(sys.executable, "manage.py", "migrate", "files", check=True)
    old.scene("new_project", 7, "Orchard")
    assert "an earlier release" in old.brixel("verify", status=2)
    old.brixel("backup", old.folder / "old.tar")
    server = new_server()
    server.migrate()
    server.brixel("restore", old.folder / "old.tar")
    assert server.query("SELECT id, name FROM accounts_project") == [(7, "Orchard")]
    server.run(sys.executable, "manage.py", "migrate", "--check", check=True)


def test_a_row_that_postgresql_refuses_is_named_and_none_is_restored(
    filled, new_server, new_embedded
):
    lab, server = new_embedded(), new_server()
    shutil.copytree(filled.data, lab.data)
    lab.query(f"UPDATE catalog_batch SET name = '{'long' * 500}' WHERE id = 1")
    lab.brixel("backup", lab.folder / "long.tar")
    assert "a row of catalog.batch" in server.brixel("restore", lab.folder / "long.tar", status=2)
    assert server.query("SELECT count(*) FROM accounts_user") == [(0,)]


@pytest.mark.parametrize("store", ["folder", "bucket"])
def test_damaged_files_are_named_and_the_rest_is_kept(store, filled, new_server, new_embedded, s3):
    missing, altered = (f"{sha256[:2]}/{sha256}" for sha256 in list(filled.contents["files"])[:2])
    written = {altered: b"other bytes", "ab/stray": b"whose?"}
    if store == "folder":
        lab = new_embedded()
        files = shutil.copytree(filled.data, lab.data) / "files"
        for name in missing, altered:
            (files / name).unlink()
        for name, content in written.items():
            (files / name).parent.mkdir(exist_ok=True)
            (files / name).write_bytes(content)
    else:
        lab = new_server(**s3.new_bucket())
        lab.brixel("restore", filled.backup)
        bucket = lab.environment["BRIXEL_S3_BUCKET"]
        s3.client.delete_object(Bucket=bucket, Key=missing)
        for name, content in written.items():
            s3.client.put_object(Bucket=bucket, Key=name, Body=content)
    report = lab.brixel("verify", status=1)
    assert [line.split()[:2] for line in report.splitlines()[:-1]] == [
        ["missing:", missing],
        ["altered:", altered],
        ["orphaned:", "ab/stray"],
    ]
    assert ": 2 more" in lab.brixel("backup", lab.folder / "rest.tar", status=1)
    copy = new_embedded()
    assert ": 2 more" in copy.brixel("restore", lab.folder / "rest.tar", status=1)
    assert "2 missing, 0 altered, 0 orphaned" in copy.brixel("verify", status=1)
