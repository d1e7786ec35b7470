"""An offloading controller's answer, checked before the twin's kernels trust it."""

import numpy as np

from vectwin.bridge.protocol import Actions
from vectwin.twin.formats import ALLOCATION, Requests
from vectwin.twin.monitoring.observation import first_masked, first_masked_option
from vectwin.twin.runtime.arrays import Ints, Rows
from vectwin.twin.runtime.errors import RunError
from vectwin.twin.settings.schema import Settings
from vectwin.twin.workload.allocations import allocation_fault

_NONE = np.zeros(0, ALLOCATION)


def checked_actions(
    answer: Actions, slot: int, requests: Requests, settings: Settings, controller: str
) -> tuple[Ints, Rows]:
    """The actions and the allocations, unless the `controller` broke a rule."""
    actions, (rows, _, options) = np.frombuffer(answer.actions, np.uint8), requests
    find_masked, masks = (first_masked_option, options) if len(options) else (first_masked, rows)
    if answer.slot != slot:
        fault = f"answered for slot {answer.slot}"
    elif len(actions) != len(rows):
        fault = f"gave {len(actions)} actions for {len(rows)} tasks"
    elif (row := find_masked(masks, actions)) < len(actions):
        fault = f"chose the masked action {actions[row]} for task {rows[row]['task']}"
    elif not answer.allocations:
        return actions, _NONE
    elif len(answer.allocations) != len(rows) * ALLOCATION.itemsize:
        fault = f"gave {len(answer.allocations)} bytes of allocations for {len(rows)} tasks"
    else:
        allocations = np.frombuffer(answer.allocations, ALLOCATION)
        if not (wrong := allocation_fault(allocations, requests, settings)):
            return actions, allocations
        fault = f"gave {wrong}"
    raise RunError(f"{controller} {fault}")
