"""Lists and sheets say so when a verdict's evidence has changed."""

import pytest

from apps.acquisitions.moving import delete_fruit, move_fruit
from apps.acquisitions.services import withdraw
from apps.catalog.editing import describe_fruit
from apps.catalog.readings import correct_reading, readings_of
from apps.registry.services import retire
from apps.reports.lots import lot_batches
from apps.reports.models import LotReport
from apps.reports.services import decide, is_current, save_specification
from tests.web.api.calling import Caller
from tests.web.calibrated import new_batch
from tests.web.deciding import alarm, judged, ranked, read, scanned, specification, sweet
from tests.web.predicting import work
from tests.web.reports.test_report_pages import page, table


def stored(report):
    return LotReport.objects.get(pk=report.pk)


def tighten(lab):
    wanted = lab.project.specifications.get()
    wanted.brix_low += 0.1
    save_specification(wanted, lab.qa)


CHANGES = {
    "reading": lambda lab: correct_reading(readings_of(lab.batch).first(), None, lab.breeder),
    "deleted": lambda lab: delete_fruit([lab.batch.samples.last()], lab.breeder),
    "moved in": lambda lab: move_fruit(
        list(read(lab, new_batch(lab, "Late"), [7]).samples.all()), lab.batch, lab.breeder
    ),
    "scan": lambda lab: withdraw(lab.batch.acquisitions.get(), lab.breeder),
    "model": lambda lab: retire(lab.project.model_versions.get(), "It reads high", lab.admin),
    "alert": lambda lab: alarm(
        new_batch(lab, "Other").runs.create(version=lab.project.model_versions.get())
    ),
    "specification": tighten,
}


@pytest.mark.parametrize("change", CHANGES)
def test_no_list_shows_a_plain_pass_after_a_change(lab, client_of, change):
    scanned(lab, fruit=12, keep=1)
    qa, report = client_of(lab.qa), judged(lab, specification(lab, brix_low=2))
    assert report.verdict == "pass" and not stored(report).is_outdated
    CHANGES[change](lab)
    assert "Being checked: was “Pass”" in page(qa, "lots", lab).text
    work()
    assert not is_current(report)
    assert "Changed since: was “Pass”" in page(qa, "lots", lab).text
    sheets = page(qa, "lots", lab, format="csv"), qa.get(report.get_absolute_url() + "?format=csv")
    for sheet in sheets:
        assert {row["verdict"] for row in table(sheet)} - {""} == {"outdated (pass)"}
    assert [each["outdated"] for each in Caller.of(lab.qa).list_lot_reports()["items"]] == [True]


def test_a_change_that_does_not_bear_on_the_verdict_leaves_it_standing(lab):
    scanned(lab, fruit=12)
    report = judged(lab, specification(lab, brix_low=2))
    read(lab, lab.batch, [0.8], "ta", "%", names=[lab.batch.samples.first().name])
    work()
    assert not stored(report).is_outdated


def test_a_signed_lot_returns_to_review_when_its_values_change(lab):
    wanted = specification(lab)
    signed = decide(judged(lab, wanted, read(lab, lab.batch, sweet())), "signed_off", lab.qa)
    frozen = LotReport.objects.values().get()
    tighten(lab)
    work()
    assert stored(signed).is_outdated and not lot_batches(lab.project, "review")
    correct_reading(readings_of(lab.batch).first(), 7, lab.breeder)
    work()
    assert list(lot_batches(lab.project, "review")) == [lab.batch]
    assert LotReport.objects.values().get() == frozen
    decide(judged(lab, wanted), "signed_off", lab.qa)
    assert not lot_batches(lab.project, "review")


def test_a_ranking_names_a_model_that_was_withdrawn_since(lab, client_of):
    scanned(lab, fruit=12)
    describe_fruit(list(lab.batch.samples.all()), {"genotype": "Alba"}, lab.breeder)
    breeder, ranking = client_of(lab.breeder), ranked(lab)
    url, version = ranking.get_absolute_url(), ranking.versions.get()
    assert "withdrawn" not in breeder.get(url).text
    retire(version, "It reads high", lab.admin)
    assert "has since been withdrawn" in breeder.get(url).text
    assert table(breeder.get(url, {"format": "csv"}))[0]["withdrawn_models"] == str(version)
    assert Caller.of(lab.qa).get_ranking(ranking.pk)["withdrawn_models"] == [version.pk]
