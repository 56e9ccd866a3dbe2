from celery import Celery
from kombu.common import Broadcast

# Every worker hears every wake-up. Sent to just one, it might find that one busy and the rest idle.
WAKE_QUEUE = "wake"
WAKE = Broadcast(WAKE_QUEUE)

app = Celery("brixel")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.conf.task_queues = [WAKE]
