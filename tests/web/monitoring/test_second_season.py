from apps.monitoring.alerts import current_reports, open_alerts
from apps.registry.models import Comparison
from brixel_site.demo.lab import DemoLab
from brixel_site.demo.second_season import second_season
from tests.web.calibrated import finish_jobs


def test_the_demos_second_season_drifts_and_is_repaired_once(db, client, monkeypatch):
    monkeypatch.setattr(DemoLab, "wait", lambda lab: finish_jobs())
    lab = DemoLab()
    second_season(lab)
    jobs = lab.project.jobs.count()
    second_season(lab)
    assert lab.project.jobs.filter(state="done").count() == lab.project.jobs.count() == jobs

    verdicts = {(r.version.number, r.batch.name): r.verdict for r in current_reports()}
    assert verdicts == {
        (1, "Last season, mid"): "ok",
        (1, "Last season, late"): "ok",
        (1, "Second season, week 1"): "drift",
        (1, "Second season, week 2"): "drift",
        (2, "Second season, week 1"): "ok",
        (2, "Second season, week 2"): "ok",
        (2, "Second season, week 3"): "ok",
    }
    alerted = open_alerts(lab.project).get().batch
    assert alerted.name == "Second season, week 2"
    client.force_login(lab.members["qa"])
    shown = client.get(alerted.get_absolute_url()).text
    assert "Another version drifted" in shown and "Do not rely on these" not in shown
    comparison = Comparison.objects.get()
    assert comparison.first.in_production and comparison.result["difference"]["high"] < 0
