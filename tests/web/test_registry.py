import csv
import io
import json
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import UTC, datetime

import numpy as np
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import IntegrityError, connection, transaction
from django.urls import reverse
from scipy import stats

from apps.accounts.models import AuditEvent
from apps.acquisitions.spectra import batch_spectra
from apps.catalog.models import Batch
from apps.catalog.services import save_trait
from apps.registry import services
from apps.registry.comparing import start_comparison
from apps.registry.head_to_head import rmse_difference
from apps.registry.models import ModelVersion, StateChange
from apps.registry.services import NOTHING, load_model, promote, retire, roll_back
from brixel.errors import InputError
from brixel.formats.model_file import write_model
from brixel.pipelines.plan import Exclusion, Plan
from tests.web.calibrated import QUICK, copy_of, measure, mistype, new_batch, study


@pytest.fixture
def v1(lab):
    measure(lab)
    return study(lab).version


@pytest.fixture
def admin(lab, client_of):
    return client_of(lab.admin)


def states(version):
    return list(version.family().order_by("number").values_list("state", flat=True))


def decide(client, action, version, seen=NOTHING, **fields):
    url = reverse(f"registry:{action}", args=[version.pk])
    return client.post(url, {"reason": "tested", "seen": seen, **fields}, follow=True)


def test_each_purpose_has_its_own_numbers_and_production_version(lab, v1):
    v2, pear = copy_of(v1), copy_of(v1, crop="pear")
    for version in v1, v2, pear:
        promote(version, "better", lab.admin)
    assert (v2.number, pear.number) == (2, 1)
    assert states(v1) == ["retired", "production"]
    assert list(services.production_versions(lab.project, "strawberry", lab.spectrometer)) == [v2]
    assert AuditEvent.objects.filter(action="model.promoted", details__reason="better").count() == 3


def test_the_database_refuses_two_in_production_and_a_version_never_changes(v1):
    copy_of(v1)
    with pytest.raises(IntegrityError), transaction.atomic():
        ModelVersion.objects.update(state="production")
    with pytest.raises(TypeError, match="never changes"):
        v1.save()


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize(("replacing", "winners"), [(NOTHING, 1), (None, 4)])
def test_admins_promoting_at_once_leave_exactly_one(lab, v1, replacing, winners):
    versions = [v1, *(copy_of(v1) for _ in range(3))]
    together = threading.Barrier(len(versions))

    def attempt(version):
        together.wait()
        try:
            promote(version, "mine", lab.admin, replacing=replacing)
        except InputError as error:
            return str(error)
        finally:
            connection.close()

    with ThreadPoolExecutor(len(versions)) as threads:
        refusals = [text for text in threads.map(attempt, versions) if text]
    assert states(v1).count("production") == 1
    assert len(refusals) == len(versions) - winners
    assert all("production changed" in text for text in refusals)


def test_a_stale_page_is_told_and_then_shows_the_truth(lab, v1, admin):
    v2 = copy_of(v1)
    promote(v1, "first", lab.admin)
    page = decide(admin, "promote", v2)
    assert "Strawberry Brix v1 is in production now" in page.text
    assert states(v1) == ["production", "candidate"]
    decide(admin, "promote", v2, seen=page.context["seen"])
    assert states(v1) == ["retired", "production"]
    assert "production changed" in decide(admin, "retire", v2, seen=v1.pk).text
    assert "production changed" in decide(admin, "roll_back", v1).text
    assert states(v1) == ["retired", "production"]


def test_a_decision_needs_a_reason(lab, v1, admin):
    assert "required" in decide(admin, "promote", v1, reason=" ").text
    with pytest.raises(InputError, match="reason"):
        retire(v1, " ", lab.admin)
    assert states(v1) == ["candidate"]


def test_an_unusable_model_is_promoted_only_on_purpose(lab, admin):
    def shuffle(rows):
        for row, brix in zip(rows, [row["brix"] for row in reversed(rows)], strict=True):
            row["brix"] = brix

    measure(lab, edit=shuffle)
    version = study(lab).version
    assert "Do not use it" in admin.get(version.get_absolute_url()).text
    with pytest.raises(InputError, match="no better than guessing"):
        promote(version, "hurry", lab.admin)
    assert "only if you tick this" in decide(admin, "promote", version).text
    assert states(version) == ["candidate"]
    decide(admin, "promote", version, although_unusable="on")
    assert states(version) == ["production"]


def test_rolling_back_walks_back_and_never_restores_a_withdrawn_version(lab, v1):
    v2, v3 = copy_of(v1), copy_of(v1)
    for version in v1, v2, v3:
        promote(version, "better", lab.admin)
    with pytest.raises(InputError, match="would now restore Strawberry Brix v2"):
        roll_back(v3, "biased", lab.admin, restoring=v1.pk)
    assert roll_back(v3, "biased", lab.admin) == v2
    assert roll_back(v2, "biased too", lab.admin) == v1
    with pytest.raises(InputError, match="no earlier version"):
        roll_back(v1, "and this", lab.admin)
    retire(v1, "season over", lab.admin)
    assert states(v1) == ["retired"] * 3


def test_what_was_live_on_a_date(lab, v1, admin, settings):
    settings.TIME_ZONE = "Pacific/Auckland"  # where 20:00 UTC is the next morning
    v2 = copy_of(v1)
    steps = {1: (promote, v1), 10: (promote, v2), 15: (roll_back, v2), 20: (retire, v1)}
    for day, (action, version) in steps.items():
        action(version, str(day), lab.admin)
        moment = datetime(2020, 6, day, 20, tzinfo=UTC)
        StateChange.objects.filter(at__year__gt=2020).update(at=moment)
    url = reverse("registry:history", args=[lab.project.pk])
    for day, numbers in {1: [], 2: [1], 11: [1, 2], 12: [2], 17: [1], 22: []}.items():
        live = admin.get(url, {"on": f"2020-06-{day:02}"}).context["live"]
        assert sorted(change.version.number for change in live) == numbers, day
    assert "Enter a valid date" in admin.get(url, {"on": "soon"}).text
    for day in "0001-01-01", "9999-12-31":
        assert admin.get(url, {"on": day}).status_code == 200


@pytest.mark.parametrize("wanted", [True, False])
def test_promotion_offers_to_predict_earlier_batches(lab, v1, admin, run_jobs, wanted):
    assert "the 1 earlier batch" in admin.get(reverse("registry:promote", args=[v1.pk])).text
    decide(admin, "promote", v1, predict_earlier=wanted)
    run_jobs()
    assert list(admin.get(v1.get_absolute_url()).context["page"]) == [lab.batch] * wanted


def compare(client, first, second, batches, run_jobs):
    fields = {"other": second.pk, "batches": [batch.pk for batch in batches]}
    address = client.post(reverse("registry:compare", args=[first.pk]), fields).url
    run_jobs()
    return client.get(address)


def test_a_comparison_counts_only_fruit_that_neither_saw(lab, v1, admin, run_jobs):
    second, third = (measure(lab, new_batch(lab, f"Week {n}"), seed=n) for n in (2, 3))
    blunt = study(lab, Plan("pls(components=1)", folds=3), [second]).version
    refused = compare(admin, blunt, v1, [lab.batch, second], run_jobs)
    assert "These batches have 0, besides 60 that were fitted on" in refused.text

    page = compare(admin, blunt, v1, [lab.batch, second, third], run_jobs)
    result = page.context["comparison"].result
    assert (result["fruit"], result["fitted_fruit"]) == (30, 60)
    unseen = batch_spectra([third], lab.spectrometer)
    for version, figures in zip([blunt, v1], result["figures"], strict=True):
        errors = unseen.traits["brix"] - load_model(version).predict(unseen.values)
        assert figures["rmse"] == pytest.approx(np.sqrt(np.mean(errors**2)))
    assert "v1 is the more accurate" in page.text
    assert "No: v1 fitted on it" in page.text and "No: v2 fitted on it" in page.text
    assert "cannot tell" in compare(admin, v1, copy_of(v1), [third], run_jobs).text


def test_a_reading_that_was_left_out_as_wrong_judges_no_model(lab, admin, run_jobs):
    measure(lab, edit=mistype)
    version = study(
        lab, replace(QUICK, exclusions=(Exclusion("S-003", "typo", lab.batch.name),))
    ).version
    later = measure(lab, new_batch(lab, "Week 2"), seed=2)
    for batches in [lab.batch, later], [later]:
        page = compare(admin, version, copy_of(version), batches, run_jobs)
        assert page.context["comparison"].result["fruit"] == 30
        assert ("Left out S-003" in page.text) == (lab.batch in batches)


def test_the_interval_is_the_paired_t_interval_and_regions_add_no_fruit():
    errors = np.random.default_rng(0).normal(0, [[1.0], [0.7]], (2, 25))
    found = rmse_difference(errors, np.arange(25))
    squares = stats.ttest_rel(*errors**2).confidence_interval()
    total = np.sqrt((errors**2).mean(axis=1)).sum()
    assert [found["low"], found["high"]] == pytest.approx(np.array(squares) / total)
    thrice = rmse_difference(errors.repeat(3, axis=1), np.arange(25).repeat(3))
    assert thrice == pytest.approx(found)


def test_equally_good_models_are_seldom_told_apart():
    pairs = np.random.default_rng(1).normal(size=(400, 2, 20))
    found = [rmse_difference(errors, np.arange(20)) for errors in pairs]
    assert 0.02 < np.mean([each["low"] > 0 or each["high"] < 0 for each in found]) < 0.075


def send(client, lab, content, crop="Pear", **fields):
    fields |= {"file": SimpleUploadedFile("m.brixel", content), "instrument": lab.spectrometer.pk}
    url = reverse("registry:import", args=[lab.project.pk])
    return client.post(url, {"crop": crop, **fields}, follow=True)


def exported(client, version):
    return client.get(reverse("registry:export", args=[version.pk])).getvalue()


def rewritten(content, change):
    result = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(result, "w") as new:
        manifest = json.loads(old.read("model.json"))
        change(manifest)
        for name in old.namelist():
            new.writestr(name, json.dumps(manifest) if name == "model.json" else old.read(name))
    return result.getvalue()


def test_an_export_imports_to_the_same_bytes(lab, v1, admin):
    content = exported(admin, v1)
    version = send(admin, lab, content).context["version"]
    assert (version.crop, version.state, version.origin) == ("pear", "candidate", "import")
    assert exported(admin, version) == content
    assert "already, as Pear Brix v1" in send(admin, lab, content).text


def test_damaged_and_newer_files_are_refused(lab, v1, admin):
    content = exported(admin, v1)
    files = {
        "not a Brixel model, or a damaged one": content[: len(content) // 2],
        "from a newer Brixel": rewritten(content, lambda m: m.update(format=99)),
        "does not reproduce its test vectors": rewritten(
            content, lambda m: m["model"]["state"].update(half_width=0.01)
        ),
    }
    for said, bad in files.items():
        page = send(admin, lab, bad).text
        assert "m.brixel" in page and said in page
    assert ModelVersion.objects.count() == 1


def test_a_model_must_suit_the_instrument_and_the_projects_unit(lab, v1, admin):
    def file(**changes):
        write_model(replace(load_model(v1), **changes), content := io.BytesIO())
        return content.getvalue()

    assert "is no camera" in send(admin, lab, file(imaging={"scan": "line"})).text
    acid = send(admin, lab, file(trait="ta", unit="g/L")).context["version"]
    assert acid.trait.unit == "g/L"
    assert "in %, but this project uses g/L" in send(admin, lab, file(trait="ta", unit="%")).text
    assert "is not stated" in send(admin, lab, file(trait="ta", unit="")).text
    assert ModelVersion.objects.count() == 2
    send(admin, lab, file(trait="ta", unit=""), units_agree="on")
    assert ModelVersion.objects.count() == 3

    for unit in "%", "":
        acid.trait.unit = unit
        with pytest.raises(InputError, match="has a model that predicts in g/L"):
            save_trait(acid.trait, lab.breeder)
    malic = file(trait="ta", unit="g/L malic acid")
    assert "tick the box" in send(admin, lab, malic).text
    assert send(admin, lab, malic, units_agree="on").context["version"].trait.unit.endswith("acid")

    lab.project.traits.filter(key="ta").update(unit="%")
    assert "predicts in g/L" in decide(admin, "promote", acid).text


def rows_at(client, url, **query):
    content = client.get(url, {"format": "csv", **query}).getvalue().decode("utf-8-sig")
    return list(csv.DictReader(io.StringIO(content)))


def test_every_table_downloads(lab, v1, admin, run_jobs):
    v2, later = copy_of(v1, parent=v1), measure(lab, new_batch(lab, "Week 2"), seed=2)
    decide(admin, "promote", v1, predict_earlier=True)
    comparison = compare(admin, v2, v1, [lab.batch, later], run_jobs).context["comparison"]
    first, second = "Strawberry Brix v1", "Strawberry Brix v2"

    def column(url, name, **query):
        return [row[name] for row in rows_at(admin, url, **query)]

    history = reverse("registry:history", args=[lab.project.pk])
    assert column(reverse("registry:versions", args=[lab.project.pk]), "parent") == [first, ""]
    assert column(history, "reason") == ["tested"]
    assert column(history, "model", table="live") == [first]
    assert column(history, "model", table="live", on="2020-01-01") == []
    assert column(v1.get_absolute_url(), "what", table="decisions") == ["promoted"]
    assert column(v1.get_absolute_url(), "batch") == ["Week 2", lab.batch.name]
    url = comparison.get_absolute_url()
    assert column(url, "model", table="versions") == [second, first]
    counted = [row for row in rows_at(admin, url) if row["counted"] == "yes"]
    errors = [float(row["measured"]) - float(row[first]) for row in counted]
    rmse = float(column(url, "rmse", table="versions")[1])
    assert np.sqrt(np.mean(np.square(errors))) == pytest.approx(rmse, rel=1e-4)


def test_a_deleted_batch_is_neither_listed_offered_nor_compared(lab, v1, admin, run_jobs):
    v2, later = copy_of(v1), measure(lab, new_batch(lab, "Week 2"), seed=2)
    decide(admin, "promote", v1, predict_earlier=True)
    done = compare(admin, v2, v1, [later], run_jobs).context["comparison"]
    waiting = start_comparison(v2, v1, [later], lab.qa)
    Batch.objects.filter(pk=later.pk).update(deleted_at=datetime.now(UTC))
    run_jobs()
    for route in "version", "compare":
        assert "Week 2" not in admin.get(reverse(f"registry:{route}", args=[v1.pk])).text
    assert "the 1 earlier batch" in admin.get(reverse("registry:promote", args=[v2.pk])).text
    assert "was asked for: Week 2" in admin.get(done.get_absolute_url()).text
    assert "Its batches have been deleted" in admin.get(waiting.get_absolute_url()).text


def test_the_latest_batches_are_offered_first(lab, v1, admin, monkeypatch):
    monkeypatch.setattr("apps.registry.batch_picker.LATEST", 1)
    later, url = measure(lab, new_batch(lab, "Week 2")), reverse("registry:compare", args=[v1.pk])
    assert list(admin.get(url).context["form"].picker.batches) == [later]
    assert list(admin.get(f"{url}?all=1").context["form"].picker.batches) == [later, lab.batch]


def test_old_results_stand_through_a_promotion_and_a_roll_back(lab, v1, admin, run_jobs):
    blunt = study(lab, Plan("pls(components=1)", folds=3)).version
    decide(admin, "promote", v1, predict_earlier=True)
    run_jobs()
    results = v1.runs.get().predictions
    before = list(results.values())
    decide(admin, "promote", blunt, seen=v1.pk, predict_earlier=True, although_unusable=True)
    run_jobs()
    decide(admin, "roll_back", blunt, seen=v1.pk)
    assert states(v1) == ["production", "retired"]
    assert list(results.values()) == before
    assert blunt.runs.get().predictions.count() == len(before) == 30


def test_a_model_of_spectra_is_refused_for_a_photo_camera(lab, v1, admin):
    content = exported(admin, v1)
    lab.project.instruments.update(kind="photo")
    assert "it reads spectra" in send(admin, lab, content).text
