"""Opens the connections to a run's controllers: ours, a user's class, or one at an address."""

import sys
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager

import msgspec
from msgspec.structs import replace

from vectwin.bridge.children import Children
from vectwin.bridge.connections.controllers import Controllers
from vectwin.bridge.connections.host_group import HostGroup
from vectwin.bridge.connections.transport import Connection, DirectConnection, ZmqConnection
from vectwin.bridge.protocol import Role
from vectwin.controllers.catalog import is_address, user_policy
from vectwin.controllers.offloading.checkpoint_shares import AgentShares
from vectwin.controllers.serving.reads import journals
from vectwin.controllers.serving.server import make_controller
from vectwin.controllers.serving.user_learner import UserHost
from vectwin.twin.runtime.errors import InputError
from vectwin.twin.settings.schema import Settings

type Given = Mapping[Role, Connection]
"""Connections that a caller has made, in place of those that the settings name."""

GRACE_S = 5.0
"""Beyond `timeout_s`, in which a policy's process can itself tell where the policy hangs."""
# -P keeps the user's own modules in the working folder from shadowing ours.
_PYTHON = (sys.executable, "-P", "-u", "-m")
_STATION = "the base station"


def user_connection(role: Role, policy: object, name: str) -> Connection:
    return DirectConnection(f"the --{role} policy {name}", UserHost(role, policy))


@contextmanager
def open_controllers(
    settings: Settings, children: Children, given: Given | None = None, training: bool = False
) -> Iterator[Controllers]:
    given = given or {}
    with ExitStack() as stack:

        def remote(name: str, address: str) -> Connection:
            connection = ZmqConnection(f"{name} at {address}", address, settings, children, None)
            return stack.enter_context(closing(connection))

        def connect(role: Role, name: str, vital: bool = True, direct: bool = True) -> Connection:
            if role in given:
                return given[role]
            if is_address(policy := settings.source_of(role)):
                return remote(name, policy)
            placed = replace(settings, in_process=settings.in_process and direct)
            return stack.enter_context(closing(_local(role, name, placed, children, vital)))

        hosts = [remote("the offloading host", at) for at in settings.federation.addresses]
        if max(settings.hosts, len(hosts)) > max(settings.rsus, 1):
            raise InputError(f"there are more hosts than the {settings.rsus} RSUs")
        if (hosts or settings.hosts > 1) and (
            "offload" in given or is_address(settings.source_of("offload"))
        ):
            raise InputError(f"{settings.offload} is one controller, and takes no further hosts")
        if settings.hosts == 1:
            hosts = hosts or [connect("offload", "the offloading controller")]
        vital = not settings.federation.patience_s
        for number in range(len(hosts), settings.hosts):
            # Only the last may be called directly, by when the others have their questions.
            last = number == settings.hosts - 1
            hosts.append(connect("offload", f"offloading host {number}", vital, direct=last))
        shares = AgentShares(settings.rsus, len(hosts))
        offloading = HostGroup(hosts, settings, shares) if len(hosts) > 1 else hosts[0]
        if settings.dispatch == "none" and not (settings.learn or training or "dispatch" in given):
            # With neither jobs nor weights to handle, it is not worth a process.
            station: Connection = DirectConnection(_STATION, make_controller("dispatch"))
        else:
            station = connect("dispatch", _STATION)
        controllers = Controllers(offloading, station)
        if settings.realtime:
            controllers = controllers.in_real_time(settings.slot_s, settings.timeout_s)
        yield controllers


def _local(
    role: Role, name: str, settings: Settings, children: Children, vital: bool
) -> Connection:
    policy = settings.policy_of(role)
    if user_class := user_policy(policy.source):
        name = f"the --{role} policy {getattr(settings, role)}"
    if settings.in_process:
        return DirectConnection(
            name, UserHost.of(role, policy) if user_class else make_controller(role)
        )
    command = [*_PYTHON, "vectwin.controllers.serving.server", role]
    if user_class:
        arguments = str(user_class.root), role, msgspec.json.encode(policy).decode(), *journals()
        command = [*_PYTHON, "vectwin.controllers.serving.user_process", *arguments]
        settings = replace(settings, timeout_s=settings.timeout_s + GRACE_S)
    return ZmqConnection.to_child(name, command, settings, children, vital)
