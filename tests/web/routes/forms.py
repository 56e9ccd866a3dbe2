"""The pages whose forms or queries take ids. test_foreign_ids.py tries another project's."""

import json

from django.core.files.uploadedfile import SimpleUploadedFile

from tests.web.routes.api import NEW_BATCH, WHY, model_file
from tests.web.routes.table import Call, rows


def form(name, row, data):
    return Call(name, row=row, data=data)


def offer(lab):
    listing = SimpleUploadedFile("listing", json.dumps([["t.csv", 10, 1]]).encode())
    return NEW_BATCH | {"listing": listing, "instrument": lab.spectrometer}


def sheet(lab):
    fruit = lab.later.samples.first()
    cell = f"sample{fruit.pk}-{lab.trait.pk}"
    return {"fruit": [fruit], "region": "top", cell: "9.5"}


CONFIRMED = {"confirmed": "1"}
RANKING = {"crop": "strawberry", "source": "both"}

# Each is posted.
FORMS = [
    form("acquisitions:upload_new", "project", offer),
    form("acquisitions:upload_to", "batch", offer),
    form("acquisitions:upload", "previewed", rows(instrument="spectrometer")),
    form("catalog:sample_new", "batch", rows({"name": "New"}, pool="pool")),
    form("catalog:sample_edit", "sample", rows({"name": "New"}, pool="pool")),
    form("catalog:fruit_edit", "project", rows(CONFIRMED | {"plot": "7"}, fruit=["sample"])),
    form(
        "catalog:fruit_edit",
        "project",
        rows(CONFIRMED | {"plot": "7", "matching": "1"}, batch="batch"),
    ),
    form("catalog:fruit_move", "project", rows(CONFIRMED, fruit=["sample"], target="scanned")),
    form("catalog:fruit_delete", "project", rows(CONFIRMED, fruit=["sample"])),
    form("catalog:fruit_restore", "project", rows(ticked=["deleted_sample"])),
    form("catalog:batch_restore", "project", rows(ticked=["deleted_batch"])),
    form("monitoring:transfer_new", "live", rows(batches=["later"])),
    form("monitoring:save_sheet", "transfer", sheet),
    form("monitoring:start_fit", "transfer", rows({"method": "auto"}, paired="batch")),
    form("predictions:predict", "batch", rows(version="live")),
    form("registry:import", "project", model_file),
    form("registry:compare", "live", rows(other="retired", batches=["later"])),
    form("registry:promote", "retired", rows(WHY | {"although_unusable": "on"}, seen="live")),
    form("registry:roll_back", "live", rows(WHY, seen="retired")),
    form("registry:retire", "live", rows(WHY, seen="live")),
    form("reports:judge", "batch", rows(specification="specification")),
    form("reports:new_ranking", "project", rows(RANKING, trait="trait", batches=["batch"])),
    form("studies:new", "project", lambda lab: {"traits": "brix", "batches": [lab.scanned]}),
]

# Each is a GET, whose page must change with the project's own row and not with a foreign one.
QUERIES = [
    form("catalog:batch", "batch", rows(added="imported")),
    form("monitoring:timeline", "project", rows(instrument="camera")),
    form("monitoring:transfer_new", "live", rows(instrument="second_spectrometer")),
    form("predictions:fruit", "later_sample", rows(run="earlier_run")),
    form("studies:new", "project", rows(like="study")),
    form("studies:new", "project", rows(batch="batch")),
    form("studies:new", "project", rows({"crop": "strawberry"}, instrument="spectrometer")),
]
