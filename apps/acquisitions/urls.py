from django.urls import path

from apps.acquisitions.views import photos, previews, scans, sending

app_name = "acquisitions"

urlpatterns = [
    path("projects/<int:pk>/upload/", sending.upload_new_batch, name="upload_new"),
    path("batches/<int:pk>/upload/", sending.upload_to_batch, name="upload_to"),
    path("uploads/<int:pk>/files/", sending.add_files, name="add_files"),
    path("uploads/<int:pk>/finish/", sending.finish, name="finish"),
    path("upload-files/<int:pk>/chunks/", sending.chunk, name="chunk"),
    path("upload-files/<int:pk>/", previews.upload_file, name="upload_file"),
    path("uploads/<int:pk>/", previews.upload_page, name="upload"),
    path("uploads/<int:pk>/discard/", previews.discard, name="discard"),
    path("batches/<int:pk>/scans/", scans.scan_list, name="scans"),
    path("scans/<int:pk>/", scans.scan_page, name="scan"),
    path("scans/<int:pk>/segment/", scans.segment, name="segment"),
    path("scans/<int:pk>/settings/", scans.take_settings, name="take_settings"),
    path("scans/<int:pk>/confirm/", scans.confirm, name="confirm"),
    path("scans/<int:pk>/withdraw/", scans.withdraw, name="withdraw"),
    path("scans/<int:pk>/picture.png", scans.scan_picture, name="picture"),
    path("scans/<int:pk>/contours.png", scans.contours, name="contours"),
    path("batches/<int:pk>/photos/", photos.photo_list, name="photos"),
    path("scans/<int:pk>/outline/", photos.outline, name="outline"),
    path("scans/<int:pk>/large.jpg", photos.photo_picture, {"size": "picture"}, "large_photo"),
    path(
        "scans/<int:pk>/small.jpg", photos.photo_picture, {"size": "small_picture"}, "small_photo"
    ),
    path("scans/<int:pk>/fruit.jpg", photos.photo_picture, {"size": "thumbnail"}, "thumbnail"),
    path("scan-files/<int:pk>/", scans.raw_file, name="raw_file"),
    path("views/<int:pk>/portrait.png", scans.portrait, name="portrait"),
]
