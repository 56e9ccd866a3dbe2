"""The pages for lots, rankings and each role's home."""

import csv
import io

import pytest
from django.core.cache import cache
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from apps.predictions.models import Prediction
from apps.reports.services import decide, judge_batch
from tests.web.calibrated import copy_of, new_batch
from tests.web.deciding import alarm, judged, ranked, read, scanned, specification, sweet, trial


def page(client, name, lab, **query):
    return client.get(reverse(f"reports:{name}", args=[lab.project.pk]), query)


def table(response):
    return list(csv.DictReader(io.StringIO(response.getvalue().decode("utf-8-sig"))))


def test_a_batch_is_to_review_until_decided_and_again_once_judged_anew(lab, client_of):
    qa, wanted = client_of(lab.qa), specification(lab)
    report = judged(lab, wanted, read(lab, lab.batch, sweet()))

    def shown(show):
        return len(table(page(qa, "lots", lab, show=show, format="csv")))

    assert (shown("review"), shown("signed_off")) == (1, 0)
    decide(report, "signed_off", lab.qa)
    assert (shown("review"), shown("signed_off"), shown("held")) == (0, 1, 0)
    judged(lab, wanted)
    assert shown("review") == 1


def test_a_pass_is_not_shown_plainly_once_an_alert_opens(lab, client_of):
    scanned(lab)
    qa, report = client_of(lab.qa), judged(lab, specification(lab, brix_low=2))
    rows = table(qa.get(report.get_absolute_url(), {"format": "csv"}))
    assert [row["brix_model"] for row in rows] == ["Strawberry Brix v1"] * 30
    assert "Drift alert" not in page(qa, "lots", lab).text
    alarm(lab.batch.runs.first())
    assert "Drift alert" in page(qa, "lots", lab).text
    assert "Open drift alerts (1)" in page(qa, "home", lab).text
    assert "Open alert" in page(client_of(lab.admin), "home", lab).text
    assert "Changed since" in qa.get(lab.batch.get_absolute_url()).text
    assert 'value="signed_off"' not in qa.get(report.get_absolute_url()).text


def test_a_ranking_shows_one_linked_group_and_exports_all(lab, client_of):
    trial(lab, "North", {"Alba": 9, "Bella": 10})
    trial(lab, "South side", {"Cleo": 15})
    breeder, url = client_of(lab.breeder), ranked(lab).get_absolute_url()
    for query, names in ({}, ["Bella", "Alba"]), ({"group": 2}, ["Cleo"]):
        assert [row["genotype"] for row in breeder.get(url, query).context["page"]] == names
    assert [row["group"] for row in table(breeder.get(url, {"format": "csv"}))] == ["1", "1", "2"]


def test_a_fruit_outside_the_model_is_listed_until_it_is_measured(lab, client_of):
    scanned(lab, fruit=12)
    breeder, odd = client_of(lab.breeder), lab.batch.samples.last()
    Prediction.objects.update(status="ok")
    Prediction.objects.filter(sample=odd).update(status="outside")
    (row,) = table(page(breeder, "home", lab, format="csv"))
    assert (row["sample"], row["do"]) == (odd.name, "Measure")
    read(lab, lab.batch, [9], names=[odd.name])
    context = page(breeder, "home", lab).context
    assert context["in_need"] == []
    assert [context["batches"][0][k] for k in ("scanned", "predicted", "measured")] == [12, 12, 1]


def test_only_an_admin_sees_the_admins_home(lab, client_of):
    assert "Storage" in page(client_of(lab.admin), "home", lab).text
    assert "Storage" not in page(client_of(lab.qa), "home", lab, **{"as": "admin"}).text
    empty = client_of(lab.stranger).get(reverse("reports:home", args=[lab.other.pk]))
    assert "Start with a batch" in empty.text


def test_lists_make_as_many_queries_for_50_rows_as_for_2(lab, client_of):
    scanned(lab, fruit=12)
    run, admin = lab.batch.runs.first(), client_of(lab.admin)
    pages = [("home", {"as": role}) for role in ("breeder", "qa", "admin")]
    pages += [(name, {}) for name in ("lots", "rankings", "specifications")]

    def counts(numbers):
        for number in numbers:
            batch = read(lab, new_batch(lab, f"Lot {number}"), [9])
            own = {"version": run.version, "predicted_at": run.predicted_at}
            alarm(batch.runs.create(**own, version_state="production"))
            judge_batch(batch, specification(lab, str(number)), lab.qa).versions.add(run.version)
            ranking = lab.project.rankings.create(trait=run.version.trait, crop="strawberry")
            ranking.versions.add(copy_of(run.version))
        lab.project.jobs.filter(state="queued").update(state="failed")
        page(admin, "lots", lab)
        cache.clear()
        made = []
        for name, query in pages:
            with CaptureQueriesContext(connection) as queries:
                assert page(admin, name, lab, **query).status_code == 200
            made.append(len(queries))
        return made

    assert counts(range(2)) == counts(range(2, 50))


@pytest.mark.parametrize("lowest", ["", "twelve"])
def test_a_refused_specification_keeps_what_was_typed(lab, client_of, lowest):
    typed = {"name": "Export", "crop": "pear", "acid_weight": 4, "acid": "malic"}
    url = reverse("reports:new_specification", args=[lab.project.pk])
    response = client_of(lab.qa).post(url, typed | {"brix_low": lowest})
    assert "needs at least one limit" in response.text and 'value="Export"' in response.text
    assert not lab.project.specifications.exists()
