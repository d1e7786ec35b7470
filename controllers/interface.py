"""What a user's policy sees and must answer. docs/policies.md explains each field."""

from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from vectwin.twin.columns import Columns
from vectwin.twin.formats import NOBODY, ORDER, WAYS, Round, Status
from vectwin.twin.runtime.arrays import Bools, Floats, Ints, Rows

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

    def answer(self, actions: ArrayLike) -> bytes:
        """The actions as the protocol has them. Raises a `BreachError` unless all are allowed."""
        chosen = whole_numbers(actions, len(self), self.noun, self.allowed.shape[1])
        allowed = self.allowed[np.arange(len(chosen)), chosen]
        if not allowed.all():
            row = allowed.argmin()
            raise BreachError(
                f"the masked action {chosen[row]} for row {row}, "
                f"whose mask allows {np.flatnonzero(self.allowed[row]).tolist()}"
            )
        return self._encoded(chosen)

    def _encoded(self, actions: Ints) -> bytes:
        return actions.tobytes()


class Observation(Question):
    """A slot's new tasks that have an RSU in range. Action 0 is local, and k is candidate k."""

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

    def __init__(self, rows: Rows, slot: int) -> None:
        super().__init__(rows, slot, rows["mask"] != 0)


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

    def _encoded(self, actions: Ints) -> bytes:
        if len(surplus := np.flatnonzero(self.within_offers(actions) != actions)):
            rsu = self.rows["rsu"][surplus[0], actions[surplus[0]] - 1]
            raise BreachError(f"more leases at RSU {rsu} than the {self._slices[rsu]} on offer")
        orders = np.zeros(len(actions), ORDER)
        orders["way"] = np.where(actions == 0, NOBODY, (actions.astype(int) - 1) % WAYS)
        orders["lease"] = (actions >= 1) & (actions <= WAYS)
        return orders.tobytes()


class OffloadPolicy(Protocol):
    def act(self, observation: Observation, /) -> ArrayLike: ...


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
