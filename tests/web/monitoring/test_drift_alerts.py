"""Alerts, notes, mail, the timeline and the control chart. All fruit are simulated."""

from copy import copy
from datetime import date

import pytest
from django.core.mail.backends import locmem
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from django.utils import timezone

from apps.accounts.models import AuditEvent, User
from apps.acquisitions.moving import delete_fruit, move_fruit
from apps.catalog.editing import delete_batch
from apps.catalog.models import Batch
from apps.monitoring.alerts import open_alerts, recent_verdicts
from apps.monitoring.models import DriftReport, Transfer
from apps.monitoring.services import acknowledge
from apps.predictions.services import predict_batch
from apps.registry.services import promote, retire
from brixel.errors import InputError
from brixel.simulate import Crop
from tests.web.calibrated import copy_of, finish_jobs, new_batch
from tests.web.drifting import arrive, finish, read, report_of
from tests.web.predicting import candidate, point_model


@pytest.fixture
def mail_server(mail_server, lab, settings):
    settings.SITE_ADDRESS = "https://lab.example"
    for name in "qa", "breeder", "stranger":
        User.objects.filter(username=name).update(email=f"{name}@lab.example")


def send_note(client, report, note):
    url = reverse("monitoring:acknowledge", args=[report.pk])
    return client.post(url, {"note": note}, follow=True)


def test_qa_acknowledges_with_a_note_which_lasts_until_a_check_gets_worse(lab, v1, qa):
    batch = arrive(lab)
    report = report_of(batch)
    assert list(open_alerts(lab.project)) == [report] and not open_alerts(lab.other)
    assert "QA has not acknowledged this" in qa.get(batch.get_absolute_url()).text
    assert "required" in send_note(qa, report, " ").text
    assert "Lamp checked" in send_note(qa, report, "Lamp checked").text
    assert "already" in send_note(qa, report, "Again").text
    assert AuditEvent.objects.get(action="drift.acknowledged").details == {"note": "Lamp checked"}
    assert report_of(batch).verdict == "drift" and not open_alerts(lab.project)

    first, *others = batch.brix
    read(lab, batch, [first])
    assert report_of(batch) != report and report_of(batch).note == "Lamp checked"
    read(lab, batch, others, bias=5)
    assert list(open_alerts(lab.project)) == [report_of(batch)]


def test_a_note_on_a_replaced_report_is_kept_for_the_new_one(lab, v1, qa):
    batch = arrive(lab)
    seen = report_of(batch)
    read(lab, batch)
    page = send_note(qa, seen, "My long note")
    assert "there is a newer report" in page.text and "My long note" in page.text
    assert page.context["report"] == open_alerts(lab.project).get()
    with pytest.raises(InputError, match="nothing to acknowledge"):
        acknowledge(report_of(arrive(lab, "Sound", crop=Crop())), "Fine", lab.qa)


def test_a_candidates_drift_is_no_alert_until_it_is_promoted(lab, mail_server, mailoutbox):
    version, batch = candidate(lab, point_model(), lab.spectrometer), arrive(lab)
    predict_batch(batch, version, lab.qa)
    finish(lab)
    assert report_of(batch).verdict == "drift"
    assert not open_alerts(lab.project) and not mailoutbox
    promote(version, "Anyway", lab.admin)
    assert open_alerts(lab.project).count() == 1
    finish(lab)
    read(lab, batch)
    assert [mail.recipients() for mail in mailoutbox] == [["qa@lab.example"]]


def test_an_open_alert_cannot_be_deleted_or_moved_away(lab, v1):
    batch = arrive(lab)
    fruit = list(batch.samples.all())
    for remove in (
        lambda: delete_batch(batch, lab.breeder),
        lambda: delete_fruit(fruit, lab.breeder),
        lambda: move_fruit(fruit, lab.batch, lab.breeder),
    ):
        with pytest.raises(InputError, match="open drift alert"):
            remove()
    acknowledge(report_of(batch), "The wrong crop", lab.qa)
    delete_batch(batch, lab.breeder)
    assert not Batch.objects.filter(pk=batch.pk).exists()


def test_an_alert_outlasts_its_version_but_not_its_batch(lab, v1, qa):
    batch = arrive(lab)
    report = report_of(batch)
    retire(v1, "It drifts", lab.admin)
    assert open_alerts(lab.project).count() == 1
    Batch.objects.filter(pk=batch.pk).update(deleted_at=timezone.now())
    assert not open_alerts(lab.project) and not recent_verdicts(v1)
    assert qa.get(report.get_absolute_url()).status_code == 404
    assert "Week 2" not in qa.get(reverse("monitoring:timeline", args=[lab.project.pk])).text


def test_one_mail_goes_to_those_who_can_acknowledge(lab, v1, mail_server, mailoutbox):
    arrive(lab, "Sound", crop=Crop())
    batch = arrive(lab, "Lot <7> & co\nBcc: x@lab.example")
    report = report_of(batch)
    read(lab, batch)
    [mail] = mailoutbox
    assert mail.recipients() == ["qa@lab.example"]
    assert mail.subject.startswith("Drift (simulated): Strawberry Brix v1 on Lot <7> & co Bcc")
    assert "Lot <7> & co" in mail.body and report.reasons[0] in mail.body
    assert f"https://lab.example{report.get_absolute_url()}" in mail.body


def test_no_mail_is_tried_without_a_server(lab, v1, mailoutbox):
    User.objects.update(email="all@lab.example")
    arrive(lab)
    assert open_alerts(lab.project) and not mailoutbox


def test_a_mail_that_fails_loses_no_alert(lab, qa, mail_server, monkeypatch):
    def refuse(*_):
        raise OSError("mailbox full")

    monkeypatch.setattr(locmem.EmailBackend, "send_messages", refuse)
    version, batch = candidate(lab, point_model(), lab.spectrometer), arrive(lab)
    promote(version, "First", lab.admin)
    predict_batch(batch, version, lab.qa)
    finish_jobs()
    page = qa.get(open_alerts(lab.project).get().get_absolute_url()).text
    assert "mailbox full" in page and "Retry" in page


def test_the_control_chart_is_in_order_of_harvest_and_of_one_version(lab, v1, qa, table_at):
    late, early = (
        arrive(lab, name, crop=Crop(), fruit=12, seed=n) for n, name in enumerate("BA", 4)
    )
    Batch.objects.filter(pk=early.pk).update(harvest_date=date(2026, 1, 1))
    predict_batch(early, copy_of(v1), lab.qa)
    read(lab, early)
    read(lab, late, bias=6 * point_model().validation.rmse)
    url = reverse("monitoring:control_chart", args=[v1.pk])
    assert qa.get(url).context["chart"]["action_limit"] == pytest.approx(
        3 * point_model().validation.rmse
    )
    rows = table_at(url, table="chart")
    assert [row["batch"] for row in rows] == ["A"] * 12 + ["B"] * 12
    assert [row["zone"] == "action" for row in rows] == [False] * 12 + [True] * 12
    first = early.runs.get(version=v1).predictions.get(sample__name=rows[0]["fruit"])
    expected = early.brix[rows[0]["fruit"]] - first.value
    assert float(rows[0]["residual"]) == pytest.approx(expected, abs=1e-4)


def test_the_timeline_filters_and_every_table_names_its_version(lab, v1, qa, table_at):
    arrive(lab, "Sound", crop=Crop(), fruit=12)
    read(lab, batch := arrive(lab, fruit=12))
    url = reverse("monitoring:timeline", args=[lab.project.pk])
    assert [row["verdict"] for row in table_at(url)] == ["drift", "ok"]
    assert [row["batch"] for row in table_at(url, verdict="ok")] == ["Sound"]
    assert table_at(url, instrument=lab.camera.pk) == []
    assert qa.get(url, {"instrument": "x", "verdict": "y"}).status_code == 200
    report = report_of(batch)
    checks, readings = (table_at(report.get_absolute_url(), table=t) for t in ("", "readings"))
    assert {row["check"] for row in checks} == set(report.checks)
    assert {row["sample"]: float(row["reading"]) for row in readings} == batch.brix
    assert {row["model"] for row in checks + readings} == {"Strawberry Brix v1"}


def test_lists_make_as_many_queries_for_50_rows_as_for_2(lab, v1, qa):
    read(lab, batch := arrive(lab, fruit=12))
    report = DriftReport.objects.defer(None).get(pk=report_of(batch).pk)
    urls = [
        reverse("monitoring:timeline", args=[lab.project.pk]),
        reverse("monitoring:timeline", args=[lab.project.pk]) + "?format=csv",
        reverse("monitoring:transfers", args=[lab.project.pk]),
        reverse("monitoring:control_chart", args=[v1.pk]),
        reverse("registry:versions", args=[lab.project.pk]),
        reverse("registry:versions", args=[lab.project.pk]) + "?format=csv",
    ]

    def queries_after_adding(numbers):
        for number in numbers:
            another = copy(report)
            another.pk, another.batch = None, new_batch(lab, f"Lot {number}")
            another.version = v1 if number % 2 else copy_of(v1, parent=v1)
            another.save()
            transfer = Transfer.objects.create(parent=v1, instrument=lab.spectrometer)
            transfer.batches.add(another.batch)
            transfer.fits.create(candidate=copy_of(v1), result={})
        with CaptureQueriesContext(connection) as queries:
            assert all(qa.get(url).getvalue() for url in urls)
        return len(queries)

    qa.get(urls[0])  # a first visit also writes to the session
    assert queries_after_adding(range(2)) == queries_after_adding(range(2, 50))
