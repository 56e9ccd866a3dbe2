from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, JsonResponse

from apps.accounts.models import Project


@login_not_required
def health(request: HttpRequest) -> JsonResponse:
    Project.objects.exists()  # a database that cannot be read makes this a 500
    return JsonResponse({"status": "ok"})
