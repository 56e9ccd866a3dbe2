import io
import json

import numpy as np

from apps.acquisitions import services, transfer
from apps.acquisitions.models import Acquisition, AcquisitionFile, View
from apps.acquisitions.overview import overview_of
from apps.catalog.services import NewSample
from apps.files.services import scratch_folder, store
from apps.jobs import leases
from apps.jobs.execution import run_handler
from apps.jobs.models import Queue
from brixel.progress import silent
from brixel.spectra import Axis
from tests.web import predicting
from tests.web.fruit import added_fruit
from tests.web.photographed import LEFT, photo_camera, write_photo
from tests.web.routes.table import BREEDER, MARKUP, MEMBERS, Route, batch, project

QUOTED = MARKUP.replace('"', '""')
TABLE = f'sample,brix,"{QUOTED}",900,910,920,930,940\n"{QUOTED}",9,"{QUOTED}",.1,.2,.3,.4,.3\n'


def sent_file(lab):
    offered = [transfer.Offered(f"{MARKUP}.csv", len(TABLE))]
    upload = transfer.begin_upload(lab.batch, offered, lab.admin, lab.spectrometer)
    transfer.put_chunk(upload.files.get(), 0, io.BytesIO(TABLE.encode()))
    return upload.files.get()


def previewed(lab):
    upload = sent_file(lab).upload
    services.finish_upload(upload, lab.admin)
    while job := leases.claim_next(Queue.QUICK):
        run_handler(job, silent)
    upload.refresh_from_db()
    assert upload.preview["problems"] == []
    return upload


def tray_view(lab):
    """Its pages only hand out stored bytes, so it needs no real cube."""
    stored = store(io.BytesIO(json.dumps({MARKUP: ""}).encode()))
    axis = Axis(np.array([900.0, 910.0]), "nm")
    scan = Acquisition.objects.create(
        batch=lab.batch, instrument=lab.camera, upload=sent_file(lab).upload, kind="line",
        name=MARKUP, tray=MARKUP, bands=[900, 910], band_unit="nm", signal="reflectance",
        overview=overview_of(np.ones((1, 2)), axis, [MARKUP]), picture=stored, contours=stored,
        lines=9, samples=9, height_offset_px=[0, 0],
    )  # fmt: skip
    AcquisitionFile.objects.create(acquisition=scan, path=MARKUP, stored=stored)
    files = dict.fromkeys(("extract", "local_spectra", "shape", "portrait", "steps"), stored)
    return View.objects.create(
        acquisition=scan, sample=added_fruit(lab.batch, [NewSample(MARKUP)], None)[MARKUP],
        revision=1, settings={}, height_offset_px=[0, 0],
        place={"name": MARKUP, "line": 4, "sample": 4}, **files,
    )  # fmt: skip


def upload(lab):
    return [sent_file(lab).upload_id]


def scan(lab):
    return [tray_view(lab).acquisition_id]


def photo(lab):
    with scratch_folder() as folder:
        write_photo(folder / "A.jpg", LEFT)
        predicting.upload(lab, folder / "A.jpg", photo_camera(lab))
    lab.batch.samples.update(name=MARKUP)
    lab.batch.acquisitions.update(name=MARKUP)
    return [lab.batch.acquisitions.get().pk]


def batch_with_photo(lab):
    photo(lab)
    return batch(lab)


ROUTES = [
    Route("acquisitions:upload_new", MEMBERS, project),
    Route("acquisitions:upload_to", MEMBERS, batch),
    Route("acquisitions:add_files", MEMBERS, upload, 405),
    Route("acquisitions:finish", MEMBERS, upload, 405),
    Route("acquisitions:chunk", MEMBERS, lambda lab: [sent_file(lab).pk], 405),
    Route("acquisitions:upload_file", MEMBERS, lambda lab: [previewed(lab).files.get().pk]),
    Route("acquisitions:upload", MEMBERS, lambda lab: [previewed(lab).pk]),
    Route("acquisitions:discard", MEMBERS, upload, 405),
    Route("acquisitions:scans", MEMBERS, lambda lab: [tray_view(lab).acquisition.batch_id]),
    Route("acquisitions:scan", MEMBERS, scan),
    Route("acquisitions:scan", MEMBERS, photo),
    Route("acquisitions:photos", MEMBERS, batch_with_photo),
    Route("acquisitions:outline", MEMBERS, photo, 405),
    Route("acquisitions:large_photo", MEMBERS, photo),
    Route("acquisitions:small_photo", MEMBERS, photo),
    Route("acquisitions:thumbnail", MEMBERS, photo),
    Route("acquisitions:segment", MEMBERS, scan, 405),
    Route("acquisitions:take_settings", MEMBERS, scan, 405),
    Route("acquisitions:confirm", MEMBERS, scan, 405),
    Route("acquisitions:withdraw", BREEDER, scan, 405),
    Route("acquisitions:picture", MEMBERS, scan),
    Route("acquisitions:contours", MEMBERS, scan),
    Route(
        "acquisitions:raw_file", MEMBERS, lambda lab: [tray_view(lab).acquisition.files.get().pk]
    ),
    Route("acquisitions:portrait", MEMBERS, lambda lab: [tray_view(lab).pk]),
]
