"""The commands that need no database. Each imports its pipeline only when it runs."""

import click

from brixel.cli.common import Commands


@click.group(cls=Commands)
@click.version_option(package_name="brixel")
def cli() -> None:
    """Measure fruit quality from spectra and scans."""
