"""The commands `vectwin host` and `vectwin key`."""

import threading
from pathlib import Path
from typing import Annotated

import typer

from vectwin.tools.cli import flags
from vectwin.tools.runs.config_files import named_policies
from vectwin.twin.runtime.errors import InputError
from vectwin.twin.settings.parsing import resolve


def host(
    address: Annotated[str, typer.Argument(help="To listen at, such as tcp://0.0.0.0:5555.")],
    offload: Annotated[
        str,
        typer.Option(
            metavar="POLICY",
            help="Serve this offloading policy: a name, a checkpoint or file.py:Class. "
            "Without one, the host serves the built-in policy that a run names.",
        ),
    ] = "",
    dispatch: Annotated[
        str, typer.Option(metavar="CLASS", help="Be the base station, with file.py:Class.")
    ] = "",
    config: flags.PolicyConfig = None,
    key: Annotated[str, typer.Option(metavar="FILE", help="Needed off loopback.")] = "",
) -> None:
    """Serve a controller to runs and trainings elsewhere, one after another, until stopped."""
    from vectwin.bridge.connections.sockets import WRONG_KEY, Watch, open_socket
    from vectwin.controllers.catalog import check_named_policies
    from vectwin.controllers.serving.server import answer_all
    from vectwin.controllers.serving.validation import validating_controller
    from vectwin.tools.display import log

    if offload and dispatch:
        raise InputError("a host has one role: give --offload or --dispatch, and start another")
    policy, watch = offload or dispatch, Watch()
    settings = resolve(named_policies(config) | {"offload": policy})
    check_named_policies(settings)
    named = settings.policy_of("offload")
    controller = validating_controller("dispatch" if dispatch else "offload", named)
    socket = open_socket(address, key, listen=True, watch=watch)

    def report_refusals() -> None:
        while True:
            watch.await_refusal()
            log.print(f"refused a connection: {WRONG_KEY}")

    threading.Thread(target=report_refusals, daemon=True).start()
    log.print(f"Serving {policy or 'the built-in offloading policies'} at {address}")
    answer_all(controller, socket)


def key(file: Path) -> None:
    """Make the secret key that a run shares with its controllers on other machines."""
    from vectwin.bridge.connections.sockets import write_key

    write_key(file)
