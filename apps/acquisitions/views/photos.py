from django.contrib import messages
from django.http import Http404, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from apps.accounts.access import MemberRequest, requires
from apps.accounts.permissions import Can
from apps.acquisitions import photo_lists, services
from apps.acquisitions.forms.photos import SeedForm
from apps.acquisitions.models import Acquisition
from apps.catalog.models import Batch
from apps.files.responses import picture
from apps.pages import exports
from apps.pages.forms import errors_as_messages
from apps.pages.paging import page_of


@requires(Can.READ, Batch)
def photo_list(request: MemberRequest, batch: Batch) -> HttpResponseBase:
    if exports.is_wanted(request):
        rows = photo_lists.photo_rows(batch)
        return exports.download(
            request,
            exports.name_in(request.project, f"Photos of {batch}"),
            photo_lists.COLUMNS,
            rows,
        )
    context = {
        "batch": batch,
        "page": page_of(request, photo_lists.photos_of(batch)),
        "flagged": photo_lists.flagged_in(batch).count(),
    }
    return render(request, "acquisitions/photos.html", context)


def photo_page(request: MemberRequest, photo: Acquisition) -> HttpResponse:
    """What `scan_page` shows for a photo."""
    fruit = photo.point_scans.select_related("sample").get().sample
    context = {
        "scan": photo,
        "batch": photo.batch,
        "fruit": fruit,
        "form": SeedForm(None, photo.settings.get("seed")),
        "features": [
            (label, photo.features[name])
            for name, label in photo_lists.MEASURED.items()
            if photo.features
        ],
        "file": photo.files.select_related("stored").get(),
        "others": photo_lists.photos_of(photo.batch)
        .filter(sample=fruit)
        .exclude(acquisition=photo),
        "next_flagged": _next_flagged(photo),
    }
    return render(request, "acquisitions/photo.html", context)


@requires(Can.UPLOAD, Acquisition)
@require_POST
def outline(request: MemberRequest, photo: Acquisition) -> HttpResponse:
    form, is_automatic = SeedForm(request.POST), "automatic" in request.POST
    if is_automatic or form.is_valid():
        with errors_as_messages(request):
            services.outline_again(photo, None if is_automatic else form.seed(), request.user)
    else:
        messages.error(request, "Give a point on the photo, from 0 to 100% across and down.")
    return redirect(photo)


@requires(Can.READ, Acquisition)
def photo_picture(request: MemberRequest, photo: Acquisition, size: str) -> HttpResponseBase:
    if not photo.is_photo:
        raise Http404
    return picture(getattr(photo, size), "image/jpeg")


def _next_flagged(photo: Acquisition) -> Acquisition | None:
    """It goes round, so that none is missed wherever one starts."""
    others = photo_lists.flagged_in(photo.batch).exclude(acquisition=photo).order_by("acquisition")
    found = others.filter(acquisition__gt=photo.pk).first() or others.first()
    return found.acquisition if found else None
