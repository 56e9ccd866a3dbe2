from django.core.files.uploadedfile import SimpleUploadedFile

from apps.api.tokens import issue
from apps.registry.services import load_model
from tests.web.routes.table import (
    ADMIN,
    BREEDER,
    MARKUP,
    MEMBERS,
    QA,
    Call,
    Route,
    given,
    project,
    rows,
)
from tests.web.two_labs import TABLE


def breeders_token(lab):
    member = lab.breeder.memberships.get()
    issue(member, MARKUP)
    return [member.tokens.get().pk]


def project_with_token(lab):
    breeders_token(lab)
    return project(lab)


def small_upload(lab):
    return {"files": [SimpleUploadedFile("t.csv", TABLE)], "instrument": lab.spectrometer}


def model_file(lab):
    with lab.live.file.open() as content:
        file = SimpleUploadedFile("pear.brixel", content.read())
    return {"file": file, "crop": "pear", "instrument": lab.spectrometer, "units_agree": True}


def one_spectrum(lab):
    model = load_model(lab.live)
    return {"axis": model.axis.values.tolist(), "spectra": model.calibration.spectra[:1].tolist()}


def by_purpose(lab):
    purpose = {"instrument": lab.spectrometer, "crop": "strawberry", "trait": "brix"}
    return one_spectrum(lab) | purpose


def other_recipe(lab):
    return {"row": [row["chosen"] for row in lab.result.report["leaderboard"]].index(False)}


ROUTES = [
    Route("tokens:list", MEMBERS, project_with_token),
    Route("tokens:revoke", BREEDER, breeders_token, get=405),
]

OPEN_TO_ALL = ["specification", "docs"]

NEW_BATCH = {"name": "New", "crop": "pear", "harvest_date": "2026-09-01"}
OFFER = {"files": [{"path": "cube.raw", "size_bytes": 10, "modified": 1}]}
READING = {"sample": "S-001", "trait": "ph", "value": 3.5}
WHY = {"reason": "To test with"}

CALLS = [
    Call("get_caller"),
    Call("list_instruments"),
    Call("add_instrument", ADMIN, "", given(name="New", kind="photo"), 201),
    Call("get_instrument", MEMBERS, "camera"),
    Call("change_instrument", ADMIN, "camera", given(settings={"pixel_mm": 0.5})),
    Call("list_traits"),
    Call("add_trait", BREEDER, "", given(name="Vitamin C"), 201),
    Call("change_trait", BREEDER, "trait", given(decimals=3)),
    Call("list_batches"),
    Call("add_batch", MEMBERS, "", given(**NEW_BATCH), 201),
    Call("get_batch", MEMBERS, "batch"),
    Call("change_batch", BREEDER, "batch", given(site="North")),
    Call("list_samples", MEMBERS, "batch"),
    Call("add_samples", MEMBERS, "batch", given(samples=[{"name": "New"}])),
    Call("get_sample", MEMBERS, "sample"),
    Call("change_sample", BREEDER, "sample", given(plot="7")),
    Call("delete_batch", BREEDER, "scanned", status=204),
    Call("list_deleted_batches"),
    Call("restore_batch", BREEDER, "deleted_batch", status=204),
    Call("move_sample", BREEDER, "sample", rows(batch="scanned")),
    Call("delete_sample", BREEDER, "sample", status=204),
    Call("list_deleted_samples", MEMBERS, "batch"),
    Call("restore_sample", BREEDER, "deleted_sample", status=204),
    Call("list_uploads", MEMBERS, "batch"),
    Call("upload_files", MEMBERS, "batch", small_upload, 202),
    Call("begin_upload", MEMBERS, "batch", rows(OFFER, instrument="camera")),
    Call("send_chunk", MEMBERS, "file", given(content=TABLE), 204, (0,)),
    Call("finish_upload", MEMBERS, "sending", status=202),
    Call("get_upload", MEMBERS, "previewed"),
    Call("check_upload", MEMBERS, "previewed", rows(instrument="spectrometer"), 202),
    Call("confirm_upload", MEMBERS, "previewed", status=202),
    Call("discard_upload", MEMBERS, "previewed", status=204),
    Call("list_scans", MEMBERS, "scanned"),
    Call("download_outlines", MEMBERS, "scan"),
    Call("confirm_tray", MEMBERS, "scan", given(revisions=[1])),
    Call("withdraw_scan", BREEDER, "scan"),
    Call("list_readings", MEMBERS, "batch"),
    Call("add_readings", MEMBERS, "batch", given(readings=[READING])),
    Call("correct_reading", BREEDER, "reading", given(value=9.5)),  # it is the breeder's
    Call("withdraw_reading", BREEDER, "reading", status=204),
    Call("list_jobs"),
    Call("get_job", MEMBERS, "job"),
    Call("cancel_job", BREEDER, "job"),  # it is a study's
    Call("retry_job", BREEDER, "job"),
    Call("list_studies"),
    Call(
        "start_study",
        BREEDER,
        data=rows({"traits": ["brix"]}, batches=["batch"], instrument="spectrometer"),
        status=202,
    ),
    Call("get_study", MEMBERS, "study"),
    Call("exclude_from_study", BREEDER, "study", given(exclusions=[{"sample": "1"} | WHY]), 202),
    Call("get_study_result", MEMBERS, "result"),
    Call("make_candidate", BREEDER, "result", other_recipe, 202),
    Call("list_models", MEMBERS, "", rows(instrument="camera")),
    Call("import_model", BREEDER, "", model_file, 201),
    Call("get_model", MEMBERS, "live"),
    Call("download_model", MEMBERS, "live"),
    Call("list_model_changes", MEMBERS, "live"),
    Call("promote_model", ADMIN, "retired", rows(WHY, replacing="live")),
    Call("roll_back_model", ADMIN, "live", rows(WHY, restoring="retired")),
    Call("retire_model", ADMIN, "live", given(**WHY)),
    Call("predict_spectra", MEMBERS, "", by_purpose),
    Call("predict_spectra", MEMBERS, "", lambda lab: one_spectrum(lab) | {"model": lab.retired}),
    Call("list_runs", MEMBERS, "later", rows({"standing": True}, model="live")),
    Call("predict_batch", MEMBERS, "batch", rows(model="live"), 202),
    Call("get_run", MEMBERS, "run"),
    Call("cancel_run", MEMBERS, "run"),
    Call("resume_run", MEMBERS, "run"),
    Call("list_predictions", MEMBERS, "run"),
    Call("list_maps", MEMBERS, "run"),
    Call("get_map", MEMBERS, "map"),
    Call("download_map_picture", MEMBERS, "map"),
    Call("export_map", MEMBERS, "map", status=202),
    Call("download_map_file", MEMBERS, "map", more_args=("glb",)),
    Call("list_drift_reports", MEMBERS, "", rows(batch="later", model="live")),
    Call("get_drift_report", MEMBERS, "drift"),
    Call("acknowledge_drift", QA, "drift", given(note="A new season")),
    Call("list_transfers"),
    Call(
        "start_transfer",
        data=rows(model="live", batches=["later"], instrument="spectrometer"),
        status=202,
    ),
    Call("get_transfer", MEMBERS, "transfer"),
    Call("fit_transfer", BREEDER, "transfer", rows(paired=["batch"]), 202),
    Call("get_transfer_fit", MEMBERS, "fit"),
    Call("list_specifications"),
    Call("add_specification", QA, "", given(name="New", crop="pear", brix_low=11), 201),
    Call("change_specification", QA, "specification", given(in_use=False)),
    Call("list_lot_reports", MEMBERS, "", rows(batch="batch")),
    Call("judge_batch", QA, "", rows(batch="batch", specification="specification"), 202),
    Call("get_lot_report", MEMBERS, "lot"),
    Call("decide_on_lot", QA, "lot", given(decision="held", **WHY)),
    Call("list_rankings"),
    Call(
        "start_ranking",
        data=rows({"trait": "brix", "crop": "strawberry"}, batches=["batch"]),
        status=202,
    ),
    Call("get_ranking", MEMBERS, "ranking"),
    Call("download_batch_pdf", MEMBERS, "batch"),
    Call("download_lot_pdf", MEMBERS, "lot"),
    Call("download_drift_pdf", MEMBERS, "drift"),
    Call("download_model_pdf", MEMBERS, "live"),
]
