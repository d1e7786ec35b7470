"""The outages and surges that hold in each slot. Road closures are the bridge's to carry out."""

import numpy as np

from vectwin.twin.runtime.arrays import Rows
from vectwin.twin.runtime.errors import InputError
from vectwin.twin.settings.schema import Settings
from vectwin.twin.state import SURGE


class Disturbances:
    def __init__(self, settings: Settings) -> None:
        self._outages, self._surges = settings.events.outages, settings.events.surges
        for number, outage in enumerate(self._outages):
            if outage.rsu >= settings.rsus:
                raise InputError(
                    f"events.outages[{number}] names RSU {outage.rsu}, "
                    f"but there are {settings.rsus} RSUs, numbered from 0"
                )
        events = self._outages + self._surges
        self._slots = {event: settings.slots_of(event) for event in events}
        self._changes = {at for slots in self._slots.values() for at in (slots.start, slots.stop)}
        self.down: list[int] = []
        self.surges: Rows = np.zeros(0, SURGE)

    def move_to(self, slot: int) -> bool:
        """Call it for every slot in turn. Returns whether `down` has changed."""
        if slot not in self._changes:
            return False
        surges = (surge for surge in self._surges if slot in self._slots[surge])
        self.surges = np.array([(s.x, s.y, s.radius_m or np.inf, s.factor) for s in surges], SURGE)
        down = {outage.rsu for outage in self._outages if slot in self._slots[outage]}
        before, self.down = self.down, sorted(down)
        return self.down != before
