from celery import Celery

app = Celery("brixel")
app.config_from_object("django.conf:settings", namespace="CELERY")
