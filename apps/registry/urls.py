from django.urls import path

from apps.registry.views import comparisons, decisions, versions

app_name = "registry"

urlpatterns = [
    path("projects/<int:pk>/models/", versions.version_list, name="versions"),
    path("projects/<int:pk>/models/history/", versions.history, name="history"),
    path("projects/<int:pk>/models/import/", versions.import_file, name="import"),
    path("models/<int:pk>/", versions.card, name="version"),
    path("models/<int:pk>/export/", versions.export, name="export"),
    path("models/<int:pk>/promote/", decisions.promote, name="promote"),
    path("models/<int:pk>/roll-back/", decisions.roll_back, name="roll_back"),
    path("models/<int:pk>/retire/", decisions.retire, name="retire"),
    path("models/<int:pk>/compare/", comparisons.new_comparison, name="compare"),
    path("comparisons/<int:pk>/", comparisons.comparison_page, name="comparison"),
]
