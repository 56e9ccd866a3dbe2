"""Real tables and the phantom's scans, through the upload and its jobs."""

import shutil

import numpy as np
import pandas as pd
import pytest

from apps.acquisitions.models import View
from apps.acquisitions.opening import open_views
from apps.acquisitions.services import upload_file
from apps.acquisitions.spectra import batch_spectra, fruit_with_readings
from brixel.pipelines.load import load_spectra
from tests.web.conftest import lab, own_file_store, run_jobs  # noqa: F401
from tests.web.photographed import photo_camera


@pytest.fixture
def imported(lab, run_jobs):  # noqa: F811
    def upload_twice(path, instrument):
        for _ in range(2):
            lab.batch.refresh_from_db()
            upload_file(lab.batch, instrument, path, lab.breeder)
            assert [job.error for job in run_jobs() if job.error] == []
        return list(lab.project.batches.order_by("pk"))

    return lab, upload_twice


@pytest.mark.parametrize(
    ("name", "batch_count", "fruit"), [("peach_spectra_brix", 1, 50), ("grape_cabernet", 5, 150)]
)
def test_a_table_comes_back_as_pandas_reads_it(data, imported, name, batch_count, fruit):
    own, upload = imported
    path = data / "spectra" / f"{name}.csv"
    batches = upload(path, own.spectrometer)
    spectra, frame = batch_spectra(batches, own.spectrometer), pd.read_csv(path)
    assert (len(batches), spectra.fruit.max() + 1) == (batch_count, fruit)
    assert set(fruit_with_readings(batches).values()) == {fruit}
    np.testing.assert_allclose(spectra.values, frame.iloc[:, -len(spectra.axis) :], rtol=1e-12)
    np.testing.assert_allclose(spectra.traits["brix"], frame.rename(columns=str.lower)["brix"])


def test_the_phantoms_line_scans_match_the_command_line(data, imported):
    own, upload = imported
    folder = data / "phantom" / "line" / "batch"
    ours, theirs = batch_spectra(upload(folder, own.camera), own.camera), load_spectra(folder)
    assert (ours.sample.tolist(), ours.region.tolist()) == (
        theirs.sample.tolist(),
        theirs.region.tolist(),
    )
    np.testing.assert_allclose(ours.values, theirs.values, rtol=1e-5)
    np.testing.assert_allclose(ours.traits["brix"], theirs.traits["brix"])


def test_the_maize_cube_is_stored_and_opens_again(data, imported):
    own, upload = imported
    upload(data / "cubes" / "maize", own.camera)
    assert [fruit.flesh.any() for _, fruit in open_views(View.objects.all())] == [True]


def test_a_cameras_own_photos_match_the_command_line(data, imported, tmp_path):
    own, upload = imported
    (folder := tmp_path / "oranges").mkdir()
    for path in sorted((data / "photos").glob("orange*.JPG"))[:6]:
        shutil.copy(path, folder)
    camera = photo_camera(own)
    ours, theirs = batch_spectra(upload(folder, camera), camera), load_spectra(folder)
    assert ours.sample.tolist() == theirs.sample.tolist()
    assert set(ours.descriptions["flag"]) == {""}
    np.testing.assert_allclose(ours.values, theirs.values)
