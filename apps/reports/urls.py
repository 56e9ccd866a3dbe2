from django.urls import path

from apps.pages.views import health  # TO BE WRITTEN

app_name = "reports"

urlpatterns = [
    path("projects/<int:pk>/home/", health, name="home"),
    path("projects/<int:pk>/genotypes/", health, name="rankings"),
    path("projects/<int:pk>/lots/", health, name="lots"),
    path("projects/<int:pk>/specifications/", health, name="specifications"),
]
