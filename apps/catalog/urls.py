from django.urls import path

from apps.acquisitions.views.batch import batch_page
from apps.catalog.views import (
    batches,
    deleted,
    fruit,
    instruments,
    reading_files,
    readings,
    spectra,
    traits,
)

app_name = "catalog"

urlpatterns = [
    path("projects/<int:pk>/batches/", batches.batch_list, name="batches"),
    path("projects/<int:pk>/batches/new/", batches.new_batch, name="batch_new"),
    path("batches/<int:pk>/", batch_page, name="batch"),
    path("batches/<int:pk>/edit/", batches.edit_batch, name="batch_edit"),
    path("batches/<int:pk>/fruit/new/", batches.new_sample, name="sample_new"),
    path("batches/<int:pk>/fruit/number/", readings.number_fruit, name="sample_numbers"),
    path("fruit/<int:pk>/edit/", batches.edit_sample, name="sample_edit"),
    path("batches/<int:pk>/readings/", readings.grid, name="readings"),
    path("batches/<int:pk>/fruit/file/", fruit.batch_fruit_file, name="batch_fruit_file"),
    path("batches/<int:pk>/readings/file/", reading_files.batch_readings, name="batch_readings"),
    path("batches/<int:pk>/corrections/file/", reading_files.batch_corrections, name="corrections"),
    path("batches/<int:pk>/spectra/", spectra.spectra_files, name="spectra"),
    path("batches/<int:pk>/delete/", deleted.delete_batch, name="batch_delete"),
    path("projects/<int:pk>/readings/", reading_files.project_readings, name="project_readings"),
    path("projects/<int:pk>/fruit/", fruit.fruit_list, name="fruit"),
    path("projects/<int:pk>/fruit/edit/", fruit.describe, name="fruit_edit"),
    path("projects/<int:pk>/fruit/move/", fruit.move, name="fruit_move"),
    path("projects/<int:pk>/fruit/delete/", fruit.delete, name="fruit_delete"),
    path("projects/<int:pk>/fruit/deleted/", deleted.deleted_fruit, name="deleted_fruit"),
    path("projects/<int:pk>/fruit/restore/", deleted.restore_ticked_fruit, name="fruit_restore"),
    path("projects/<int:pk>/batches/deleted/", deleted.deleted_batches, name="deleted_batches"),
    path("projects/<int:pk>/batches/restore/", deleted.restore_batches, name="batch_restore"),
    path("projects/<int:pk>/instruments/", instruments.instrument_list, name="instruments"),
    path("projects/<int:pk>/instruments/new/", instruments.new_instrument, name="instrument_new"),
    path("instruments/<int:pk>/edit/", instruments.edit_instrument, name="instrument_edit"),
    path("projects/<int:pk>/traits/", traits.trait_list, name="traits"),
    path("projects/<int:pk>/traits/new/", traits.new_trait, name="trait_new"),
    path("traits/<int:pk>/edit/", traits.edit_trait, name="trait_edit"),
]
