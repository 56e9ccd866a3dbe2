"""The commands that need no database. Each imports its pipeline only when it runs."""

import click

from brixel.cli.calibrate import calibrate
from brixel.cli.common import Commands
from brixel.cli.drift import drift
from brixel.cli.inspect import inspect
from brixel.cli.map import map_command
from brixel.cli.predict import predict
from brixel.cli.transfer import transfer


@click.group(cls=Commands, commands=[inspect, calibrate, predict, map_command, drift, transfer])
@click.version_option(package_name="brixel")
def cli() -> None:
    """Measure fruit quality from spectra and scans."""
