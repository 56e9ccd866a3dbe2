"""`brixel backup`, `restore` and `verify`, in either profile."""

import os
import sys
from contextlib import nullcontext
from pathlib import Path
from typing import IO, TYPE_CHECKING

import click

from brixel.cli.common import progress_bar, staged
from brixel.errors import InputError
from brixel_site import installation

if TYPE_CHECKING:
    from apps.backups.archive import Contents


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, allow_dash=True, path_type=Path))
def backup(file: Path) -> None:
    """Write the database and all stored files to FILE, or with - to standard output.

    The server may keep running. The exit status is 1 if a stored file was missing or altered.
    """
    is_piped = str(file) == "-"
    if not is_piped and file.exists():
        raise InputError("it already exists, and a backup never replaces another", str(file))
    installation.open_existing()
    from apps.backups.writing import write_backup

    with progress_bar() as progress:
        if is_piped:
            contents = write_backup(sys.stdout.buffer, progress)
            sys.stdout.buffer.flush()
        else:
            with staged(file) as draft, draft.open("wb") as out:
                contents = write_backup(out, progress)
                out.flush()
                os.fsync(out.fileno())
    _report("Backed up", contents)


@click.command()
@click.argument("file", type=click.File("rb"))
def restore(file: IO[bytes]) -> None:
    """Fill an empty installation from a backup in FILE, or with - from standard input."""
    folder = installation.data_folder()
    with nullcontext() if installation.is_server() else installation.sole_use(folder):
        installation.open_installation(folder)
        from apps.backups.restoring import restore_backup

        with progress_bar() as progress:
            contents = restore_backup(file, progress)
    _report("Restored", contents)


@click.command()
def verify() -> None:
    """Read every stored file, and list the missing, altered and orphaned ones.

    The server may keep running. The exit status is 1 if there are any.
    """
    installation.open_existing()
    from apps.backups.schema import check_up_to_date
    from apps.files import verification

    check_up_to_date()
    with progress_bar() as progress:
        checked, missing, altered, orphaned = verification.verify(progress)
    for fault, files in ("missing", missing), ("altered", altered):
        for stored in files:
            click.echo(
                f"{fault}: {stored.storage_name} ({'; '.join(verification.uses_of(stored))})"
            )
    for name in orphaned:
        click.echo(f"orphaned: {name}")
    counts = f"{len(missing)} missing, {len(altered)} altered, {len(orphaned)} orphaned"
    click.echo(f"Checked {checked:,} files: {counts}.")
    sys.exit(bool(missing or altered or orphaned))


def _report(done: str, contents: Contents) -> None:
    whole = contents.files - len(contents.damaged)
    click.echo(f"{done} {contents.rows:,} rows and {whole:,} files.", err=True)
    if contents.damaged:
        raise click.ClickException(
            f"Already missing or altered when the backup was made: {len(contents.damaged):,} more. "
            "`brixel verify` lists them."
        )
