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
    path("", include("apps.monitoring.urls")),
    path("", include("apps.reports.urls")),
    path("api/v1/", include("apps.api.urls")),
    path("", include("apps.api.token_urls")),
]
