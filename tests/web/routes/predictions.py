from apps.files.services import scratch_folder
from apps.predictions.services import export_map
from brixel.simulate import write_scans
from tests.web.photographed import LEFT, photo_camera, photo_model, write_photo
from tests.web.predicting import RIG, in_production, scan_model, upload, work
from tests.web.routes.table import MARKUP, MEMBERS, Route, batch


def mapped(lab):
    in_production(lab, scan_model(), lab.camera)
    with scratch_folder() as folder:
        write_scans(folder / "scans", 1, RIG)
        made = upload(lab, folder / "scans", lab.camera)
    lab.batch.samples.update(name=MARKUP, genotype=MARKUP)
    lab.batch.acquisitions.update(name=MARKUP)
    return made.maps.get()


def run(lab):
    return [mapped(lab).run_id]


def graded(lab):
    camera = photo_camera(lab)
    in_production(lab, photo_model(), camera)
    with scratch_folder() as folder:
        write_photo(folder / "A.jpg", LEFT)
        made = upload(lab, folder / "A.jpg", camera)
    lab.batch.samples.update(name=MARKUP)
    return [made.pk]


def view(lab):
    return [mapped(lab).view_id]


def fruit_map(lab):
    return [mapped(lab).pk]


def export(lab):
    row = mapped(lab)
    export_map(row, lab.qa)
    work()
    return [row.exports.first().pk]


ROUTES = [
    Route("predictions:predict", MEMBERS, batch, get=405),
    Route("predictions:run", MEMBERS, run),
    Route("predictions:gallery", MEMBERS, run),
    Route("predictions:classes", MEMBERS, graded),
    Route("predictions:csv", MEMBERS, run),
    Route("predictions:progress", MEMBERS, run),
    Route("predictions:cancel", MEMBERS, run, get=405),
    Route("predictions:resume", MEMBERS, run, get=405),
    Route("predictions:fruit", MEMBERS, lambda lab: [mapped(lab).view.sample_id]),
    Route("predictions:shape", MEMBERS, view),
    Route("predictions:spectrum", MEMBERS, view),
    Route("predictions:layers", MEMBERS, fruit_map),
    Route("predictions:picture", MEMBERS, fruit_map),
    Route("predictions:wait", MEMBERS, fruit_map),
    Route("predictions:export", MEMBERS, fruit_map, get=405),
    Route("predictions:download", MEMBERS, export),
]
