from django.urls import path

from apps.api import token_page

app_name = "tokens"

urlpatterns = [
    path("projects/<int:pk>/tokens/", token_page.token_list, name="list"),
    path("tokens/<int:pk>/revoke/", token_page.revoke, name="revoke"),
]
