import pytest

from brixel.formats.model_file import write_model
from brixel.simulate import Rig, write_scans
from tests.science.imaging.scan_files import study

RIG = Rig(lines=64, samples=64, noise=0.8)


@pytest.fixture(scope="session")
def rig():
    return RIG


@pytest.fixture(scope="session")
def calibration_scans(tmp_path_factory):
    folder = tmp_path_factory.mktemp("calibration")
    write_scans(folder, 40, RIG, seed=11)
    return folder


@pytest.fixture(scope="session")
def paper_study(calibration_scans):
    return study(calibration_scans)


@pytest.fixture(scope="session")
def model(paper_study):
    return paper_study.model


@pytest.fixture(scope="session")
def model_file(model, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "brix.brixel"
    write_model(model, path)
    return path
