"""The commands `vectwin host` and `vectwin key`."""

from pathlib import Path
from typing import Annotated

import typer


def host(
    address: Annotated[str, typer.Argument(help="To listen at, such as tcp://0.0.0.0:5555.")],
    key: Annotated[str, typer.Option(metavar="FILE", help="Needed off loopback.")] = "",
) -> None:
    """Host offloading agents for a run or a training elsewhere, until stopped."""
    from vectwin.controllers.host import make_controller, serve

    serve(make_controller("offload"), address, key)


def key(file: Path) -> None:
    """Make the secret key that a run shares with its hosts on other machines."""
    from vectwin.bridge.sockets import write_key

    write_key(file)
