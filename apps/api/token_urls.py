from django.urls import path

from apps.api import views

app_name = "tokens"

urlpatterns = [
    path("projects/<int:pk>/tokens/", views.token_list, name="list"),
    path("tokens/<int:pk>/revoke/", views.revoke, name="revoke"),
]
