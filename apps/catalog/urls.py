from django.urls import path

from apps.acquisitions.views.batch import batch_page
from apps.catalog.views import batches, instruments, readings, traits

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
    path("projects/<int:pk>/instruments/", instruments.instrument_list, name="instruments"),
    path("projects/<int:pk>/instruments/new/", instruments.new_instrument, name="instrument_new"),
    path("instruments/<int:pk>/edit/", instruments.edit_instrument, name="instrument_edit"),
    path("projects/<int:pk>/traits/", traits.trait_list, name="traits"),
    path("projects/<int:pk>/traits/new/", traits.new_trait, name="trait_new"),
    path("traits/<int:pk>/edit/", traits.edit_trait, name="trait_edit"),
]
