"""The pages and the command line give the same figures for the same file."""

import json

import pytest
from click.testing import CliRunner
from django.urls import reverse

from apps.acquisitions.services import upload_file
from apps.catalog.models import Batch
from brixel.cli.calibrate import calibrate
from tests.web.conftest import client_of, lab, own_file_store, run_jobs  # noqa: F401


@pytest.mark.django_db
@pytest.mark.parametrize(
    ("name", "fruit", "most"),
    [("peach_spectra_brix.csv", 50, 2.0), ("grape_cabernet.csv", 150, 1.15)],
)
def test_pages_agree_with_the_command_line(data, tmp_path, request, name, fruit, most):
    orchard, finish_jobs = map(request.getfixturevalue, ["lab", "run_jobs"])
    breeder = request.getfixturevalue("client_of")(orchard.breeder)
    path = data / "spectra" / name
    upload_file(orchard.batch, orchard.spectrometer, path, orchard.breeder)
    finish_jobs()
    batches = list(Batch.objects.filter(samples__isnull=False).values_list("pk", flat=True))
    form = reverse("studies:new", args=[orchard.project.pk])
    address = breeder.post(form, {"batches": set(batches), "traits": ["brix"]}).url
    finish_jobs()
    shown = breeder.get(address).context["version"].card["validation"]

    arguments = [str(path), "--trait", "brix", "--out", str(tmp_path / "m.brixel"), "--json"]
    printed = json.loads(CliRunner().invoke(calibrate, arguments).stdout)["validation"]
    for words in "grade", "method":
        assert shown.pop(words) == printed.pop(words)
    assert shown == pytest.approx(printed, rel=1e-6)
    assert shown["fruit"] == fruit
    assert shown["rmse"] < most
