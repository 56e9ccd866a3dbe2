"""Keep a small installation of this release: `python -m tests.releases.keep`.

Run it when a release is made, and commit the folder that it writes. That of a published release is
never written again.
"""

import json
import shutil
import tarfile
import tempfile
from importlib.metadata import version
from pathlib import Path

from brixel.formats.model_file import read_model
from tests.server.installations import Embedded

KEPT = Path(__file__).parent
INSTALLATION, MODEL, ASSESSED = "installation.tar.xz", "model.brixel", "assessed.json"
NUMBERS = ("value", "low", "high", "t2", "q")


def main():
    release = KEPT / version("brixel")
    with tempfile.TemporaryDirectory() as folder:
        lab = Embedded(Path(folder))
        contents = lab.scene("fill")
        _check_every_app(contents["rows"])
        release.mkdir(exist_ok=True)
        _keep_installation(lab, contents, release)
        _keep_model(lab, contents["rows"]["registry.modelversion"][0]["file_id"], release)
    print(f"Wrote {sum(path.stat().st_size for path in release.iterdir()):,} bytes to {release}")


def assessed(model, spectra):
    found = model.assess(spectra)
    return {name: getattr(found, name).tolist() for name in NUMBERS}


def _check_every_app(rows):
    empty = [table for table in rows if not rows[table]]
    filled = {table.split(".")[0] for table in rows if rows[table]}
    bare = {table.split(".")[0] for table in empty} - filled
    assert not bare, f"give {bare} rows in tests/server/small_lab.py"
    print(f"{len(rows) - len(empty)} of {len(rows)} tables have rows. Empty: {', '.join(empty)}")


def _keep_installation(lab, contents, release):
    """In one archive, in which the backup's copy of the files takes next to no room."""
    lab.brixel("backup", lab.folder / "backup.tar")
    (lab.folder / "contents.json").write_text(json.dumps(contents))
    lab.query("VACUUM")
    with tarfile.open(release / INSTALLATION, "w:xz") as tar:
        for name in "data/brixel.sqlite3", "contents.json", "data/files", "backup.tar":
            tar.add(lab.folder / name, name, filter=_without_owner)


def _without_owner(entry):
    return entry.replace(uid=0, gid=0, uname="", gname="", deep=False)


def _keep_model(lab, sha256, release):
    shutil.copyfile(lab.data / "files" / sha256[:2] / sha256, release / MODEL)
    model = read_model(release / MODEL)
    spectra = 1.01 * model.calibration.spectra[:8].astype(float)  # new to the model
    kept = {"spectra": spectra.tolist(), "numbers": assessed(model, spectra)}
    (release / ASSESSED).write_text(json.dumps(kept) + "\n")


if __name__ == "__main__":
    main()
