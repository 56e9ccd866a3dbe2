"""The `brixel` command: the science commands, and those that act on an installation."""

import click

from brixel.cli.main import cli
from brixel.errors import InputError
from brixel_site import installation
from brixel_site.safekeeping import backup, restore, verify
from brixel_site.services import service

host_option = click.option(
    "--host",
    default="127.0.0.1",
    show_default=True,
    help="Use 0.0.0.0 to let colleagues on the lab network sign in.",
)
port_option = click.option(
    "--port",
    default=8000,
    show_default=True,
    type=click.IntRange(0, 65535),
    help="0 picks a free one.",
)


@cli.command()
@host_option
@port_option
def serve(host: str, port: int) -> None:
    """Run the web platform, with its data in BRIXEL_DATA_DIR."""
    from brixel_site.server import run_server

    run_server(installation.data_folder(), host, port, on_ready=_offer_first_start)


def _offer_first_start(address: str) -> None:
    from apps.accounts import links

    if path := links.first_start_link():
        click.echo(f"To make the first account, open this one-time link:\n  {address}{path}")


@cli.command()
@host_option
@port_option
def demo(host: str, port: int) -> None:
    """Run the web platform on simulated fruit, in a data folder of its own."""
    from brixel_site.demo.folder import demo_folder
    from brixel_site.server import run_server

    folder = demo_folder()

    def load(address: str) -> None:
        from brixel_site.demo.loading import load_demo  # its models need Django set up

        load_demo(folder, address)

    run_server(folder, host, port, on_ready=load)


@cli.command("reset-password")
@click.argument("username", metavar="USER")
def reset_password(username: str) -> None:
    """Print a one-time link with which USER chooses a new password."""
    installation.open_existing()
    from apps.accounts import links

    click.echo(_address() + links.reset_link_from_console(username))


@cli.command("first-start")
def first_start() -> None:
    """Print a one-time link with which to make the first account."""
    installation.open_existing()
    from apps.accounts import links

    if not (path := links.first_start_link()):
        raise InputError("there is already an account; see `brixel reset-password`")
    click.echo(_address() + path)


def _address() -> str:
    from django.conf import settings

    last_served = settings.DATA_DIR / installation.ADDRESS_NAME
    if installation.is_server() or not last_served.exists():
        return settings.SITE_ADDRESS or "http://127.0.0.1:8000"
    return last_served.read_text()


for command in (backup, restore, verify, service):
    cli.add_command(command)


def main() -> None:
    cli()
