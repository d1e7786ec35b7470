"""A whole run: from a user's choices to a folder of results."""

import hashlib
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

from vectwin.bridge import run_folder
from vectwin.bridge.children import Children
from vectwin.bridge.lines import Controllers
from vectwin.bridge.protocol import Checkpoint, Save
from vectwin.bridge.session import simulate
from vectwin.bridge.transport import DirectLine, Line, ZmqLine
from vectwin.controllers.catalog import LEARNING_DEFAULTS, find_policy, is_address, own_policy
from vectwin.controllers.host import make_controller
from vectwin.controllers.host_group import HostGroup
from vectwin.sumo_scenarios.stage import Stage
from vectwin.tools.survey import dispatch_tables
from vectwin.twin.config import Choices, resolve
from vectwin.twin.errors import InputError
from vectwin.twin.settings import Settings


@contextmanager
def open_controllers(settings: Settings, children: Children) -> Iterator[Controllers]:
    with ExitStack() as stack:

        def local(role: str, name: str, vital: bool = True) -> Line:
            if settings.in_process:
                return DirectLine(name, make_controller(role))
            # -P keeps the user's own modules in the working folder from shadowing ours.
            command = [sys.executable, "-P", "-m", "vectwin.controllers.host", role]
            line = ZmqLine.to_child(name, command, settings, children, vital)
            return stack.enter_context(closing(line))

        def remote(name: str, address: str) -> Line:
            line = ZmqLine(f"{name} at {address}", address, settings, children, None)
            return stack.enter_context(closing(line))

        hosts = [remote("the offloading host", at) for at in settings.federation.addresses]
        if max(settings.hosts, len(hosts)) > max(settings.rsus, 1):
            raise InputError(f"there are more hosts than the {settings.rsus} RSUs")
        if is_address(settings.offload):
            if hosts or settings.hosts > 1:
                raise InputError("--offload ADDRESS is one controller, and takes no further hosts")
            hosts = [remote("the offloading controller", settings.offload)]
        if settings.hosts == 1:
            hosts = hosts or [local("offload", "the offloading controller")]
        vital = not settings.federation.patience_s
        for number in range(len(hosts), settings.hosts):
            hosts.append(local("offload", f"offloading host {number}", vital))
        offloading = HostGroup(hosts, settings) if len(hosts) > 1 else hosts[0]
        if is_address(settings.dispatch):
            yield Controllers(offloading, remote("the base station", settings.dispatch))
        else:
            yield Controllers(offloading, local("dispatch", "the base station"))


def with_policies(choices: Choices) -> Choices:
    """Check that the policies exist, and add the settings that a learner goes on learning with."""
    settings = resolve(choices)
    for policy in (settings.offload, settings.dispatch):
        own_policy(policy)
    find_policy("dispatch", settings.dispatch)
    algorithm = find_policy("offload", settings.offload).algorithm
    if settings.learn and not settings.rsus:
        raise InputError("--learn needs RSUs")
    return LEARNING_DEFAULTS.get(algorithm, {}) | choices


def run_stage(
    stage: Stage,
    folder: Path | None = None,
    progress: Callable[[int], None] = lambda _: None,
    *,
    tables: bool = True,
) -> dict[str, Any]:
    """Run, record into the claimed `folder` if there is one, and return the summary.

    Without `tables`, the folder gets only the config, the manifest, the sites and the summary.
    """
    with Children() as children, open_controllers(stage.settings, children) as controllers:
        controllers.start(stage, tables=dispatch_tables(stage))
        summary = simulate(
            stage, controllers, children, folder, progress, _weights(stage.settings), tables
        )
        if folder and stage.settings.learn and summary["status"] != "failed":
            learnt = controllers.offloading.ask(Save(resumable=False), Checkpoint)
            (folder / "learnt.safetensors").write_bytes(learnt.content)
    return summary


def _weights(settings: Settings) -> dict[str, str]:
    """A hash of each learner's weights, which a name or a path does not pin down."""
    found = find_policy("offload", settings.offload), find_policy("dispatch", settings.dispatch)
    return {name: hashlib.sha256(w.to_bytes()).hexdigest() for name, w in found if w}


@contextmanager
def output_folder(out: Path | None, label: str) -> Iterator[Path]:
    """Claim a folder, and give it back if nothing was ever written to it."""
    existed, folder = bool(out and out.exists()), run_folder.claim(out, label)
    try:
        yield folder
    finally:
        if not (folder / "config.toml").stat().st_size:
            (folder / "config.toml").unlink()
            if not existed:
                folder.rmdir()
