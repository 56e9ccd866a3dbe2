"""The tables of batches and fruit, and their files."""

import csv
import io
import re

import numpy as np
import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from numpy.testing import assert_array_equal

from apps.accounts.services import add_member, create_user, deactivate
from apps.acquisitions.moving import delete_fruit
from apps.acquisitions.spectra import batch_spectra
from apps.catalog.editing import delete_batch
from apps.catalog.readings import NewReading, add_readings
from apps.catalog.services import NewSample, add_samples
from brixel.formats.table import read_spectra
from brixel.simulate import Rig, write_scans
from tests.web import predicting
from tests.web.calibrated import new_batch
from tests.web.fruit import added_fruit


@pytest.fixture
def client(lab, client_of):
    return client_of(lab.admin)


@pytest.fixture
def trial(lab):
    new = [
        NewSample("S10", "Albion", "2", weight_g=20, descriptions={"note": "=1+1"}),
        NewSample("S2", "Élan", "10", pool="A"),
        NewSample("007", "Albion", "1", weight_g=30),
    ]
    fruit = added_fruit(lab.batch, new, None)
    readings = [NewReading("brix", value, "S10") for value in (8, 9)]
    add_readings(lab.batch, [*readings, NewReading("brix", 11, pool="A")], None)
    return fruit


def at(name, row):
    return reverse(f"catalog:{name}", args=[row.pk])


def table(client, url, **query):
    text = client.get(url, {"format": "csv", **query}).getvalue().decode("utf-8-sig")
    return list(csv.DictReader(io.StringIO(text, newline="")))


def shown(client, url, query):
    return " ".join(re.findall(r'aria-label="Edit (\w+)"', client.get(url, query).text))


@pytest.mark.parametrize(
    ("query", "names"),
    [
        ({"sort": "name"}, "007 S2 S10"),
        ({"sort": "-plot"}, "S2 S10 007"),
        ({"sort": "weight_g"}, "S10 007 S2"),
        ({"sort": "-weight_g"}, "007 S10 S2"),
        ({"q": "alb s1"}, "S10"),
        ({"q": "élan"}, "S2"),
        ({"q": "%"}, ""),
        ({"q": "\0"}, ""),
        ({"genotype": "Albion", "sort": "name"}, "007 S10"),
        ({"genotype": "Gone"}, ""),
        ({"state": "unmeasured", "sort": "batch__project__name"}, "007"),
        ({"state": "unscanned", "plot": "10"}, "S2"),
    ],
)
def test_fruit_are_filtered_and_sorted_alike_everywhere(lab, trial, client, query, names):
    for url in (at("batch", lab.batch), at("fruit", lab.project)):
        assert shown(client, url, query) == names
    for url in (at("batch_fruit_file", lab.batch), at("fruit", lab.project)):
        assert " ".join(row["sample"] for row in table(client, url, **query)) == names


def test_a_batchs_fruit_sort_by_their_readings(lab, trial, client):
    key = f"{lab.project.traits.get(key='brix').pk}.whole"
    assert shown(client, at("batch", lab.batch), {"sort": f"-{key}"}) == "S2 S10 007"


def test_batches_are_filtered_sorted_and_counted(lab, trial, client):
    pears, url = new_batch(lab, "Pears", "pear"), at("batches", lab.project)
    delete_fruit([trial["007"]], None)
    assert [row["fruit"] for row in table(client, url, sort="-fruit")] == ["2", "0"]
    assert client.get(url, {"sort": "fruit"}).context["rows"] == [(pears, 0), (lab.batch, 2)]
    for query in ({"crop": "pear"}, {"since": "2026-06-02"}, {"q": "PEA"}):
        assert [row["name"] for row in table(client, url, **query)] == ["Pears"]
    assert "Enter a valid date" in client.get(url, {"since": "soon"}).text


def test_files_keep_a_pools_reading_apart_and_leave_out_the_deleted(lab, trial, client):
    own, pooled, _ = table(client, at("batch_fruit_file", lab.batch))
    columns = ["brix measured (°Brix)", "brix of its pool (°Brix)", "note"]
    assert [own[name] for name in columns] == ["8.5", "", "'=1+1"]
    assert [pooled[name] for name in columns] == ["", "11.0", ""]
    url = at("project_readings", lab.project)
    rows = [(row["sample"], row["pool"], row["value"]) for row in table(client, url)]
    assert rows == [("S10", "", "8.0"), ("S10", "", "9.0"), ("", "A", "11.0")]
    delete_fruit([trial["S10"]], None)
    assert [row["pool"] for row in table(client, url)] == ["A"]
    delete_batch(lab.batch, None)
    assert table(client, url) == []


LISTS = [
    *(f"catalog:{name}" for name in ("batches", "fruit", "deleted_batches", "deleted_fruit")),
    *("catalog:traits", "catalog:instruments", "accounts:members", "accounts:audit"),
]


def test_every_list_has_a_fixed_cost_and_a_file(lab, client):
    urls = [reverse(name, args=[lab.project.pk]) for name in LISTS]

    def grow(numbers):
        for name in map(str, numbers):
            delete_batch(new_batch(lab, name), None)
            for batch in (new_batch(lab, name), lab.batch):
                new = [NewSample(name, pool=name), NewSample("gone")]
                delete_fruit([added_fruit(batch, new, None)["gone"]], None)
                add_readings(batch, [NewReading(f"trait {name}", 1, name)], None)
            lab.project.instruments.create(name=name, kind="hyperspectral")
            member = add_member(lab.project, create_user(name, None), "qa", None)
            if int(name) % 2:
                deactivate(member, lab.admin)

    def queries(url):
        client.get(url)
        with CaptureQueriesContext(connection) as captured:
            assert client.get(url).status_code == 200
        return len(captured)

    grow(range(2))
    few = {url: queries(url) for url in [*urls, at("batch", lab.batch)]}
    grow(range(2, 50))
    assert {url: queries(url) for url in few} == few
    for url in urls:
        assert len(table(client, url)) >= 50, url
        assert client.get(url, {"format": "xlsx"}).getvalue().startswith(b"PK")


def test_several_fruit_are_edited_at_once(lab, trial, client):
    url = at("fruit_edit", lab.project)
    asked = client.post(url, {"matching": "on", "batch": lab.batch.pk, "query": "q=albion"})
    add_samples(lab.batch, [NewSample("late", "Albion", "5")], None)
    answers = {"confirmed": "", "fruit": asked.context["ids"]}
    assert "at least one field" in client.post(url, answers).text
    client.post(url, answers | {"genotype": "Portola", "emptied": "plot"})
    assert list(lab.batch.samples.values_list("genotype", "plot", "weight_g")) == [
        ("Portola", "", 20),
        ("Élan", "10", None),
        ("Portola", "", 30),
        ("Albion", "5", None),
    ]
    event = lab.project.audit_events.first()
    assert (event.details["fruit"], event.details["before"]["plot"]) == (["S10", "007"], ["2", "1"])


def test_ticks_reach_only_the_projects_own_rows(lab, trial, client_of):
    client = client_of(lab.stranger)
    ticks = {"confirmed": "", "fruit": f"{trial['007'].pk},x,²,{10**30}"}
    client.post(at("fruit_delete", lab.other), ticks)
    assert lab.batch.samples.count() == 3
    delete_fruit([trial["007"]], None)
    client.post(at("fruit_restore", lab.other), {"ticked": trial["007"].pk})
    assert lab.batch.samples.count() == 2
    delete_batch(lab.batch, None)
    client.post(at("batch_restore", lab.other), {"ticked": lab.batch.pk})
    assert not lab.project.batches.exists()


def breedbase_file(lab, client, path):
    like = lab.batch.acquisitions.first().pk
    path.write_bytes(client.get(at("spectra", lab.batch), {"like": like}).getvalue())
    return list(csv.reader(path.read_text("utf-8").splitlines()))


def test_point_spectra_read_back_equal_from_breedbases_layout(lab, client, tmp_path):
    sent = tmp_path / "sent.csv"
    sent.write_text(
        "sample,900,910.5,920,930,940\n007,1e-7,0.1234567890123,0.3,0.4,0.5\n"
        "007,0.2,0.3,0.4,0.5,0.6\n=A1,-0.001,0.2,0.3,0.4,0.45\n"
    )
    predicting.upload(lab, sent, lab.spectrometer)
    header, *rows = breedbase_file(lab, client, tmp_path / "back.csv")
    assert header[:5] == ["sample_name", "device_id", "comments", "900", "910.5"]
    assert rows[0][2:4] == ["simulated", "0.0000001"]
    assert "Breedbase refuses" in rows[2][2]
    original, back = read_spectra(sent), read_spectra(tmp_path / "back.csv")
    assert_array_equal(back.values, original.values)
    assert_array_equal(back.axis.values, original.axis.values)
    assert list(back.sample) == ["007", "007", "=A1"]
    delete_fruit([lab.batch.samples.get(name="=A1")], None)
    assert breedbase_file(lab, client, tmp_path / "back.csv") == [header, *rows[:2]]


def test_a_cameras_mean_spectra_read_back_equal(lab, client, tmp_path):
    write_scans(tmp_path / "day", 2, Rig(lines=32, samples=32, bands=24))
    predicting.upload(lab, tmp_path / "day", lab.camera)
    breedbase_file(lab, client, tmp_path / "back.csv")
    stored, back = batch_spectra([lab.batch], lab.camera), read_spectra(tmp_path / "back.csv")
    whole = np.flatnonzero(stored.region == "whole")
    assert_array_equal(back.values, stored.values[whole])
    assert_array_equal(back.sample, stored.sample[whole])
    assert_array_equal(back.axis.values, stored.axis.values)
