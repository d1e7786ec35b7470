"""What `vectwin host` checks before its controller sees a message.

A run's own children trust their bridge. A host that others can reach does not: its kernels index
arrays unchecked, and its settings can name files.
"""

import numpy as np
from msgspec.structs import replace

from vectwin.bridge.protocol import Controller, Dispatch, Message, Role, Slot, Start
from vectwin.bridge.wire_settings import from_wire, to_wire
from vectwin.controllers.catalog import HEURISTICS, LEARNERS, REMOTE, find_policy, user_policy
from vectwin.controllers.offloading.controller import OffloadingController
from vectwin.controllers.serving.user_learner import UserHost
from vectwin.twin.formats import (
    ACTIONS,
    BID,
    CELL,
    DETAIL,
    ITINERARY,
    NOBODY,
    OBSERVATION,
    OFFER,
    OPTION,
    SITE,
    STREET,
    TASK,
    WHEREABOUTS,
)
from vectwin.twin.runtime.arrays import Rows
from vectwin.twin.runtime.errors import InputError, RunError
from vectwin.twin.settings.limits import check_learning
from vectwin.twin.settings.parsing import as_choices, checked, resolve
from vectwin.twin.settings.schema import NamedPolicy


class ValidatingController:
    """`policy` is the one that the host was started with, if any."""

    def __init__(self, controller: Controller, role: Role, policy: str) -> None:
        self._controller, self._role, self._policy = controller, role, policy
        self._agents: range | None = None

    def answer(self, message: Message) -> Message:
        if isinstance(message, Start):
            self._agents = None
            start = self._checked(message)
            ready = self._controller.answer(start)
            self._agents = range(start.host, start.settings["rsus"], start.hosts)
            return ready
        if self._agents is None:
            raise RunError(f"unexpected {type(message).__name__} message before a Start")
        if isinstance(message, Slot):
            _check_slot(message, self._agents)
        elif isinstance(message, Dispatch):
            _check_round(message, self._agents.stop)
        return self._controller.answer(message)

    def after_reply(self) -> None:
        self._controller.after_reply()

    def _checked(self, start: Start) -> Start:
        choices, role = checked(as_choices(from_wire(start))), self._role
        name = choices[role] = self._policy or choices[role]
        if not self._policy and name.lower() not in HEURISTICS[role] + LEARNERS[role]:
            raise InputError(
                f"'{name}' is not built in, and this host was started without --{role} POLICY"
            )
        settings = resolve(choices)
        if start.train:
            check_learning(settings)
        sites = _rows(start.sites, SITE, "sites")
        _require(len(sites) == settings.rsus, "sites must have a row for each of settings.rsus")
        _require(0 <= start.host < start.hosts, "host must be at least 0 and below hosts")
        return replace(start, **to_wire(settings))


def validating_controller(role: Role, named: NamedPolicy) -> ValidatingController:
    if user_policy(policy := named.source):
        return ValidatingController(UserHost.of(role, named), role, policy)
    if role == "dispatch":  # they need the tables that the bridge fits
        raise InputError("a host's --dispatch takes file.py:Class; ours run beside the bridge")
    if policy and find_policy(role, policy).algorithm == REMOTE:
        raise InputError(f"a host serves a policy, and cannot pass messages on to {policy}")
    return ValidatingController(OffloadingController(), role, policy)


def _require(holds: bool | np.bool_, rule: str) -> None:
    if not holds:
        raise RunError(f"it was sent a malformed message: {rule}")


def _rows(content: bytes, layout: np.dtype[np.void], field: str) -> Rows:
    _require(len(content) % layout.itemsize == 0, f"{field} has rows of {layout.itemsize} bytes")
    return np.frombuffer(content, layout)


def _check_slot(slot: Slot, agents: range) -> None:
    _rows(slot.outcomes, TASK, "outcomes")
    rows = _rows(slot.observation, OBSERVATION, "observation")
    agent, mask = rows["agent"], rows["mask"]
    ours = (agent >= 0) & (agent < agents.stop) & (agent % agents.step == agents.start)
    unserved = (agent == NOBODY) & bool(slot.options)
    _require((ours | unserved).all(), "each agent must be an RSU of this host")
    _require(((rows["task"] >= 0) & (rows["vehicle"] >= 0)).all(), "numbers start at 0")
    _require(
        (mask[:, 0] == 1).all()
        and (mask[:, 1] == ~unserved).all()
        and (mask[:, 1:] <= mask[:, :-1]).all(),
        "a mask is two or more ones, then zeros",
    )
    if slot.options or slot.details:
        _check_options(slot, len(rows))


def _check_options(slot: Slot, rows: int) -> None:
    details, options = (
        _rows(slot.details, DETAIL, "details"),
        _rows(slot.options, OPTION, "options"),
    )
    width, rest = divmod(len(options), max(rows, 1))
    _require(len(details) == rows > 0, "details must have a row for each observed one")
    _require(ACTIONS <= width <= 256 and not rest, "each row must have 5 to 256 options")
    mask = options["mask"].view(np.uint8).reshape(rows, width)
    _require(
        (mask <= 1).all() and mask[:, 0].all() and mask[:, 1:].any(axis=1).all(),
        "each row must allow option 0 and another",
    )


def _check_round(dispatch: Dispatch, rsus: int) -> None:
    _rows(dispatch.fleet, WHEREABOUTS, "fleet")
    _rows(dispatch.streets, STREET, "streets")
    _rows(dispatch.cells, CELL, "cells")
    _rows(dispatch.itineraries, ITINERARY, "itineraries")
    slices = _rows(dispatch.offers, OFFER, "offers")["slices"]
    _require(len(slices) == rsus, "offers must have a row for each RSU")
    _require(((slices >= 0) & (slices <= 64)).all(), "an RSU offers 0 to 64 slices")
    passed = _rows(dispatch.bids, BID, "bids")["rsu"]
    _require(((passed >= NOBODY) & (passed < rsus)).all(), "each way must pass an RSU that exists")
