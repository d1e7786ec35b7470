"""The outages and surges that hold in each slot. Road closures are the bridge's to carry out."""

import numpy as np

from vectwin.twin.runtime.arrays import Rows
from vectwin.twin.runtime.errors import InputError
from vectwin.twin.settings.schema import Settings, slots_in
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
        self._changes = {slots_in(at_s) for e in events for at_s in (e.start_s, e.end_s)}
        self.down: list[int] = []
        self.surges: Rows = np.zeros(0, SURGE)

    def move_to(self, slot: int) -> bool:
        """Call it for every slot in turn. Returns whether `down` has changed."""
        if slot not in self._changes:
            return False
        surges = (surge for surge in self._surges if surge.holds_in(slot))
        self.surges = np.array([(s.x, s.y, s.radius_m or np.inf, s.factor) for s in surges], SURGE)
        before, self.down = self.down, sorted({o.rsu for o in self._outages if o.holds_in(slot)})
        return self.down != before
