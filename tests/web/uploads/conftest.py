import pytest

from apps.acquisitions.services import upload_file
from apps.jobs.services import jobs_of
from brixel.simulate import Rig, write_scans, write_tray

SMALL = Rig(lines=32, samples=32, bands=24)
BANDS = "900,910,920,930,940"


@pytest.fixture
def send(lab, run_jobs):
    """Upload a path to the lab's batch. Returns the error, which is empty if all went well."""

    def upload_and_run(path, batch=None):
        upload = upload_file(batch or lab.batch, None, path, lab.breeder)
        run_jobs()
        return jobs_of(upload).first().error

    return upload_and_run


@pytest.fixture
def write(tmp_path):
    """A table from its lines. In them, BANDS heads five bands and `~3` is spectrum number 3."""

    def table(name, *lines):
        def full(line):
            head, mark, number = line.replace("BANDS", BANDS).partition("~")
            return head + (f"0.{number},0.25,0.5,0.45,0.3" if mark else "")

        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("\n".join(map(full, lines)) + "\n")
        return tmp_path / name

    return table


@pytest.fixture
def folder(tmp_path):
    write_scans(tmp_path / "day", 3, SMALL)
    return tmp_path / "day"


@pytest.fixture
def tray(tmp_path):
    write_tray(tmp_path / "tray", rows=2, columns=3)
    return tmp_path / "tray"
