"""Opens the lines to a run's controllers: ours, a user's class, or one at an address."""

import sys
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager

from msgspec.structs import replace

from vectwin.bridge.children import Children
from vectwin.bridge.lines import Controllers
from vectwin.bridge.transport import DirectLine, Line, ZmqLine
from vectwin.controllers.catalog import is_address, own_policy
from vectwin.controllers.checkpoints import Role
from vectwin.controllers.host import make_controller
from vectwin.controllers.host_group import HostGroup
from vectwin.controllers.own import OwnController
from vectwin.twin.errors import InputError
from vectwin.twin.settings import Settings

type Given = Mapping[Role, Line]
"""Lines that a caller has made, in place of those that the settings name."""

GRACE_S = 5.0
"""Beyond `timeout_s`, in which a policy's process can itself tell where the policy hangs."""
# -P keeps the user's own modules in the working folder from shadowing ours.
_PYTHON = (sys.executable, "-P", "-u", "-m")


def own_line(role: Role, policy: object, name: str) -> Line:
    return DirectLine(f"the --{role} policy {name}", OwnController(role, policy))


@contextmanager
def open_controllers(
    settings: Settings, children: Children, given: Given | None = None
) -> Iterator[Controllers]:
    given = given or {}
    with ExitStack() as stack:

        def remote(name: str, address: str) -> Line:
            line = ZmqLine(f"{name} at {address}", address, settings, children, None)
            return stack.enter_context(closing(line))

        def line_to(role: Role, name: str, vital: bool = True, direct: bool = True) -> Line:
            if role in given:
                return given[role]
            if is_address(policy := getattr(settings, role)):
                return remote(name, policy)
            placed = replace(settings, in_process=settings.in_process and direct)
            return stack.enter_context(closing(_local(role, name, placed, children, vital)))

        hosts = [remote("the offloading host", at) for at in settings.federation.addresses]
        if max(settings.hosts, len(hosts)) > max(settings.rsus, 1):
            raise InputError(f"there are more hosts than the {settings.rsus} RSUs")
        if (hosts or settings.hosts > 1) and ("offload" in given or is_address(settings.offload)):
            raise InputError(f"{settings.offload} is one controller, and takes no further hosts")
        if settings.hosts == 1:
            hosts = hosts or [line_to("offload", "the offloading controller")]
        vital = not settings.federation.patience_s
        for number in range(len(hosts), settings.hosts):
            # Only the last may be called directly, by when the others have their questions.
            last = number == settings.hosts - 1
            hosts.append(line_to("offload", f"offloading host {number}", vital, direct=last))
        offloading = HostGroup(hosts, settings) if len(hosts) > 1 else hosts[0]
        yield Controllers(offloading, line_to("dispatch", "the base station"))


def _local(role: Role, name: str, settings: Settings, children: Children, vital: bool) -> Line:
    policy = getattr(settings, role)
    own = own_policy(policy)
    if settings.in_process:
        return own_line(role, policy, policy) if own else DirectLine(name, make_controller(role))
    command = [*_PYTHON, "vectwin.controllers.host", role]
    if own:
        name = f"the --{role} policy {policy}"
        command = [*_PYTHON, "vectwin.controllers.own", policy, str(own.root), role]
        settings = replace(settings, timeout_s=settings.timeout_s + GRACE_S)
    return ZmqLine.to_child(name, command, settings, children, vital)
