"""Read what an upload holds, with the choices that were made for it or for its instrument."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from apps.acquisitions.choices import AWAIT_SCANS, choices_of
from apps.acquisitions.models import Upload
from apps.catalog.models import Instrument
from apps.files.models import StoredFile
from apps.files.services import checked_out, scratch_folder, store
from brixel.errors import InputError
from brixel.formats.choices import Choices
from brixel.formats.problems import Problems
from brixel.pipelines.intake import Intake, take_in
from brixel.progress import Progress


@dataclass(frozen=True)
class Contents:
    upload: Upload
    intake: Intake
    choices: Choices
    awaits_scans: bool
    instrument: Instrument | None  # unsaved if it is new, and None for readings alone
    problems: Problems
    files: dict[str, StoredFile]

    @cached_property
    def names(self) -> dict[Path, str]:
        return {file.path: file.name for file in self.intake.files}

    def stored(self, path: Path) -> StoredFile:
        """A file from a zip within a zip is stored only now."""
        if (name := self.names[path]) not in self.files:
            with path.open("rb") as content:
                self.files[name] = store(content)
        return self.files[name]


@contextmanager
def contents_of(upload: Upload, progress: Progress) -> Iterator[Contents]:
    files = {f.path: f.stored for f in upload.files.select_related("stored") if f.stored}
    chosen = choices_of(upload)
    awaits_scans, choices = bool(chosen.pop(AWAIT_SCANS, False)), Choices.from_mapping(chosen)
    with checked_out(files) as folder, scratch_folder() as scratch:
        intake = take_in(
            folder,
            scratch,
            choices,
            known=list(upload.batch.samples.values_list("name", flat=True)),
            defaults=upload.instrument.settings if upload.instrument else None,
            progress=progress,
        )
        for error in [*intake.problems, *intake.queries]:
            error.source = upload.name if error.source == folder.name else error.source
        problems, instrument = Problems(), None
        for problem in intake.problems:
            problems.add(problem)
        with problems.noted():
            _settle_photos(intake)
        with problems.noted():
            instrument = _instrument(upload, intake)
        yield Contents(upload, intake, choices, awaits_scans, instrument, problems, files)


def _settle_photos(intake: Intake) -> None:
    """Beside spectra, photos are only illustrations."""
    if intake.spectra:
        for file in intake.photos:
            file.kind = "unused"
    elif intake.photos or (intake.problems and not intake.scans):
        from brixel.pipelines.photos import refuse_other_formats

        refuse_other_formats(intake)


def _instrument(upload: Upload, intake: Intake) -> Instrument | None:
    if intake.scans and intake.spectra:
        cause = "it holds point spectra, but other files are cubes; upload one instrument at a time"
        raise InputError(cause, intake.spectra_files[0])
    if not (intake.scans or intake.spectra or intake.photos):
        return None
    kind = Instrument.Kind.HYPERSPECTRAL if intake.scans else Instrument.Kind.SPECTROMETER
    kind = Instrument.Kind.PHOTO if intake.photos else kind
    project = upload.batch.project
    instrument = upload.instrument
    if instrument is None and upload.new_instrument:
        instrument = project.instruments.filter(name__iexact=upload.new_instrument).first()
        instrument = instrument or Instrument(
            project=project, name=upload.new_instrument, kind=kind
        )
    if instrument is None:
        made = "took these photos" if intake.photos else "made these scans"
        cause = f"say which {kind.label.lower()} {made}, or name a new one"
        raise InputError(cause, upload.name)
    if instrument.kind != kind:
        raise InputError(
            f"it comes from a {kind.label.lower()}, but {instrument} is a "
            f"{instrument.get_kind_display().lower()}; choose another instrument",
            upload.name,
        )
    return instrument
