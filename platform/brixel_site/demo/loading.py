"""Loading the chapters while the server runs, and telling the user where to look."""

from pathlib import Path

import click

from apps.predictions.models import Map
from brixel.errors import InputError
from brixel_site.demo.chapters import CHAPTERS
from brixel_site.demo.folder import RECORD_NAME
from brixel_site.demo.lab import DemoLab


def load_demo(folder: Path, address: str) -> None:
    lab = DemoLab()
    click.echo("\nAll data here is simulated. Sign in with a password that is new at each start:")
    for username, password in lab.passwords.items():
        click.echo(f"  username: {username:<8} password: {password}")
    click.echo()
    first, *others = CHAPTERS
    loaded = [_load(first, lab, folder / RECORD_NAME)]
    if mapped := Map.objects.exclude(layers=None).filter(view__is_current=True).first():
        click.echo(f"\nOpen a fruit in 3D: {address}{mapped.view.sample.get_absolute_url()}\n")
    loaded += [_load(name, lab, folder / RECORD_NAME) for name in others]
    click.echo("The demo is loaded." if all(loaded) else "Start the demo again to load the rest.")


def _load(name: str, lab: DemoLab, record: Path) -> bool:
    """A visitor may cancel one of the demo's jobs, which must not stop the server."""
    if name in record.read_text().splitlines():
        return True
    click.echo(f"Loading: {name}")
    try:
        CHAPTERS[name](lab)
    except InputError as error:
        click.echo(f"That was not loaded, because {error}", err=True)
        return False
    lab.wait()
    with record.open("a") as file:
        file.write(f"{name}\n")
    return True
