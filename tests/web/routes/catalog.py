from apps.acquisitions.moving import delete_fruit
from apps.catalog.editing import delete_batch
from apps.catalog.readings import NewReading, add_readings, correct_reading, readings_of
from apps.catalog.services import NewSample, trait_for
from tests.web.fruit import added_fruit
from tests.web.routes.table import ADMIN, BREEDER, MARKUP, MEMBERS, Route, batch, project


def sample(lab):
    stated = NewSample(MARKUP, genotype=MARKUP, pool=MARKUP, descriptions={"note": MARKUP})
    return [added_fruit(lab.batch, [stated], lab.admin)[MARKUP].pk]


def measured_batch(lab):
    sample(lab)
    new = [NewReading(MARKUP, 9.0, sample=MARKUP, unit=MARKUP)]
    add_readings(lab.batch, new, lab.admin)
    correct_reading(readings_of(lab.batch).get(), 9.5, lab.admin, MARKUP)
    return batch(lab)


def measured_project(lab):
    measured_batch(lab)
    return project(lab)


def with_deleted_fruit(lab):
    sample(lab)
    delete_fruit(lab.batch.samples.all(), lab.admin)
    return project(lab)


def with_deleted_batch(lab):
    delete_batch(lab.batch, lab.admin)
    return project(lab)


ROUTES = [
    Route("catalog:batches", MEMBERS, project),
    Route("catalog:batch_new", MEMBERS, project),
    Route("catalog:batch", MEMBERS, measured_batch),
    Route("catalog:batch_edit", BREEDER, batch),
    Route("catalog:sample_new", MEMBERS, batch),
    Route("catalog:sample_numbers", MEMBERS, batch, 405),
    Route("catalog:sample_edit", BREEDER, sample),
    Route("catalog:readings", MEMBERS, measured_batch),
    Route("catalog:batch_fruit_file", MEMBERS, measured_batch),
    Route("catalog:batch_readings", MEMBERS, measured_batch),
    Route("catalog:corrections", MEMBERS, measured_batch),
    Route("catalog:spectra", MEMBERS, batch),
    Route("catalog:batch_delete", BREEDER, batch, 405),
    Route("catalog:project_readings", MEMBERS, measured_project),
    Route("catalog:fruit", MEMBERS, measured_project),
    Route("catalog:fruit_edit", BREEDER, project, 405),
    Route("catalog:fruit_move", BREEDER, project, 405),
    Route("catalog:fruit_delete", BREEDER, project, 405),
    Route("catalog:deleted_fruit", MEMBERS, with_deleted_fruit),
    Route("catalog:fruit_restore", BREEDER, project, 405),
    Route("catalog:deleted_batches", MEMBERS, with_deleted_batch),
    Route("catalog:batch_restore", BREEDER, project, 405),
    Route("catalog:instruments", MEMBERS, project),
    Route("catalog:instrument_new", ADMIN, project),
    Route("catalog:instrument_edit", ADMIN, lambda lab: [lab.camera.pk]),
    Route("catalog:traits", MEMBERS, project),
    Route("catalog:trait_new", BREEDER, project),
    Route("catalog:trait_edit", BREEDER, lambda lab: [trait_for(lab.project, MARKUP, None).pk]),
]
