"""PDFs of simulated data, read back by pypdf."""

import io

import pytest
from django.urls import reverse
from pypdf import PdfReader

from apps.reports.pdf.plots import drawing_of
from apps.reports.services import decide
from brixel.pipelines.plan import Plan
from brixel.simulate import write_citrus
from tests.web import calibrated, photographed
from tests.web.deciding import judged, read, scanned, specification, sweet
from tests.web.predicting import in_production, upload

NAME = "Żółć Ωμέγα Клубника 红颜 <b>$x^$</b> <img src='a'/>"


@pytest.fixture
def pdf(lab, client_of):
    def text_and_plots(route, row):
        content = client_of(lab.qa).get(reverse(f"reports:{route}", args=[row.pk])).getvalue()
        pages = PdfReader(io.BytesIO(content), strict=True).pages
        assert all("Simulated data" in page.extract_text() for page in pages)
        text = " ".join(" ".join(page.extract_text() for page in pages).split())
        return text, sum(len(page.images) for page in pages)

    return text_and_plots


def test_a_signed_lot_keeps_its_figures_and_users_words(lab, pdf):
    read(lab, lab.batch, sweet(), names=[*map(str, range(29)), "🍓"])
    report = judged(lab, specification(lab, NAME, brix_low=13, share_percent=80))
    decide(report, "signed_off", lab.qa, "The buyer agrees. " * 600)
    lab.project.specifications.update(name="Renamed", brix_low=1)
    text, plots = pdf("lot_pdf", report)
    for words in "Fail", "at least 13", "as an override", "[U+1F353]", "Changed since":
        assert words in text
    assert NAME.replace(" ", "") in text.replace(" ", "")
    assert plots == 2


def test_the_batch_and_drift_reports_name_their_model_and_hold_their_plots(lab, pdf):
    scanned(lab, keep=12)
    judged(lab, specification(lab))
    report = lab.batch.drift_reports.get(is_current=True)
    text, plots = pdf("batch_pdf", lab.batch)
    assert report.version.file_id in text and "Nobody has signed" in text and plots == 1
    text, plots = pdf("drift_pdf", report)
    assert f"{report.checks['slope']['value']:.2f}" in text and plots == 8


def test_a_model_report_has_plots_with_or_without_its_study(lab, pdf):
    calibrated.measure(lab)
    version = calibrated.study(lab).version
    lab.project.traits.filter(key="brix").update(name=NAME)
    text, plots = pdf("model_pdf", version)
    assert f"{version.card['validation']['rmse']:.2f} °Brix" in text and plots >= 4
    assert pdf("model_pdf", calibrated.copy_of(version))[1] == 2


def test_photos_have_reports_too(lab, pdf, tmp_path):
    booth = photographed.photo_camera(lab)
    in_production(lab, photographed.photo_model(), booth)
    write_citrus(tmp_path / "new", 14, photographed.BOOTH, seed=2)
    upload(lab, tmp_path / "new", booth)
    assert pdf("batch_pdf", lab.batch)[1] == 1
    assert "Mean features" in pdf("drift_pdf", lab.batch.drift_reports.first())[0]
    version = calibrated.study(lab, Plan("eq9", folds=3), instrument=booth).version
    assert "What the model reads" in pdf("model_pdf", version)[0]


@pytest.mark.parametrize(
    ("mode", "middles", "bottoms"),
    [("stack", [1, 3, 1, 3], [0, 0, 5, 6]), ("group", [0.55, 2.55, 1.45, 3.45], [0] * 4)],
)
def test_bars_never_hide_each_other(mode, middles, bottoms):
    data = [{"type": "bar", "x": [1, 3], "y": y} for y in ([5, 6], [1, 2])]
    bars = drawing_of({"data": data, "layout": {"barmode": mode}}, 3, 2).axes[0].patches
    assert [bar.get_center()[0] for bar in bars] == pytest.approx(middles)
    assert [bar.get_y() for bar in bars] == bottoms


def test_a_trace_that_cannot_be_drawn_is_not_dropped():
    with pytest.raises(ValueError, match="heatmap"):
        drawing_of({"data": [{"type": "heatmap"}]}, 3, 2)
