"""The audit trail's actions in a few groups, by the word before the dot."""

from django.db.models import Q

OTHER = "Other"
TOPICS = {
    "Members and access": ("member", "invitation", "user", "token", "project"),
    "Batches and fruit": ("batch", "sample", "samples"),
    "Readings": ("reading", "readings"),
    "Scans": ("upload", "scan", "tray", "photo"),
    "Studies and models": ("study", "model", "comparison", "transfer"),
    "Predictions and drift": ("run", "drift"),
    "Decisions": ("lot", "specification", "ranking"),
    "Instruments and traits": ("instrument", "trait"),
    "Jobs": ("job",),
}


def topic_of(action: str) -> str:
    noun = action.partition(".")[0]
    return next((topic for topic, nouns in TOPICS.items() if noun in nouns), OTHER)


def about(topic: str) -> Q:
    if topic == OTHER:
        return ~Q(*map(about, TOPICS), _connector=Q.OR)
    return Q(*[("action__startswith", f"{noun}.") for noun in TOPICS[topic]], _connector=Q.OR)
