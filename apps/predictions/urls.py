from django.urls import path

from apps.predictions.views import files, fruit, runs

app_name = "predictions"

urlpatterns = [
    path("batches/<int:pk>/predict/", runs.predict, name="predict"),
    path("runs/<int:pk>/", runs.run_page, name="run"),
    path("runs/<int:pk>/gallery/", runs.gallery, name="gallery"),
    path("runs/<int:pk>/classes/", runs.classes, name="classes"),
    path("runs/<int:pk>/csv/", runs.csv, name="csv"),
    path("runs/<int:pk>/progress/", runs.progress, name="progress"),
    path("runs/<int:pk>/cancel/", runs.cancel, name="cancel"),
    path("runs/<int:pk>/resume/", runs.resume, name="resume"),
    path("fruit/<int:pk>/", fruit.fruit_page, name="fruit"),
    path("views/<int:pk>/shape/", files.shape, name="shape"),
    path("views/<int:pk>/spectrum/", files.point_spectrum, name="spectrum"),
    path("maps/<int:pk>/layers/", files.layers, name="layers"),
    path("maps/<int:pk>/picture/", files.map_picture, name="picture"),
    path("maps/<int:pk>/wait/", files.wait_for_map, name="wait"),
    path("maps/<int:pk>/export/", files.export, name="export"),
    path("exports/<int:pk>/", files.download_export, name="download"),
]
