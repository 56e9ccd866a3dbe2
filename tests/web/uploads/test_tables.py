from datetime import date

import numpy as np
import pytest

from apps.acquisitions.models import PointScan
from apps.acquisitions.point_values import read_rows, read_values
from apps.acquisitions.services import withdraw
from apps.acquisitions.spectra import batch_spectra, fruit_with_readings
from apps.catalog.models import Reading, Sample


@pytest.fixture
def spectra(lab):
    return lambda **more: batch_spectra(
        lab.project.batches.order_by("pk"), lab.spectrometer, **more
    )


def test_repeats_share_one_reading_and_ids_stay_as_typed(send, write, spectra):
    head = "sample,cultivar,side,detector temp,brix,BANDS"
    assert (
        send(write("a.csv", head, "007,Ana,A,30,9,~1", "007,Ana,B,31,9,~2", "1E5,Bo,A,30,8,~3"))
        == ""
    )
    got = spectra()
    assert got.sample.tolist() == ["007", "007", "1E5"]
    assert got.values[:, 0].tolist() == [0.1, 0.2, 0.3]
    assert {key: column.tolist() for key, column in got.traits.items()} == {"brix": [9, 9, 8]}
    assert got.descriptions["genotype"].tolist() == ["Ana", "Ana", "Bo"]
    assert got.descriptions["side"].tolist() == ["A", "B", "A"]
    assert Reading.objects.count() == 2
    table = PointScan.objects.first().acquisition
    assert (read_rows(table, [2, 0]) == read_values(table)[[2, 0]]).all()


def test_a_table_that_has_grown_adds_only_its_new_rows(send, write):
    rows = ["sample,brix,BANDS", "1,9,~1", "2,8,~2"]
    for table in (write("a.csv", *rows), write("b.csv", *rows, "2,8,~3", "3,7,~4")):
        assert send(table) == send(table) == ""
    stored = [read_rows(scan.acquisition, [scan.row])[0, 0] for scan in PointScan.objects.all()]
    assert stored == [0.1, 0.2, 0.3, 0.4]
    assert Reading.objects.count() == 3


def test_two_tables_without_ids_are_different_fruit(send, write, spectra):
    for table in (write("a.csv", "brix,BANDS", "9,~1"), write("b.csv", "brix,BANDS", "8,~2")):
        assert send(table) == send(table) == ""
    assert spectra().sample.tolist() == ["1", "b-1"]


def test_a_batch_column_makes_the_batches_once(lab, send, write, spectra):
    name = lab.batch.name
    table = write("a.csv", "batch,sample,brix,BANDS", "2026-07-01,1,9,~1", "late,1,12,~2")
    assert send(table) == ""
    lab.batch.refresh_from_db()
    assert (
        send(table) == send(write("b.csv", "batch,sample,ph", "late,1,3", "2026-07-01,1,4")) == ""
    )
    assert list(lab.project.batches.order_by("pk").values_list("name", "harvest_date")) == [
        (f"{name} 2026-07-01", date(2026, 7, 1)),
        (f"{name} late", date(2026, 6, 1)),
    ]
    got = spectra()
    assert (got.fruit.tolist(), got.traits["ph"].tolist()) == ([0, 1], [4, 3])


@pytest.mark.parametrize("readings_first", [True, False])
def test_readings_come_before_or_after_the_scans(send, write, spectra, readings_first):
    files = [
        write("s.csv", "sample,BANDS", "A1,~1", "A2,~2"),
        write("r.csv", "sample,SSC", "a1,9", "a1,9.4", "a2,8"),
    ]
    assert [send(file) for file in (files[::-1] if readings_first else files)] == ["", ""]
    assert spectra().traits["brix"].tolist() == pytest.approx([9.2, 8])
    assert (Sample.objects.count(), Reading.objects.count()) == (2, 3)


def test_replicates_beside_their_spectra_are_stored_as_typed(send, write):
    write("day/s.csv", "sample,BANDS", "A1,~1")
    assert send(write("day/readings.csv", "sample,brix", "A1,9", "A1,9.4").parent) == ""
    assert list(Reading.objects.values_list("replicate", "value")) == [(1, 9), (2, 9.4)]


def test_a_pool_counts_once(lab, send, write, spectra):
    assert send(write("a.csv", "sample,pool,brix,BANDS", "1,P,9,~1", "2,P,9,~2", "3,,7,~3")) == ""
    assert (spectra().pool.tolist(), spectra().traits["brix"].tolist()) == (
        ["P", "P", ""],
        [9, 9, 7],
    )
    assert list(fruit_with_readings([lab.batch], lab.spectrometer).values()) == [2]


def test_a_reading_pairs_with_the_last_scan_before_it(send, write, spectra):
    scans = ["1,2026-06-01,~1", "1,2026-06-03,~2", "1,2026-06-03,~3", "1,2026-06-09,~4"]
    send(write("s.csv", "sample,date,BANDS", *scans))
    assert spectra().values[:, 0].tolist() == [0.4]
    assert send(write("r.csv", "sample,date,firmness", "1,2026-06-04,30")) == ""
    assert spectra().values[:, 0].tolist() == [0.2, 0.3]
    assert send(write("r.csv", "sample,date,firmness", "1,2026-06-09,12")) == ""
    assert (spectra().values[:, 0].tolist(), spectra().traits["firmness"].tolist()) == ([0.4], [12])
    assert (PointScan.objects.count(), Reading.objects.count()) == (4, 2)


def test_a_scan_after_the_reading_is_kept_but_not_paired(send, write, spectra):
    send(write("a.csv", "sample,brix,BANDS", "1,9,~1"))
    send(write("b.csv", "sample,BANDS", "1,~2"))
    assert (spectra().values[:, 0].tolist(), PointScan.objects.count()) == ([0.1], 2)


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        (["sample,brix,BANDS", "2,8,~2", "2,11,~3"], "fruit '2' have brix 8 and 11"),
        (["sample,brix,BANDS", "2,8,~2", "1,12,~3"], "the batch already has 9"),
        (["sample,TA (g/L),BANDS", "2,8,~2"], "keeps it in % citric acid"),
        (["sample,TA (% malic acid),BANDS", "2,1,~2"], "keeps it in % citric acid"),
        (["sample,400,410,420,430,440", "2,~2"], "cannot be aligned"),
        (["sample,ph", "1,3", "01,3"], "line 3: there is no scan of fruit '01'"),
    ],
)
def test_what_clashes_with_the_batch_is_refused_whole(send, write, lines, words):
    assert send(write("a.csv", "sample,brix,TA (% citric acid),BANDS", "1,9,0.8,~1")) == ""
    error = send(write("b.csv", *lines))
    assert error.startswith("b.csv: ") and words in error
    assert [model.objects.count() for model in (Sample, PointScan, Reading)] == [1, 1, 2]


def test_a_near_equal_grid_is_aligned_and_a_withdrawn_table_left_out(lab, send, write, spectra):
    send(write("a.csv", "sample,BANDS", "1,~1"))
    assert send(write("b.csv", "sample,899,909,919,929,939", "2,1,2,3,4,5")) == ""
    np.testing.assert_allclose(spectra().values[1, :4], [1.1, 2.1, 3.1, 4.1])
    withdraw(lab.batch.acquisitions.first(), lab.breeder)
    assert spectra().sample.tolist() == ["2"]
