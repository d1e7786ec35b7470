"""The command `vectwin check`."""

from typing import Annotated

import typer

from vectwin.tools.cli import flags
from vectwin.tools.runs.config_files import named_policies
from vectwin.twin.runtime.errors import InputError, RunError
from vectwin.twin.settings.open_keys import without_unused


def check(
    policy: Annotated[
        str | None, typer.Argument(metavar="[POLICY]", help="Short for --offload POLICY.")
    ] = None,
    offload: flags.Offload = None,
    dispatch: flags.Dispatch = None,
    config: flags.PolicyConfig = None,
    map: flags.Map = None,
    assignments: flags.Set = None,
    as_json: flags.Json = False,
) -> None:
    """Try an offloading or a dispatch policy against the contract."""
    if sum(name is not None for name in (policy, offload, dispatch)) != 1:
        raise InputError("name one policy: POLICY, --offload POLICY or --dispatch POLICY")
    base = named_policies(config) | flags.gather(None, assignments, map=map)
    base = without_unused(
        base | {"dispatch" if dispatch else "offload": policy or offload or dispatch}
    )
    from vectwin.tools import display
    from vectwin.tools.api.checker import trials

    if as_json:
        display.reserve_stdout()
    done = []
    for trial in trials(policy or offload or dispatch, "dispatch" if dispatch else "offload", base):
        done.append(trial)
        if not as_json:
            detail = "" if trial.verdict == "failed" else trial.detail
            display.out.print(f"{trial.verdict:9}{trial.name:21}{detail}".rstrip())
    if as_json:
        display.print_json({"passed": done[-1].verdict != "failed", "trials": done})
    if done[-1].verdict == "failed":
        raise RunError(done[-1].detail)
