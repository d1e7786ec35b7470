"""The flags that several commands share. Their values are checked with the other settings.

They are plain assignments, because typer does not look inside a `type` statement.
"""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from vectwin.tools.runs.config_files import overridden, read_config
from vectwin.twin.settings.parsing import (
    Choices,
    checked,
    read_assignment,
)


def _option(name: str, metavar: str, text: str) -> Any:
    return Option(name, metavar=metavar, help=text, show_default=False)


Config = Annotated[
    Path | None, Argument(metavar="[CONFIG.toml]", help="Settings. Flags win.", show_default=False)
]
PolicyConfig = Annotated[
    Path | None, _option("--config", "FILE", "A config file whose named policies may be chosen.")
]
Map = Annotated[
    str | None, _option("--map", "MAP", "A bundled map (helsinki), a folder or a file to import.")
]
Preset = Annotated[
    str | None, _option("--preset", "NAME", "urban (default), rush, mixed or paper.")
]
Vehicles = Annotated[int | None, _option("--vehicles", "N", "Fleet size (the map's own).")]
Rsus = Annotated[int | None, _option("--rsus", "N", "RSUs to place (8).")]
Duration = Annotated[float | None, _option("--duration", "SECONDS", "Counted time (300).")]
Seed = Annotated[int | None, _option("--seed", "N", "Seed of everything (1).")]
Offload = Annotated[
    str | None,
    _option(
        "--offload",
        "POLICY",
        "local, full, random, greedy, priced, lyapunov, assign, fl-mad3qn (default), mad3qn, "
        "madqn, fl-dqn, ddpg, mappo, fl-mad3qn-plus, a checkpoint, file.py:Class, module:Class, "
        "a named policy or a ZeroMQ address.",
    ),
]
Dispatch = Annotated[
    str | None,
    _option(
        "--dispatch",
        "POLICY",
        "none, distance, greedy, advantage, cover, random, service, marddpg (default), "
        "marddpg-paper, a checkpoint, file.py:Class, module:Class, a named policy "
        "or a ZeroMQ address.",
    ),
]
Sumo = Annotated[
    str | None,
    _option("--sumo", "HOW", "process (default), traci (a socket) or libsumo (in this process)."),
]
InProcess = Annotated[
    bool, Option("--in-process", help="Call the controllers directly, without ZeroMQ.")
]
Hosts = Annotated[
    int | None, _option("--hosts", "N", "Processes that the offloading agents are spread over.")
]
Set = Annotated[
    list[str] | None, _option("--set", "KEY=VALUE", "Any setting that 'vectwin settings' lists.")
]
Out = Annotated[Path | None, _option("--out", "DIR", "A new folder (one under runs/).")]
Json = Annotated[bool, Option("--json", help="Print one JSON value and nothing else.")]


def gather(config: Path | None, assignments: list[str] | None, **flags: Any) -> Choices:
    """The config file's choices, overridden by those of the flags that were given."""
    given: Choices = {}
    for assignment in assignments or ():
        given |= read_assignment(assignment)
    given |= checked({k: v for k, v in flags.items() if v is not None and v is not False})
    return overridden(read_config(config) if config else {}, given)
