"""Traffic from a running SUMO: the map's own vehicles, or a fleet that we keep on the road."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from vectwin.bridge.children import Children
from vectwin.bridge.traffic import gui
from vectwin.bridge.traffic.closures import Closures
from vectwin.bridge.traffic.source import SLOT_MS, RowAllocator, Sample, Trip
from vectwin.bridge.traffic.sumo_connection import (
    LibsumoConnection,
    SumoConnection,
    TraciConnection,
)
from vectwin.sumo_scenarios.scenario import Scenario
from vectwin.sumo_scenarios.traffic.demand import DEPARTURE, VEHICLE_TYPES, Fleet, Tour
from vectwin.sumo_scenarios.traffic.vehicle_kinds import is_motor_vehicle, is_tall
from vectwin.twin.formats import VEHICLE_SAMPLE
from vectwin.twin.runtime.arrays import Rows
from vectwin.twin.runtime.errors import InputError
from vectwin.twin.settings.schema import Settings


class SumoTraffic:
    def __init__(self, settings: Settings, scenario: Scenario, children: Children) -> None:
        self.allocator = RowAllocator(settings.seed, settings.traffic.penetration)
        self.names = self.allocator.names
        self.teleports = 0
        self.trips: list[Trip] = []
        self._departed_ms: dict[str, int] = {}
        self.tours: dict[str, Tour] = {}
        """Of the vehicles that we put on the road and that are still there."""
        self.latest: Rows = np.zeros(0, VEHICLE_SAMPLE)
        """The seats as SUMO has them now, which can be ahead of the slot."""
        self._roads, self._children = scenario.map.roads, children
        closures = settings.events.closures
        self.closures = Closures(closures, self._roads) if closures else None
        self._arrived: tuple[str, ...] = ()
        self._elapsed_ms, self._stepping = 0, False

        traffic, sumocfg = settings.traffic, scenario.map.info.scenario
        own = sumocfg if traffic.demand == "scenario" else None
        size = 0 if own else settings.vehicles
        has_fleet = size + traffic.background > 0
        self._fleet = Fleet(self._roads, traffic, size, settings.seed) if has_fleet else None
        self._step_ms = round(1000 * (own.step_s if own else traffic.step_s))
        self._warm_up_ms = round(1000 * traffic.warm_up_s)
        self._end_ms = 1000 * (own.end_s - own.begin_s) if own and own.end_s else np.inf
        if self._warm_up_ms >= self._end_ms:
            raise InputError(
                f"the scenario ends after {self._end_ms / 1000:g} s, "
                f"within traffic.warm_up_s ({traffic.warm_up_s:g})"
            )

        folder = Path(tempfile.mkdtemp(dir=children.folder))
        options = scenario.map.sumo_arguments(folder, demand=bool(own), gui=settings.gui)
        options += ["--seed", str(settings.seed), "--no-step-log", "--no-warnings"]
        if closures:  # a route may lead over a road that reopens before the vehicle gets there
            options += ["--ignore-route-errors"]
        if not own:
            (folder / "types.rou.xml").write_text(f"<routes>{VEHICLE_TYPES}</routes>")
            options += ["--step-length", str(traffic.step_s)]
            options += ["--route-files", str(folder / "types.rou.xml")]
        self._own_types = not own
        options += gui.options(folder) if settings.gui else []
        self.link: SumoConnection = (
            LibsumoConnection(options, folder)
            if settings.sumo == "libsumo"
            else TraciConnection(options, folder, children, settings.gui, settings.timeout_s)
        )
        self._shown = scenario if settings.gui else None

    def samples(self) -> Iterator[Sample]:
        link, allocator, watching = self.link, self.allocator, False
        with link.explained():
            if self._shown:
                gui.draw_rsus(link.api, self._shown)
            while self._begin_step():
                time_ms = self._elapsed_ms - self._warm_up_ms
                departed, self._arrived, teleports = link.end_step()
                self._stepping, self._elapsed_ms = False, self._elapsed_ms + self._step_ms
                for name in departed:
                    self._departed_ms[name] = time_ms
                for name in self._arrived:
                    self._arrive(name, time_ms)
                joined = [
                    name for name in departed if name not in self._arrived and self._seat(name)
                ]
                if self.closures:
                    others = set(departed).difference(self.tours, self._arrived)
                    self.closures.warn_others(link, sorted(others))
                if time_ms + self._step_ms <= 0:
                    self._children.check()
                    continue
                for name in joined if watching else allocator.seated:
                    link.watch(name)
                watching = True
                self.teleports += teleports
                self.latest = allocator.fill(*link.read(tuple(allocator.seated)))
                yield Sample(time_ms, self.latest)

    def prepare(self, slot: int) -> None:
        """Set SUMO to work on `slot` now. Nothing may be steered until its frame has been read."""
        if slot * SLOT_MS > self._elapsed_ms - self._step_ms - self._warm_up_ms:
            with self.link.explained():
                self._begin_step()

    def _begin_step(self) -> bool:
        """Returns False once the scenario has ended."""
        if not self._stepping and self._elapsed_ms < self._end_ms:
            due = self._fleet.due(self._elapsed_ms / 1000, self._arrived) if self._fleet else ()
            if self.closures:
                self.closures.move_to(self._elapsed_ms - self._warm_up_ms, self.link, self.tours)
                due = [self.closures.for_departure(tour) for tour in due]
            for tour in due:
                self._depart(tour)
            self.link.begin_step()
            self._stepping = True
        return self._stepping

    def close(self) -> None:
        self.link.close()

    def _depart(self, tour: Tour) -> None:
        api, name = self.link.api, tour.name
        api.route.add(name, [self._roads.ids[edge] for edge in tour.edges])
        kind = tour.kind if self._own_types else "DEFAULT_VEHTYPE"
        api.vehicle.add(name, name, kind, **DEPARTURE)
        self.tours[name] = tour

    def _arrive(self, name: str, time_ms: int) -> None:
        duration_s = (time_ms - self._departed_ms.pop(name, time_ms)) / 1000
        if time_ms >= 0:
            self.trips.append(Trip(name, name in self.allocator.seated, time_ms / 1000, duration_s))
        self.allocator.leave(name)
        self.tours.pop(name, None)

    def _seat(self, name: str) -> bool:
        """Seat a vehicle that has just departed, if it is connected."""
        tour = self.tours.get(name)
        if not self.allocator.is_connected(name) or (tour and name.startswith("background")):
            return False
        kind = tour.kind if tour else self.link.api.vehicle.getVehicleClass(name)
        if not is_motor_vehicle(kind):
            return False
        self.allocator.join(name, tall=is_tall(kind))
        return True
