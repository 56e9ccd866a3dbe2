"""Who may do what in a project. This table is the only place that says so."""

from enum import StrEnum, auto

from django.db import models


class Role(models.TextChoices):
    BREEDER = "breeder", "Breeder"
    QA = "qa", "QA"
    ADMIN = "admin", "Admin"


class Can(StrEnum):
    READ = auto()
    UPLOAD = auto()  # and make the batch or fruit to upload to
    PREDICT = auto()
    ENTER_READINGS = auto()  # and correct one's own
    CORRECT_READINGS = auto()  # anyone's
    EDIT_BATCHES = auto()
    EDIT_TRAITS = auto()
    RUN_STUDIES = auto()
    REVIEW = auto()  # specifications, drift, signing off or holding a batch
    READ_AUDIT = auto()
    MANAGE_MODELS = auto()  # promote, roll back, retire
    MANAGE_INSTRUMENTS = auto()
    MANAGE_MEMBERS = auto()


_EVERYONE = {Can.READ, Can.UPLOAD, Can.PREDICT, Can.ENTER_READINGS}

GRANTS: dict[str, set[Can]] = {
    Role.BREEDER: _EVERYONE
    | {Can.CORRECT_READINGS, Can.EDIT_BATCHES, Can.EDIT_TRAITS, Can.RUN_STUDIES},
    Role.QA: _EVERYONE | {Can.REVIEW, Can.READ_AUDIT},
    Role.ADMIN: set(Can),
}
