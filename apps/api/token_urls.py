from django.urls import path

from apps.pages.views import health  # TO BE WRITTEN

app_name = "tokens"

urlpatterns = [
    path("projects/<int:pk>/tokens/", health, name="list"),
]
