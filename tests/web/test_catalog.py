from dataclasses import fields
from datetime import date

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from apps.catalog.forms.instruments import ScanSettingsForm
from apps.catalog.models import Batch
from apps.catalog.services import NewSample, add_samples, save_batch, trait_for
from brixel.errors import InputError
from brixel.instrument import ScanSettings

BATCH = {"name": "Week 2", "crop": " StrawBerry ", "harvest_date": "2026-06-08"}


def test_crops_compare_without_case_and_batch_names_are_unique(lab, client_of):
    client, url = client_of(lab.qa), reverse("catalog:batch_new", args=[lab.project.pk])
    assert client.post(url, BATCH).status_code == 302
    assert lab.project.batches.filter(crop=lab.batch.crop).count() == 2
    assert "already has a batch" in client.post(url, BATCH).text


def test_an_edit_is_audited_with_old_and_new_values(lab, client_of):
    client = client_of(lab.admin)
    client.post(reverse("catalog:batch_edit", args=[lab.batch.pk]), BATCH | {"site": "Tunnel"})
    trail = client.get(reverse("accounts:audit", args=[lab.project.pk])).text
    assert "Harvest date: 2026-06-01 → 2026-06-08" in trail
    assert "Site: empty → Tunnel" in trail
    assert "Crop:" not in trail


def test_the_batch_list_is_paged_and_searched_at_a_fixed_cost(lab, client_of):
    client, url = client_of(lab.qa), lab.project.get_absolute_url()
    client.get(url)

    def queries():
        with CaptureQueriesContext(connection) as captured:
            client.get(url)
        return len(captured)

    few = queries()
    for number in range(55):
        name, day = f"Lot {number}", date(2026, 7, 1)
        save_batch(Batch(project=lab.project, name=name, crop="pear", harvest_date=day), None)
    assert queries() == few
    assert "51 to 55 of 55" in client.get(url, {"q": "PEAR lot", "page": 2}).text


def test_adding_fruit_again_fills_blanks_and_overwrites_nothing(lab):
    add_samples(lab.batch, [NewSample("007", genotype="Albion"), NewSample("7")], None)
    again = NewSample("007", "Other", "", 21.5, float("nan"), "P1", {"colour": "red"})
    assert list(add_samples(lab.batch, [again], None)) == ["007", "7"]
    stored = lab.batch.samples.get(name="007")
    assert (stored.genotype, stored.weight_g, stored.temperature_c) == ("Albion", 21.5, None)
    assert (stored.pool.name, stored.descriptions) == ("P1", {"colour": "red"})


@pytest.mark.parametrize(
    "bad",
    [NewSample(""), NewSample("x" * 201), NewSample("1", pool="B"), NewSample("2", "", "", -1)],
)
def test_one_bad_fruit_adds_none(lab, bad):
    with pytest.raises(InputError, match=r"^day\.csv: fruit"):
        add_samples(lab.batch, [NewSample("1", pool="A"), bad], None, "day.csv")
    assert not lab.batch.samples.exists()
    assert not lab.batch.pools.exists()


def test_editing_a_fruit(lab, fruit, client_of):
    client, url = client_of(lab.breeder), reverse("catalog:sample_edit", args=[fruit["1"].pk])
    assert "already has a fruit" in client.post(url, {"name": "2"}).text
    assert "a colon" in client.post(url, {"name": "1", "described": "red"}).text
    client.post(url, {"name": "1", "weight_g": "20.5", "described": "Picked: 06:30\r\n"})
    edited = lab.batch.samples.get(name="1")
    assert (edited.weight_g, edited.descriptions) == (20.5, {"picked": "06:30"})


def test_traits_are_found_under_their_common_names(lab, client_of):
    assert trait_for(lab.project, "SSC", None).key == "brix"
    client, url = client_of(lab.breeder), reverse("catalog:trait_new", args=[lab.project.pk])
    assert "has that trait" in client.post(url, {"name": "TSS", "decimals": 1}).text
    client.post(url, {"name": "Vitamin C", "unit": "mg/100 g", "decimals": 1})
    assert trait_for(lab.project, "vitamin c", None).unit == "mg/100 g"


def test_a_cameras_page_has_every_scan_setting():
    shown = {name for names in ScanSettingsForm.GROUPS.values() for name in names}
    assert shown == set(ScanSettingsForm.base_fields)
    keys = {field.name for field in fields(ScanSettings)}
    assert shown ^ keys == {"bands_nm", "first_band_nm", "last_band_nm"}


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ({"pixel_mm": "-1"}, "above zero"),
        ({"first_band_nm": "900"}, "both ends"),
        ({"first_band_nm": "900", "last_band_nm": "800"}, "give a range"),
        ({"scan": "rotation", "apex": "up"}, "left or right"),
    ],
)
def test_bad_scan_settings_are_refused(lab, client_of, typed, message):
    url = reverse("catalog:instrument_edit", args=[lab.camera.pk])
    assert message in client_of(lab.admin).post(url, {"name": "Rig", **typed}).text
    lab.camera.refresh_from_db()
    assert lab.camera.settings == {}


def test_scan_settings_are_saved_and_the_kind_stays(lab, client_of):
    typed = {"pixel_mm": "0.5", "first_band_nm": "913", "last_band_nm": "2166", "apex": "left"}
    url = reverse("catalog:instrument_edit", args=[lab.camera.pk])
    client_of(lab.admin).post(url, {"name": "Rig", "kind": "spectrometer", **typed})
    lab.camera.refresh_from_db()
    assert lab.camera.kind == "hyperspectral"
    assert lab.camera.scan_settings == ScanSettings(pixel_mm=0.5, bands_nm=(913, 2166), apex="left")
