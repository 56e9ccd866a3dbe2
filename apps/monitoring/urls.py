from django.urls import path

from apps.pages.views import health  # TO BE WRITTEN

app_name = "monitoring"

urlpatterns = [
    path("projects/<int:pk>/drift/", health, name="timeline"),
]
