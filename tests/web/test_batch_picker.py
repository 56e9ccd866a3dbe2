"""Ticking batches, for a study, a comparison, a transfer or a ranking."""

from django.http import QueryDict

from apps.acquisitions.moving import delete_fruit
from apps.registry.batch_picker import BatchPicker
from apps.registry.forms import BatchesForm
from apps.reports.forms import RankingForm
from tests.web.calibrated import measure


def test_deleted_fruit_are_not_counted(lab):
    delete_fruit(list(measure(lab, fruit=6).samples.all()[:2]), lab.breeder)
    assert BatchPicker(lab.spectrometer, lab.batch.crop).counts(lab.batch) == [4]


def test_an_id_too_long_for_the_database_is_no_choice(lab):
    data = QueryDict(f"batches={'9' * 30}")
    form = BatchesForm(data)
    form.pick_from(BatchPicker(lab.spectrometer, lab.batch.crop), bool)
    for each in form, RankingForm(data, lab.project):
        assert "not among the choices" in each.errors["batches"][0]
