import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from apps.acquisitions.services import withdraw
from apps.acquisitions.spectra import fruit_with_readings
from apps.catalog.models import Reading
from apps.catalog.readings import correct_reading
from apps.jobs.models import Queue
from apps.jobs.services import cancel, jobs_of
from apps.registry.batch_picker import BatchPicker
from apps.registry.services import load_model
from apps.studies.frozen import thaw
from apps.studies.models import Study
from apps.studies.services import exclude, start_study
from brixel.errors import InputError
from brixel.pipelines.calibrate import calibrate
from brixel.pipelines.load import load_table
from brixel.pipelines.plan import Exclusion, Plan
from tests.web import calibrated
from tests.web.calibrated import QUICK, measure, mistype, study
from tests.web.downloads import table_at

ONE_RECIPE = {"method": "recipe", "recipe": "snv+pls", "folds": 3}


@pytest.fixture
def breeder(lab, client_of):
    return client_of(lab.breeder)


@pytest.fixture
def start(lab, breeder, run_jobs):
    """Posts the study form, runs the jobs, and returns the page that the breeder then sees."""

    def post(query="", **fields):
        fields = {"batches": [lab.batch.pk], "traits": ["brix"], **fields}
        response = breeder.post(reverse("studies:new", args=[lab.project.pk]) + query, fields)
        run_jobs()
        return breeder.get(response.url) if response.status_code == 302 else response

    return post


def with_acid(rows):
    for number, row in enumerate(rows):
        row["TA (g/L)"] = 6 + number % 5


def test_one_button_gives_the_librarys_figures_and_a_candidate(lab, start, tmp_path):
    measure(lab)
    page = start()
    expected = calibrate(load_table(calibrated.write_table(tmp_path / "t.csv")), "brix").model
    version = page.context["version"]
    assert version.card["validation"]["rmse"] == pytest.approx(expected.validation.rmse, rel=1e-6)
    assert (version.state, version.number, version.created_by) == ("candidate", 1, lab.breeder)
    assert expected.verdict in page.text
    assert "Ask an admin to promote it" in page.text
    assert lab.project.jobs.get(name="studies.run").queue == Queue.LONG


def test_the_form_reaches_every_part_of_a_plan_and_offers_it_again(lab, start, breeder):
    measure(lab)
    fields = {
        "method": "grid",
        "pretreatments": ["snv"],
        "typed_pretreatments": " snv+d1(window=5)\r\n\r\n",
        "selectors": ["none", "pca"],
        "models": ["ridge"],
        "split": "spxy",
        "leave_out": "season",
        "folds": 3,
        "test_share": 0.4,
        "repeats": 7,
        "seed": 5,
        "max_components": 4,
        "one_standard_error": "on",
        "mappable": "on",
        "lowest_band": 600,
        "acid_unit": "g/L",
    }
    page = start(**fields)
    made = page.context["study"]
    changed = {key for key, value in Plan().to_json().items() if made.plan[key] != value}
    assert changed == set(made.plan) - {"exclusions", "class_limits"}  # the latter is for photos
    assert made.plan["pretreatments"] == ["snv", "snv+d1(window=5)"]
    assert load_model(page.context["version"]).axis.values.min() >= 600
    assert "For comparison: One SPXY split" in page.text

    again = breeder.get(reverse("studies:new", args=[lab.project.pk]), {"like": made.pk})
    form = again.context["form"]
    assert form["typed_pretreatments"].value() == "snv+d1(window=5)"
    assert (form["seed"].value(), form["highest_band"].value()) == (5, None)


@pytest.mark.parametrize(
    ("instrument", "fields", "said"),
    [
        ("spectrometer", {"method": "grid", "selectors": ["none", "cars"]}, "at most 72 fits"),
        ("spectrometer", {"method": "kiwifruit"}, "50 candidates"),
        ("spectrometer", {"method": "auto", "selectors": ["cars"]}, "Automatic"),
        ("spectrometer", {"method": "grid", "typed_models": "forest"}, "is not a step"),
        ("spectrometer", {"method": "recipe", "recipe": "pls"}, "1 candidate<"),
        ("spectrometer", {"folds": "many"}, "Folds: Enter a whole number"),
        ("camera", {}, "up to 32 candidates"),
    ],
)
def test_the_size_is_told_beforehand(lab, breeder, instrument, fields, said):
    url = reverse("studies:size", args=[getattr(lab, instrument).pk])
    assert said in breeder.post(url, fields).text


@pytest.mark.parametrize(
    ("fields", "said"),
    [
        ({"batches": []}, "Choose at least one batch"),
        ({"traits": []}, "Choose at least one trait"),
        ({"folds": 1}, "the number of folds is 1"),
        ({"folds": 40}, "30 fruit are too few for 40 folds"),
        ({"method": "recipe", "recipe": "pls+snv"}, "put pretreatments first"),
        ({"lowest_band": 5000}, "no band lies from 5000"),
        ({"split": "leave-out"}, "leaving out a batch needs at least two"),
    ],
)
def test_bad_input_is_named_and_registers_nothing(lab, start, fields, said):
    measure(lab)
    assert said in start(**fields).text
    assert not lab.project.model_versions.exists()


def test_batches_of_another_crop_or_project_are_refused(lab, start):
    pears = measure(lab, calibrated.new_batch(lab, "Pears", "pear"))
    measure(lab, seed=1)
    assert "Select a valid choice" in start(batches=[lab.batch.pk, pears.pk]).text
    with pytest.raises(InputError, match="one crop"):
        start_study([lab.batch, pears], lab.spectrometer, ["brix"], lab.breeder)
    pears.project = lab.other
    with pytest.raises(InputError, match="different projects"):
        start_study([pears], lab.spectrometer, ["brix"], lab.breeder)
    assert not Study.objects.exists()


def test_a_trait_that_fails_costs_the_others_nothing(lab, start, breeder):
    def edit(rows):
        with_acid(rows)
        for row in rows:
            row["pH"] = 3.5

    measure(lab, edit=edit)
    made = start(traits=["brix", "ta", "ph", "taste_index"], **ONE_RECIPE).context["study"]
    brix, acid, ph, taste = made.results.all()
    assert brix.version.usable
    assert "nothing to fit" in breeder.get(ph.get_absolute_url()).text
    assert "Do not promote it" in breeder.get(acid.get_absolute_url()).text
    first = [each.report["points"]["measured"][0] for each in (brix, taste)]
    assert (taste.trait.name, first[1]) == ("Taste index", pytest.approx(first[0] / 0.6))


def test_a_correction_reaches_no_earlier_study_nor_what_is_made_of_it(lab, run_jobs):
    measure(lab, edit=mistype)
    first = study(lab)
    correct_reading(Reading.objects.get(value=28.2), 8.2, lab.breeder, "a slip")
    child = exclude(first.study, [Exclusion("S-000", "bruised")], lab.breeder)
    run_jobs()
    assert 28.2 in thaw(first.frozen).spectra.traits["brix"]
    assert 28.2 in child.results.get().report["points"]["measured"]
    assert 28.2 not in study(lab).report["points"]["measured"]


def test_a_suspect_reading_is_left_out_of_what_it_spoils(lab, start, breeder, run_jobs):
    measure(lab, edit=lambda rows: (mistype(rows), with_acid(rows)))
    result = start(traits=["brix", "ta", "taste_index"], **ONE_RECIPE).context["result"]
    assert (result.suspects[0]["sample"], result.suspects[0]["kind"]) == ("S-003", "reading")
    url = reverse("studies:exclude", args=[result.pk])
    assert "Give a reason" in breeder.post(url, {"suspects": [0]}, follow=True).text
    assert "Tick what" in breeder.post(url, {"reason": "typo"}, follow=True).text

    address = breeder.post(url, {"suspects": [0], "reason": "typing error"}).url
    run_jobs()
    page = breeder.get(address)
    child = page.context["study"]
    assert [each.report["fruit"] for each in child.results.all()] == [29, 30, 29]
    assert "typing error" in page.context["version"].card["notes"][0]
    assert f"the error was {result.report['validation']['rmse']:.2f}" in page.text

    kept = start(f"?like={child.pk}", exclusions=[0], **ONE_RECIPE)
    assert kept.context["report"]["fruit"] == 29


def test_a_row_becomes_one_candidate_that_does_not_flatter(lab, breeder, run_jobs):
    measure(lab)
    result = study(lab, Plan("grid", pretreatments=("none", "snv"), folds=3))
    url = reverse("studies:candidate", args=[result.pk])
    for _ in range(2):
        breeder.post(url, {"row": 1})
    assert len(run_jobs()) == 1
    picked, row = result.picked_rows.get().version, result.report["leaderboard"][1]
    worse = max(row["held_out"]["rmse"], result.report["validation"]["rmse"])
    assert (picked.card["recipe"], picked.number) == (row["label"], 2)
    assert picked.card["validation"]["rmse"] == pytest.approx(worse)
    for number, said in (0, "already"), (1, "already"), (2, "no such row"), ("x", "no such row"):
        assert said in breeder.post(url, {"row": number}, follow=True).text


def test_a_cancelled_study_registers_nothing(lab, breeder, run_jobs):
    measure(lab)
    made = start_study([lab.batch], lab.spectrometer, ["brix"], lab.breeder, QUICK)
    cancel(jobs_of(made).get(), lab.breeder)
    assert run_jobs() == []
    assert "Cancelled" in breeder.get(reverse("studies:list", args=[lab.project.pk])).text
    assert not lab.project.model_versions.exists()


def test_an_imaging_study_keeps_its_maps_and_its_scans(lab, start, breeder, run_jobs):
    calibrated.scan(lab)
    page = start(method="grid", pretreatments=["snv"], folds=3, choice="reliability", sigmas=2)
    result, rows = page.context["result"], list(page.context["page"])
    assert "the highest reliability" in page.text
    assert result.version.card["imaging"]["sigmas"] == 2
    assert len(rows) == 4
    chosen = next(row for row in rows if row["chosen"])
    assert chosen["variant"] == load_model(result.version).imaging["correction"]
    picture = breeder.get(reverse("studies:preview", args=[chosen["preview"]]))
    assert picture.getvalue().startswith(b"\x89PNG")

    withdraw(lab.batch.acquisitions.first(), lab.breeder)
    other = next(row for row in rows if not row["chosen"])
    breeder.post(reverse("studies:candidate", args=[result.pk]), {"row": other["row"]})
    run_jobs()
    picked = result.picked_rows.get().version
    assert (picked.card["imaging"]["correction"], picked.card["fruit"]) == (other["correction"], 12)
    assert "Usual reliability" in breeder.get(picked.get_absolute_url()).text


def test_the_picker_counts_as_the_batch_page_does(lab):
    def pooled(rows):
        for number, row in enumerate(rows):
            row["pool"] = "a" if number < 4 else ""
            row["brix"] = 9 if number < 4 else "" if number < 6 else row["brix"]

    measure(lab, edit=pooled)
    picker = BatchPicker(lab.spectrometer, "strawberry")
    counted = dict(zip(picker.traits, picker.counts(lab.batch), strict=True))
    assert counted == fruit_with_readings([lab.batch], lab.spectrometer)
    assert counted[picker.traits[0]] == 25


@pytest.mark.parametrize("route", ["studies:list", "studies:new", "registry:versions"])
def test_lists_ask_no_more_for_more_rows(lab, breeder, route):
    def queries(seed):
        study(lab, batches=[measure(lab, calibrated.new_batch(lab, str(seed)), seed=seed)])
        with CaptureQueriesContext(connection) as asked:
            breeder.get(reverse(route, args=[lab.project.pk]))
        return len(asked)

    queries(0)  # the first visit also writes the session
    assert queries(1) == queries(2)


def test_a_camera_is_offered_the_linear_average_as_on_the_command_line(lab, start, breeder):
    calibrated.scan(lab)
    assert 'name="mappable"' in breeder.get(reverse("studies:new", args=[lab.project.pk])).text
    size = breeder.post(reverse("studies:size", args=[lab.camera.pk]), {"mappable": "on"})
    assert "Automatic" in size.text
    page = start(mappable="on", folds=2)
    assert len(load_model(page.context["version"]).members) > 1
    rows = table_at(breeder, page.context["result"].get_absolute_url(), table="maps")
    assert len(rows) == len(page.context["report"]["imaging"]["table"])


def test_its_tables_are_exported_with_their_model_version(lab, breeder):
    measure(lab, edit=mistype)
    result = study(lab, Plan("pls", folds=3, split="spxy"))
    url, report = result.get_absolute_url(), result.report
    names = "predictions", "leaderboard", "suspects", "comparison"
    tables = {name: table_at(breeder, url, table=name) for name in names}
    assert {row["study_model"] for rows in tables.values() for row in rows} == {str(result.version)}
    errors = [float(row["measured"]) - float(row["predicted"]) for row in tables["predictions"]]
    rmse = (sum(error**2 for error in errors) / 30) ** 0.5
    [listed] = table_at(breeder, reverse("studies:list", args=[lab.project.pk]))
    assert (listed["model"], float(listed["held_out_rmse"])) == (
        str(result.version),
        pytest.approx(rmse),
    )
    assert [float(row["held_out_rmse"]) for row in tables["leaderboard"]] == [
        row["held_out"]["rmse"] for row in report["leaderboard"]
    ]
    assert tables["suspects"][0]["sample"] == "S-003"
    assert breeder.get(url, {"table": "ranks", "format": "csv"}).status_code == 404
