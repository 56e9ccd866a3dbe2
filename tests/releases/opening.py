"""What each kept release must still do, in either profile."""

import json
import tarfile

import pytest

from tests.releases.keep import INSTALLATION, KEPT

RELEASES = sorted(path.parent for path in KEPT.glob(f"*/{INSTALLATION}"))
STALE = "a migration is missing or, before this release is out, run python -m tests.releases.keep"

every_release = pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)


def unpack(release, folder):
    with tarfile.open(release / INSTALLATION) as tar:
        tar.extractall(folder, filter="data")
    return folder


def check_whole(installation, unpacked, has_workers=False):
    """Every value of then is still there. Later releases may have added tables and columns."""
    then, now = json.loads((unpacked / "contents.json").read_text()), installation.scene("contents")
    assert now["files"] == then["files"]
    for table, rows in then["rows"].items():
        kept = zip(rows, now["rows"][table], strict=True)
        assert [{column: new[column] for column in old} for old, new in kept] == rows, table
    assert "0 missing, 0 altered, 0 orphaned" in installation.brixel("verify")
    pages = installation.scene("pages")
    assert {url: status for url, (status, _) in pages.items()} == dict.fromkeys(pages, 200)
    old, new = installation.scene("predict_again", has_workers)
    assert len(old) > 20
    assert new == pytest.approx(old, abs=1e-3)  # Brix; maps are float32, and machines differ
