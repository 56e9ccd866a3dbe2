import pytest
from django.urls import reverse

from apps.acquisitions.moving import delete_fruit
from apps.catalog.readings import readings_of
from apps.registry.batch_picker import BatchPicker
from tests.web.calibrated import measure, new_batch, study


def test_deleted_fruit_are_not_counted(lab):
    measure(lab)
    delete_fruit(list(lab.batch.samples.all()[:4]), lab.breeder)
    assert BatchPicker(lab.spectrometer, "strawberry").counts(lab.batch) == [26]


@pytest.fixture
def offered(lab, client_of, monkeypatch):
    monkeypatch.setattr("apps.registry.batch_picker.LATEST", 1)
    client, url = client_of(lab.breeder), reverse("studies:new", args=[lab.project.pk])
    return lambda **query: list(client.get(url, query).context["form"].picker.batches)


def test_a_new_study_offers_the_latest_batches_unless_it_needs_earlier_ones(lab, offered):
    earlier = measure(lab)
    like = study(lab).study
    later = measure(lab, new_batch(lab, "Week 2"))
    assert offered() == [later]
    assert offered(all=1) == offered(like=like.pk) == [later, earlier]
    readings_of(later).delete()
    assert offered() == [later, earlier]
