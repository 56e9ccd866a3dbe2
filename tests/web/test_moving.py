"""Moving, deleting and restoring, with simulated scans."""

import numpy as np
import pytest
from django.urls import reverse

from apps.acquisitions.models import View
from apps.acquisitions.moving import delete_fruit, move_fruit, restore_fruit
from apps.acquisitions.services import upload_file
from apps.acquisitions.spectra import batch_spectra
from apps.catalog.editing import delete_batch, restore_batch
from apps.catalog.models import Batch, Reading, Sample
from apps.catalog.readings import NewReading, add_readings, readings_of
from apps.catalog.services import NewSample, add_samples
from apps.predictions.results import is_outdated
from apps.reports.services import decide, is_current
from brixel.errors import InputError
from brixel.simulate import Rig, write_point_spectra, write_scans, write_tray
from tests.web import deciding, photographed, predicting
from tests.web.calibrated import measure, new_batch
from tests.web.fruit import added_fruit


@pytest.fixture
def target(lab):
    return new_batch(lab, "Week 2")


@pytest.fixture
def pooled(lab):
    new = [NewSample("1", pool="A"), NewSample("2", pool="A"), NewSample("3")]
    fruit = added_fruit(lab.batch, new, None)
    add_readings(lab.batch, [NewReading("brix", 9.0, pool="A")], None)
    return list(fruit.values())


def by_fruit(batch, instrument):
    spectra = batch_spectra([batch], instrument)
    values = np.column_stack([spectra.values, np.nan_to_num(spectra.traits.get("brix", 0))])
    return {name: values[spectra.sample == name].tolist() for name in set(spectra.sample)}


@pytest.mark.parametrize("decision", ["held", "signed_off"])
def test_the_fruit_of_a_decided_lot_stay_in_it(lab, target, decision):
    deciding.read(lab, lab.batch, deciding.sweet())
    decide(deciding.judged(lab, deciding.specification(lab)), decision, lab.qa, "Inspected")
    fruit = list(lab.batch.samples.all())
    with pytest.raises(InputError, match="signed off or held"):
        move_fruit(fruit, target, lab.breeder)
    with pytest.raises(InputError, match="signed off or held"):
        delete_fruit(fruit[:1], lab.breeder)
    assert lab.batch.samples.count() == 30


def test_rows_of_a_table_move_with_their_readings_and_back(lab, target):
    before = by_fruit(measure(lab, fruit=6), lab.spectrometer)
    moved = list(lab.batch.samples.all())[1:3]
    assert move_fruit(moved, target, lab.breeder) == 2
    there, here = by_fruit(target, lab.spectrometer), by_fruit(lab.batch, lab.spectrometer)
    assert set(there) == {each.name for each in moved} == before.keys() - here.keys()
    assert here | there == before
    assert set(target.acquisitions.get().overview["names"]) == set(there)
    move_fruit(list(target.samples.all()), lab.batch, lab.breeder)
    assert by_fruit(lab.batch, lab.spectrometer) == before


def test_a_cube_moves_and_outlives_its_first_batch(lab, target, tmp_path, client_of):
    write_scans(tmp_path, 2, Rig(lines=32, samples=32, bands=24))
    predicting.upload(lab, tmp_path, lab.camera)
    before, fruit = by_fruit(lab.batch, lab.camera), lab.batch.samples.first()
    files = set(fruit.views.get().acquisition.files.values_list("path", "stored"))
    move_fruit([fruit], target, lab.breeder)
    assert by_fruit(target, lab.camera) == {fruit.name: before.pop(fruit.name)}
    assert by_fruit(lab.batch, lab.camera) == before
    delete_batch(lab.batch, lab.breeder)
    scan = target.acquisitions.get()
    assert set(scan.files.values_list("path", "stored")) == files
    for page in (scan, fruit, target):
        assert client_of(lab.qa).get(page.get_absolute_url()).status_code == 200


def test_a_photo_moves_with_its_fruit(lab, target, tmp_path):
    camera = photographed.photo_camera(lab)
    photographed.write_photo(tmp_path / "a.jpg", photographed.LEFT)
    photographed.write_photo(tmp_path / "b.jpg", photographed.RIGHT)
    predicting.upload(lab, tmp_path, camera)
    before = batch_spectra([lab.batch], camera)
    move_fruit([lab.batch.samples.get(name="b")], target, lab.breeder)
    after = [batch_spectra([batch], camera).values for batch in (lab.batch, target)]
    np.testing.assert_array_equal(np.vstack(after), before.values)
    assert len(after[1]) == 1


def test_old_results_stay_and_both_batches_are_predicted_again(lab, target, tmp_path, run_jobs):
    predicting.in_production(lab, predicting.point_model(), lab.spectrometer)
    write_point_spectra(tmp_path / "t.csv", 5, predicting.RIG, seed=3)
    run = predicting.upload(lab, tmp_path / "t.csv", lab.spectrometer)
    values = dict(run.predictions.values_list("sample", "value"))
    fruit = lab.batch.samples.first()
    move_fruit([fruit], target, lab.breeder)
    assert is_outdated(run)
    run_jobs()
    assert dict(run.predictions.values_list("sample", "value")) == values
    assert target.runs.get().predictions.get().value == pytest.approx(values[fruit.pk])
    assert lab.batch.runs.first().predictions.count() == 4


def test_a_tray_moves_only_whole_and_takes_its_deleted_fruit(lab, target, tmp_path):
    write_tray(tmp_path, rows=2, columns=2)
    predicting.upload(lab, tmp_path, lab.camera)
    first, *others = lab.batch.samples.all()
    views = View.objects.current().count()
    with pytest.raises(InputError, match=f"Fruit {first} shared tray .* with {others[0]}"):
        move_fruit([first], target, lab.breeder)
    delete_fruit([first], lab.breeder)
    move_fruit(others, target, lab.breeder)
    restore_fruit([first], lab.breeder)
    assert target.samples.count() == 4
    assert View.objects.current().filter(acquisition__batch=target).count() == views
    for scan in target.acquisitions.all():
        assert set(scan.sides) == set(target.acquisitions.all())


def test_a_pool_moves_and_is_deleted_only_whole(lab, target, pooled):
    for act in (
        lambda: move_fruit(pooled[::2], target, None),
        lambda: delete_fruit(pooled[:1], None),
    ):
        with pytest.raises(InputError, match="Fruit 1 shared pool A with 2"):
            act()
    assert lab.batch.samples.count() == 3
    move_fruit(pooled[:2], target, None)
    assert (readings_of(target).get().value, readings_of(lab.batch).count()) == (9.0, 0)


def test_a_deleted_pools_reading_does_not_pass_to_its_namesake(lab, pooled):
    delete_fruit(pooled[:2], None)
    namesake = added_fruit(lab.batch, [NewSample("9", pool="A")], None)["9"]
    assert not readings_of(lab.batch).exists()
    with pytest.raises(InputError, match="two pools named A"):
        restore_fruit(pooled[:1], None)
    delete_fruit([namesake], None)
    assert restore_fruit(pooled[:1], None) == 2
    assert readings_of(lab.batch).get().value == 9.0


def test_what_would_mix_fruit_up_is_refused_by_name(lab, target, fruit):
    add_samples(target, [NewSample("007")], None)
    refusals = {
        target: "two fruit named 007",
        new_batch(lab, "Pears", "pear"): "but Pears holds pear",
        lab.other.batches.create(name="x", crop="strawberry", harvest_date="2026-01-01"): "project",
    }
    for batch, cause in refusals.items():
        with pytest.raises(InputError, match=cause):
            move_fruit(list(fruit.values()), batch, None)
    assert lab.batch.samples.count() == 3


def test_spectra_with_other_bands_are_refused(lab, target, tmp_path, run_jobs):
    measure(lab, fruit=3)
    write_point_spectra(tmp_path / "t.csv", 3, Rig(bands=17, range_nm=(700, 1400)), prefix="X")
    upload_file(target, lab.spectrometer, tmp_path / "t.csv", None)
    with pytest.raises(InputError, match="Wait until"):
        move_fruit(list(lab.batch.samples.all()), target, None)
    run_jobs()
    with pytest.raises(InputError, match="do not fit those of Week 2"):
        move_fruit(list(lab.batch.samples.all()), target, None)


def test_deleted_fruit_feed_nothing_until_restored(lab, client_of):
    before = by_fruit(measure(lab, fruit=4), lab.spectrometer)
    fruit, client = lab.batch.samples.first(), client_of(lab.admin)
    delete_fruit([fruit], lab.breeder)
    assert set(by_fruit(lab.batch, lab.spectrometer)) == before.keys() - {fruit.name}
    assert client.get(fruit.get_absolute_url()).status_code == 404
    counts = dict(client.get(reverse("catalog:traits", args=[lab.project.pk])).context["traits"])
    assert sum(counts.values()) == Reading.objects.exclude(sample=fruit).count() > 0
    namesake = added_fruit(lab.batch, [NewSample(fruit.name)], None)[fruit.name]
    with pytest.raises(InputError, match=f"two fruit named {fruit}"):
        restore_fruit([fruit], None)
    delete_fruit([namesake], None)
    restore_fruit([fruit], lab.breeder)
    assert by_fruit(lab.batch, lab.spectrometer) == before
    events = lab.project.audit_events.filter(actor=lab.breeder)[:2]
    assert [(each.action, each.details["fruit"]) for each in events] == [
        ("samples.restored", [fruit.name]),
        ("samples.deleted", [fruit.name]),
    ]


def test_a_deleted_batch_hides_all_that_hangs_from_it(lab, client_of):
    measure(lab, fruit=3)
    first, second, _ = lab.batch.samples.all()
    rows = [lab.batch, second, lab.batch.acquisitions.get()]
    client = client_of(lab.admin)
    delete_fruit([first], None)
    client.post(reverse("catalog:batch_delete", args=[lab.batch.pk]))
    assert [client.get(row.get_absolute_url()).status_code for row in rows] == [404] * 3
    assert not Sample.objects.exists()
    namesake = new_batch(lab, lab.batch.name)
    with pytest.raises(InputError, match="Rename that one"):
        restore_batch(lab.batch, None)
    delete_batch(namesake, None)
    client.post(reverse("catalog:batch_restore", args=[lab.project.pk]), {"ticked": lab.batch.pk})
    assert [client.get(row.get_absolute_url()).status_code for row in rows] == [200] * 3
    assert (Batch.objects.get(), Sample.objects.count()) == (lab.batch, 2)


def test_a_signed_report_outlasts_changes_to_its_fruit_and_keeps_its_batch(lab, target):
    deciding.read(lab, lab.batch, deciding.sweet())
    report = decide(deciding.judged(lab, deciding.specification(lab)), "signed_off", lab.qa)
    signed = lab.batch.lot_reports.values().get()
    deciding.read(lab, target, [5.0], names=["Late"])
    move_fruit(list(target.samples.all()), lab.batch, lab.breeder)
    predicting.work()
    assert lab.batch.lot_reports.values().get(pk=signed["id"]) == signed
    assert not is_current(report)
    with pytest.raises(InputError, match="signed off or held"):
        delete_batch(lab.batch, lab.breeder)
