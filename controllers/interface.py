"""What a user's policy sees and must answer. docs/policies.md explains each field."""

from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike

from vectwin.bridge.protocol import Actions, Orders
from vectwin.twin.columns import Columns
from vectwin.twin.formats import (
    ACTIONS,
    ALLOCATION,
    DETAIL,
    NOBODY,
    ORDER,
    WAYS,
    Requests,
    Round,
    Status,
)
from vectwin.twin.runtime.arrays import Bools, Floats, Ints, Rows
from vectwin.twin.settings.params import TaskParams
from vectwin.twin.settings.schema import Settings
from vectwin.twin.workload.allocations import allocation_fault, usual_allocations

DISPATCH_ACTIONS = 1 + 2 * WAYS
"""0 leaves a vehicle alone, k leases along way k, and WAYS + k takes way k without a lease."""


class BreachError(ValueError):
    """Actions that the contract does not allow."""


class Question(Columns):
    """Rows that each need an action. `mask` [row, action] is true for those that are allowed."""

    noun = "row"

    def __init__(self, rows: Rows, slot: int, mask: Bools) -> None:
        self.rows, self.slot, self.mask = rows, slot, mask.copy()
        self.allowed, mask.flags.writeable = mask, False
        """The mask that answers are held to, whatever a policy does to its own."""

    def answer(self, actions: Any) -> Actions | Orders:
        """The actions as the protocol has them. Raises a `BreachError` unless all are allowed."""
        raise NotImplementedError

    def _numbers(self, actions: ArrayLike) -> Ints:
        return whole_numbers(actions, len(self), self.noun, self.allowed.shape[1])

    def _check(self, chosen: Ints) -> None:
        allowed = self.allowed[np.arange(len(chosen)), chosen]
        if not allowed.all():
            row = allowed.argmin()
            raise BreachError(
                f"the masked action {chosen[row]} for row {row}, "
                f"whose mask allows {np.flatnonzero(self.allowed[row]).tolist()}"
            )


@dataclass(frozen=True)
class Decision:
    """A column of `observation.options` for each task. The rest are arrays, or single numbers."""

    option: ArrayLike
    _: KW_ONLY
    fraction: ArrayLike | None = None
    """Of a divisible task that goes there, while the rest runs in its vehicle. By default all."""
    cpu_weight: ArrayLike | None = None
    """An RSU's queues share its CPU in proportion to their tasks' weights. By default 1."""
    power_w: ArrayLike | None = None
    """With which the vehicle sends. By default, and at most, `vehicle.transmit_power_w`."""


class Options(Columns):
    """[task, option] every place that each task could go. Option 0 is its own vehicle."""

    mask: Bools
    place: Ints
    route: Ints
    rsu: Ints
    lender: Ints
    send_wait_s: Floats
    rate_bps: Floats
    sinr_db: Floats
    backhaul_bps: Floats
    latency_s: Floats
    return_bps: Floats
    return_power_w: Floats
    contact_s: Floats
    cpu_hz: Floats
    cpu_power_w: Floats
    cpu_wait_s: Floats
    own_cycles: Floats
    queues: Floats
    tasks: Floats
    backlog_cycles: Floats
    leased_share: Floats


class Observation(Question):
    """A slot's new tasks that have a choice. Action 0 is local, and k is candidate k."""

    noun = "task"
    # [task]
    task: Ints
    vehicle: Ints
    agent: Ints
    size_bits: Floats
    cycles: Floats
    battery: Floats
    speed_mps: Floats
    local_hz: Floats
    local_wait_s: Floats
    uplink_wait_s: Floats
    deadline_s: Floats
    result_bits: Floats
    offset_s: Floats
    x: Floats
    y: Floats
    subtask: Ints
    task_class: Ints
    priority: Ints
    divisible: Bools
    # [task, candidate]
    rsu: Ints
    rate_bps: Floats
    senders: Floats
    cpu_hz: Floats
    leased_share: Floats
    queues: Floats
    tasks: Floats
    arrivals: Floats
    backlog_cycles: Floats
    inbound_cycles: Floats
    own_cycles: Floats
    density: Floats
    # [task, candidate, age]
    history: Floats

    def __init__(self, requests: Requests, slot: int, settings: Settings) -> None:
        super().__init__(requests.rows, slot, requests.rows["mask"] != 0)
        self.given, self._settings = requests, settings
        if len(requests.options):
            self.allowed = requests.options["mask"]

    @cached_property
    def requests(self) -> Requests:
        """With details and options, even from a bridge that has sent none."""
        if len(self.given.options):
            return self.given
        from vectwin.twin.monitoring.requests import plain_requests  # numba is slow to load

        return Requests(self.rows, *plain_requests(self.rows, TaskParams.of(self._settings)))

    @cached_property
    def options(self) -> Options:
        return Options(self.requests.options)

    def __getattr__(self, name: str) -> Any:
        if name not in (DETAIL.names or ()):
            return super().__getattr__(name)
        column = self.__dict__[name] = self.requests.details[name].copy()
        return column

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *(DETAIL.names or ())]

    def estimate(self, fraction: ArrayLike = 1.0) -> tuple[Floats, Floats]:
        """The delay in s and the energy in J [task, option] that `greedy` expects; inf if masked.

        They are for this `fraction` of each task, if rates and queues stay as they are.
        """
        from vectwin.controllers.offloading.estimates import estimate_all

        shares = np.broadcast_to(np.asarray(fraction, float), len(self)).copy()
        return estimate_all(*self.requests, shares, TaskParams.of(self._settings))

    def answer(self, actions: Decision | ArrayLike) -> Actions:
        if not isinstance(actions, Decision):
            chosen = self._numbers(actions)
            if self.allowed.shape[1] > ACTIONS:
                # A policy that knows only RSUs takes it for granted that one is in range.
                chosen = chosen * ((self.rows["agent"] != NOBODY) | (chosen >= ACTIONS))
            self._check(chosen)
            return Actions(self.slot, chosen.tobytes())
        self._check(chosen := self._numbers(actions.option))
        return Actions(self.slot, chosen.tobytes(), self._allocations(actions))

    def _allocations(self, decision: Decision) -> bytes:
        given = {name: getattr(decision, name) for name in ALLOCATION.names or ()}
        if all(value is None for value in given.values()):
            return b""
        allocations = usual_allocations(len(self), self._settings)
        for name, value in given.items():
            try:
                if value is not None:
                    allocations[name] = np.broadcast_to(np.asarray(value, float), len(self))
            except TypeError, ValueError:
                raise BreachError(
                    f"the {name} {value!r:.80}, "
                    f"not one number, nor one for each of {len(self)} tasks"
                ) from None
        if fault := allocation_fault(allocations, self.given, self._settings):
            raise BreachError(fault)
        return allocations.tobytes()


class Outcomes(Columns):
    """The tasks that ended in a slot, with those that were born out of range of any RSU."""

    task: Ints
    agent: Ints
    action: Ints
    delay_s: Floats
    energy_j: Floats
    reward: Floats

    @property
    def completed(self) -> Bools:
        return np.asarray(self.rows["status"] == Status.COMPLETED)


class Bids(Question):
    """A dispatch round's waiting jobs, each with its vehicle's ways past the RSUs."""

    noun = "bid"
    # [bid]
    job: Ints
    vehicle: Ints
    size_bits: Floats
    cycles: Floats
    slack_s: Floats
    budget_s: Floats
    # [bid, way]
    rsu: Ints
    approach_s: Floats
    dwell_s: Floats
    upload_s: Floats
    detour_s: Floats
    reroute: Ints

    def __init__(self, state: Round, slot: int) -> None:
        rows, self._slices = state.bids, state.offers["slices"]
        self.offers, self.fleet = Columns(state.offers), Columns(state.fleet)
        self.streets, self.cells = Columns(state.streets), Columns(state.cells)
        offered = np.append(self._slices, 0)[rows["rsu"]] > 0
        detours = (rows["rsu"] != NOBODY) & (rows["reroute"] != 0)
        super().__init__(rows, slot, np.column_stack([np.ones(len(rows), bool), offered, detours]))

    def within_offers(self, actions: ArrayLike) -> Ints:
        """`actions`, with 0 for each lease that the rows above it have left no slice for."""
        chosen = whole_numbers(actions, len(self), self.noun, DISPATCH_ACTIONS).copy()
        leases = np.flatnonzero((chosen >= 1) & (chosen <= WAYS))
        lessors = self.rows["rsu"][leases, chosen[leases] - 1]
        order = np.argsort(lessors, kind="stable")
        leases, lessors = leases[order], lessors[order]
        earlier = np.arange(len(leases)) - np.searchsorted(lessors, lessors)
        chosen[leases[earlier >= np.append(self._slices, 0)[lessors]]] = 0
        return chosen

    def answer(self, actions: ArrayLike) -> Orders:
        self._check(chosen := self._numbers(actions))
        return Orders(self.slot, self._encoded(chosen))

    def _encoded(self, actions: Ints) -> bytes:
        if len(surplus := np.flatnonzero(self.within_offers(actions) != actions)):
            rsu = self.rows["rsu"][surplus[0], actions[surplus[0]] - 1]
            raise BreachError(f"more leases at RSU {rsu} than the {self._slices[rsu]} on offer")
        orders = np.zeros(len(actions), ORDER)
        orders["way"] = np.where(actions == 0, NOBODY, (actions.astype(int) - 1) % WAYS)
        orders["lease"] = (actions >= 1) & (actions <= WAYS)
        return orders.tobytes()


class Itineraries(Question):
    """A round's connected vehicles. Action 0 keeps a vehicle's route, and k takes route k."""

    noun = "vehicle"
    # [vehicle]
    vehicle: Ints
    cruising: Ints
    exposure: Floats
    budget_s: Floats
    # [vehicle, route]
    time_s: Floats
    detour_s: Floats
    misses: Floats
    outage_misses: Floats
    # [vehicle, route, RSU passed]
    rsu: Ints
    meets_s: Floats
    served_s: Floats

    def __init__(self, state: Round, slot: int) -> None:
        self.offers = Columns(state.offers)
        self.streets, self.cells = Columns(state.streets), Columns(state.cells)
        super().__init__(state.itineraries, slot, state.itineraries["mask"] != 0)

    def answer(self, actions: ArrayLike) -> Orders:
        """With no orders for bids."""
        self._check(chosen := self._numbers(actions))
        return Orders(self.slot, b"", chosen.tobytes())


class OffloadPolicy(Protocol):
    def act(self, observation: Observation, /) -> Decision | ArrayLike: ...


class DispatchPolicy(Protocol):
    def act(self, bids: Bids, /) -> ArrayLike: ...


def whole_numbers(actions: ArrayLike, rows: int, noun: str, choices: int) -> Ints:
    """One byte for each of the `rows`, from any list or array of numbers below `choices`."""
    try:
        chosen = np.asarray(actions)
    except ValueError:
        raise BreachError(f"lists of unequal lengths, not one action for each {noun}") from None
    if chosen.dtype.kind not in "biuf":
        raise BreachError(f"{actions!r:.80}, not an array of numbers")
    if chosen.shape != (rows,):
        raise BreachError(f"the shape {chosen.shape}, not {(rows,)}: one action for each {noun}")
    wrong = (chosen < 0) | (chosen >= choices)
    if chosen.dtype.kind == "f":
        wrong |= chosen != np.floor(chosen)
    if wrong.any():
        value = str(chosen[wrong.argmax()]).replace("nan", "NaN")
        raise BreachError(
            f"{value} for row {wrong.argmax()}, not a whole number from 0 to {choices - 1}"
        )
    return chosen.astype(np.uint8, copy=False)
