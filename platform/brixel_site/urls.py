from django.urls import include, path

from apps.pages.views import health

urlpatterns = [
    path("healthz", health, name="health"),
    path("", include("apps.accounts.urls")),
    path("", include("apps.jobs.urls")),
    path("", include("apps.catalog.urls")),
    path("", include("apps.acquisitions.urls")),
    path("", include("apps.registry.urls")),
    path("", include("apps.predictions.urls")),
    path("", include("apps.studies.urls")),
]
