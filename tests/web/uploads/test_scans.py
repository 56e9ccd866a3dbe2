import shutil
import zipfile

import numpy as np
import pytest

from apps.acquisitions import services
from apps.acquisitions.models import Acquisition, View
from apps.acquisitions.opening import open_views
from apps.acquisitions.spectra import batch_spectra, extract_of, fruit_with_readings, scan_set
from apps.catalog.models import Reading, Sample
from apps.catalog.services import save_instrument
from apps.jobs.services import cancel, jobs_of
from brixel.errors import InputError
from brixel.imaging.extract import extract
from brixel.pipelines.load import load_spectra
from brixel.simulate import Rig, write_scans


def stored_rows():
    return [model.objects.count() for model in (Acquisition, View, Sample, Reading)]


def places(scan):
    return {v.sample.name: (v.place["line"], v.place["sample"]) for v in scan.views.current()}


def test_a_zip_gives_what_the_command_line_reads_and_only_once(lab, send, folder):
    zipped = shutil.make_archive(folder, "zip", folder)
    assert send(zipped) == ""
    ours, theirs = batch_spectra([lab.batch], lab.camera), load_spectra(folder)
    np.testing.assert_allclose(ours.values, theirs.values, rtol=1e-6)
    np.testing.assert_allclose(ours.traits["brix"], theirs.traits["brix"])
    assert (ours.sample == theirs.sample).all() and (ours.region == theirs.region).all()
    before = stored_rows()
    assert send(zipped) == send(folder) == ""
    assert stored_rows() == before


def test_the_folders_settings_win_and_fill_only_an_empty_instrument(lab, send, folder, tmp_path):
    send(folder)
    lab.camera.refresh_from_db()
    assert lab.camera.settings["apex"] == "right"
    write_scans(tmp_path / "other", 1, Rig(bands=24, apex="left"), prefix="L")
    send(tmp_path / "other")
    lab.camera.refresh_from_db()
    assert lab.camera.settings["apex"] == "right"
    assert Acquisition.objects.get(name="L-000").settings["apex"] == "left"


def truncate(folder):
    (folder / "S-001.raw").write_bytes((folder / "S-001.raw").read_bytes()[:999])


def narrow_white(folder):
    write_scans(folder.parent / "narrow", 1, Rig(lines=32, samples=30, bands=24))
    for name in ("WHITEREF.hdr", "WHITEREF.raw"):
        shutil.copy(folder.parent / "narrow" / name, folder)


def remove_white(folder):
    for file in folder.glob("WHITEREF.*"):
        file.unlink()


def add_stranger(folder):
    (folder / "readings.csv").write_text("sample,brix\nS-000,9\nS-77,9\n")


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (truncate, ["S-001.raw", "truncated"]),
        (narrow_white, ["WHITEREF.hdr", "30 samples wide"]),
        (remove_white, ["S-000.hdr", "white reference is missing"]),
        (add_stranger, ["readings.csv", "line 3", "S-77"]),
    ],
)
def test_bad_input_is_named_and_leaves_nothing(lab, send, folder, spoil, words):
    spoil(folder)
    error = send(folder)
    assert all(word in error for word in words), error
    lab.camera.refresh_from_db()
    assert (stored_rows(), lab.camera.settings) == ([0, 0, 0, 0], {})


def test_a_zip_with_a_path_outside_its_folder_is_refused(send, tmp_path):
    with zipfile.ZipFile(tmp_path / "day.zip", "w") as archive:
        archive.writestr("../readings.csv", "sample,brix\n1,9\n")
    assert send(tmp_path / "day.zip").startswith("day.zip: '../readings.csv' has a path outside")
    assert stored_rows() == [0, 0, 0, 0]


def test_a_cancelled_import_adds_nothing(lab, folder, run_jobs, monkeypatch):
    upload = services.upload_file(lab.batch, lab.camera, folder, lab.breeder)

    def cancel_at_the_end(context, share, step):
        if step == "Storing":
            cancel(jobs_of(upload).first(), lab.breeder)

    monkeypatch.setattr("apps.jobs.execution.JobContext.progress", cancel_at_the_end)
    assert run_jobs()[-1].state == "cancelled"
    assert stored_rows() == [0, 0, 0, 0]


def test_heights_sent_later_replace_the_scan_and_add_no_repeat(lab, send, folder, tmp_path):
    shutil.copytree(folder, tmp_path / "flat", ignore=shutil.ignore_patterns("*.tif"))
    assert send(tmp_path / "flat") == send(folder) == send(tmp_path / "flat") == ""
    views = View.objects.current()
    assert len(views) == 3 and all("tilt" in extract_of(view).spectra for view in views)


def test_a_new_apex_swaps_the_halves_and_leaves_the_old_view(lab, send, folder, run_jobs):
    send(folder)
    old = View.objects.first()
    services.segment_again(old.acquisition, lab.breeder, apexes={old.sample_id: "left"})
    services.segment_again(old.acquisition, lab.breeder, height_offset_px=[1, 0])
    assert {job.state for job in run_jobs()} == {"done"}
    new = old.sample.views.current().get()
    before, after = (extract_of(view).spectra for view in (old, new))
    np.testing.assert_allclose(after["none"][1], before["none"][2], rtol=0.03)
    assert (new.apex, new.height_offset_px) == ("left", [1, 0])
    for view, fruit in open_views([old, new]):
        np.testing.assert_allclose(extract(fruit).spectra["tilt"], extract_of(view).spectra["tilt"])


def test_changed_instrument_settings_reach_a_scan_only_when_asked(lab, send, folder, run_jobs):
    send(folder)
    lab.camera.refresh_from_db()
    lab.camera.settings["pixel_mm"] *= 2
    save_instrument(lab.camera, lab.admin)
    first, second = Acquisition.objects.all()[:2]
    length_mm = first.views.get().length_mm
    services.take_instrument_settings([first], lab.breeder)
    run_jobs()
    assert first.views.current().get().length_mm == pytest.approx(2 * length_mm)
    assert second.views.count() == 1


def test_a_tray_feeds_a_study_only_once_it_is_confirmed(lab, send, tray):
    assert send(tray) == ""
    assert (Sample.objects.count(), View.objects.count()) == (6, 12)
    assert fruit_with_readings([lab.batch]) == {}
    with pytest.raises(InputError, match="unconfirmed"):
        scan_set([lab.batch], lab.camera)
    with pytest.raises(InputError, match="segmented again"):
        services.confirm_tray(Acquisition.objects.first(), [1, 0], lab.breeder)
    services.confirm_tray(Acquisition.objects.first(), [1, 1], lab.breeder)
    ours, theirs = scan_set([lab.batch], lab.camera).labelled, load_spectra(tray)
    assert sorted(zip(ours.sample, ours.values[:, 9], strict=True)) == sorted(
        zip(theirs.sample, theirs.values[:, 9], strict=True)
    )
    assert set(fruit_with_readings([lab.batch]).values()) == {6}


def test_segmenting_a_tray_again_never_moves_a_name(lab, send, tray, run_jobs):
    send(tray)
    first, second = Acquisition.objects.all()
    before = places(first), places(second)
    services.confirm_tray(first, [1, 1], lab.breeder)
    Sample.objects.filter(name="T1-02").update(name="Prize")
    for side in before:
        side["Prize"] = side.pop("T1-02")

    def segment(**settings):
        first.refresh_from_db()
        services.segment_again(first, lab.breeder, settings=settings)
        assert [job.error for job in run_jobs()] == ["", ""]

    segment(flip="left-right")
    assert places(first) == before[0] and places(second)["T1-01"] == before[1]["T1-03"]
    assert services.unconfirmed_trays(lab.batch).exists()
    segment(layout="single")
    assert places(first).items() < before[0].items()
    segment(layout="auto", flip="in-place")
    assert (places(first), places(second)) == before


def test_a_second_side_may_come_later(lab, send, tray, tmp_path):
    for side, other in ("AB", "BA"):
        shutil.copytree(tray, tmp_path / side, ignore=shutil.ignore_patterns(f"T1_{other}*"))
        assert send(tmp_path / side) == ""
    first, second = Acquisition.objects.all()
    assert second.first_side == first and places(first).keys() == places(second).keys()
    assert Sample.objects.count() == 6
