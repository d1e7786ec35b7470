"""Traffic from a running SUMO: the map's own vehicles, or a fleet that we keep on the road."""

import math
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from itertools import takewhile
from pathlib import Path
from typing import Self

import numpy as np

from vectwin.bridge.children import Children
from vectwin.bridge.sumo.connection import SumoConnection
from vectwin.bridge.sumo.driver import Departure, Plan, Step
from vectwin.bridge.sumo.in_process import LibsumoConnection
from vectwin.bridge.sumo.process import ProcessConnection
from vectwin.bridge.traffic import gui
from vectwin.bridge.traffic.closures import Closures
from vectwin.bridge.traffic.source import Route, RowAllocator, Sample, Trip, start_ms
from vectwin.sumo_scenarios.scenario import Scenario
from vectwin.sumo_scenarios.traffic.demand import DEPARTURE, VEHICLE_TYPES, Fleet, Tour
from vectwin.sumo_scenarios.traffic.departures import departure_span_s
from vectwin.sumo_scenarios.traffic.vehicle_kinds import is_motor_vehicle, is_tall
from vectwin.twin.formats import VEHICLE_SAMPLE
from vectwin.twin.runtime.arrays import Bools, Ints, Rows
from vectwin.twin.runtime.errors import InputError
from vectwin.twin.settings.schema import Settings

PLAN_STEPS = 100
"""The most that SUMO is asked for at once."""


class SumoTraffic:
    """A `TrafficSource`, and its own `SteerableTraffic`."""

    def __init__(self, scenario: Scenario, children: Children) -> None:
        settings, traffic = scenario.settings, scenario.settings.traffic
        self._allocator = RowAllocator(settings.seed, traffic.penetration)
        self.names = self._allocator.names
        self.teleports = 0
        self.trips: list[Trip] = []
        self._scenario, self._roads, self._children = scenario, scenario.map.roads, children
        self._departed_ms: dict[str, int] = {}
        self._tours: dict[str, Tour] = {}
        """Of the vehicles that we put on the road and that are still there."""
        self._tall: dict[str, bool] = {}
        """Of each connected vehicle, parked or not."""
        self._latest: Rows = np.zeros(0, VEHICLE_SAMPLE)
        """The rows of the last step that was read, which can be ahead of the slot."""
        self._closures = Closures(settings, self._roads) if settings.events.closures else None
        self._arrived: tuple[str, ...] = ()
        self._unconnected: list[str] = []
        self._stepping = False

        self._own = own = scenario.map.info.scenario if traffic.demand == "scenario" else None
        self._step_ms = round(1000 * (own.step_s if own else traffic.step_s))
        self._warm_up_ms = round(1000 * traffic.warm_up_s)
        # These times count from the first slot.
        self._next_ms = -self._warm_up_ms
        self._horizon_ms: float = 0
        self._set_clock(own.begin_s if own else 0.0)

        self.connection = _connect(scenario, children)
        with ExitStack() as on_failure:  # SUMO loads meanwhile
            on_failure.callback(self.close)
            size = 0 if own else settings.vehicles
            has_fleet = size + traffic.background > 0
            self._fleet = Fleet(self._roads, traffic, size, settings.seed) if has_fleet else None
            on_failure.pop_all()

    def _set_clock(self, begin_s: float) -> None:
        self._begin_s, self._end_ms = begin_s, math.inf
        if self._own and self._own.end_s:
            lasts_s = self._own.end_s - begin_s
            self._end_ms = round(1000 * lasts_s) - self._warm_up_ms
            if self._end_ms <= 0:
                raise InputError(
                    f"the scenario ends after {lasts_s:g} s, "
                    f"within traffic.warm_up_s ({self._warm_up_ms / 1000:g})"
                )

    def samples(self) -> Iterator[Sample]:
        with self.connection.explained():
            if self._scenario.settings.gui:
                gui.draw_rsus(self.connection.api, self._scenario)
            while self._next_ms < self._end_ms and self._begin(at_least=1):
                time_ms, step = self._next_ms, self.connection.next_step()
                if time_ms == -self._warm_up_ms:  # a saved state brings its own begin
                    self._set_clock(step.time_s)
                self._next_ms, self._stepping = time_ms + self._step_ms, not step.last
                self._follow(step, time_ms)
                if self._next_ms <= 0:
                    self._children.check()
                    continue
                self._begin(at_least=0)
                self.teleports += step.teleports
                if step.vehicles is not None:
                    self._allocator.expect(step.vehicles)
                self._latest = self._allocator.fill(np.frombuffer(step.rows).reshape(-1, 3))
                yield Sample(time_ms, self._latest)

    def explain_absence(self, counted_s: float) -> str:
        settings, first_s = self._scenario.settings, self._begin_s + self._warm_up_ms / 1000
        if not self._own:
            return f"the fleet has {settings.vehicles} vehicles"
        span_s = departure_span_s(self._scenario.map)
        departures = "its vehicles depart from {:g} s to {:g} s".format(*span_s) if span_s else ""
        return (
            f"the run counted the scenario's {first_s:g} s to {first_s + counted_s:g} s, and "
            f"{departures or 'no vehicle has a departure time'}; "
            "change the configuration's begin, or traffic.warm_up_s"
        )

    def close(self) -> None:
        self.connection.close()

    def _begin(self, at_least: int) -> bool:
        """Set SUMO to work, unless it is. Returns False if it has no step to make."""
        if not self._stepping and (steps := self._free_steps(at_least)):
            elapsed_s = (self._next_ms + self._warm_up_ms) / 1000
            due = self._fleet.due(elapsed_s, self._arrived) if self._fleet else []
            if self._closures:
                self._closures.move_to(self._next_ms, self.connection, self._tours)
                due = [self._closures.for_departure(tour) for tour in due]
            departures, read = list(map(self._departure, due)), self._next_ms + self._step_ms > 0
            self.connection.begin(
                Plan(departures, self._unconnected, steps, bool(self._fleet), read)
            )
            self._stepping, self._unconnected = True, []
        return self._stepping

    def _free_steps(self, at_least: int) -> int:
        """How many steps SUMO can make before the bridge may have something to tell it."""
        next_ms, step_ms = self._next_ms, self._step_ms
        # The steps that nobody reads have plans of their own.
        until_ms = 1 - step_ms if next_ms + step_ms <= 0 else self._horizon_ms + step_ms
        until_ms = min(max(until_ms, next_ms + at_least * step_ms), self._end_ms)
        until_ms = min(until_ms, next_ms + (1 if self._closures else PLAN_STEPS) * step_ms)
        warm_up_ms = self._warm_up_ms
        times_ms = range(next_ms + warm_up_ms, math.ceil(until_ms) + warm_up_ms, step_ms)
        return self._fleet.steady_steps(times_ms) if self._fleet else len(times_ms)

    def _departure(self, tour: Tour) -> Departure:
        self._tours[tour.name] = tour
        kind = "DEFAULT_VEHTYPE" if self._own else tour.kind
        return Departure(tour.name, kind, self._edge_ids(tour.edges), DEPARTURE)

    def _edge_ids(self, edges: Ints) -> list[str]:
        return [self._roads.ids[edge] for edge in edges]

    def _follow(self, step: Step, time_ms: int) -> None:
        """Keep a row for each connected vehicle that is in the traffic."""
        self._arrived = step.arrived
        for name, newcomer in step.departed.items():
            self._departed_ms[name] = time_ms - round(1000 * newcomer.driven_s)
        for name in step.arrived:
            self._arrive(name, time_ms)
        for name, newcomer in step.departed.items():
            if name not in step.arrived:
                self._enter(name, newcomer.vehicle_class)
        for name in step.parked:
            self._allocator.leave(name)
        for name in step.unparked:
            if name in self._tall:
                self._allocator.join(name, self._tall[name])
        if self._closures:
            others = set(step.departed).difference(self._tours, step.arrived)
            self._closures.warn_others(self.connection, sorted(others))

    def _enter(self, name: str, vehicle_class: str) -> None:
        tour = self._tours.get(name)
        kind = tour.kind if tour else vehicle_class
        background = tour and name.startswith("background")
        if not background and is_motor_vehicle(kind) and self._allocator.is_connected(name):
            self._tall[name] = is_tall(kind)
            self._allocator.join(name, self._tall[name])
        else:
            self._unconnected.append(name)

    def _arrive(self, name: str, time_ms: int) -> None:
        duration_s = (time_ms - self._departed_ms.pop(name, time_ms)) / 1000
        tour = self._tours.pop(name, None)
        if time_ms >= 0 and not (tour and tour.cruising):
            self.trips.append(Trip(name, name in self._tall, time_ms / 1000, duration_s))
        self._allocator.leave(name)
        self._tall.pop(name, None)

    @property
    def steering(self) -> Self:
        return self

    def run_ahead(self, slot: float) -> None:
        self._horizon_ms = start_ms(slot, self._scenario.settings.slot_s)
        with self.connection.explained():
            self._begin(at_least=0)

    def is_under_way(self, name: str) -> bool:
        return name in self._tall

    def closed_edges(self) -> Bools | None:
        return self._closures.closed if self._closures else None

    def routes(self, names: Sequence[str]) -> dict[str, Route]:
        seats, latest = self._allocator.seated, self._latest
        present = [name for name in names if name in seats and latest["key"][seats[name]]]
        with self.connection.explained():
            indices = self.connection.ask_each("getRouteIndex", present)
            theirs = self._scenario_routes([name for name in present if name not in self._tours])
        places = latest[["x", "y"]][[seats[name] for name in present]].tolist()
        routes = {}
        for name, at, place in zip(present, indices, places, strict=True):
            tour = self._tours.get(name)
            plan = (tour.edges, tour.destinations, tour.kind != "bus") if tour else theirs[name]
            routes[name] = Route(*plan, at, place, bool(tour and tour.cruising))
        return routes

    def _scenario_routes(self, names: list[str]) -> dict[str, tuple[Ints, Ints, bool]]:
        """SUMO may reroute these vehicles by itself, so it is asked each time."""
        getters = ("getRoute", "getVehicleClass", "getLine", "getVia", "getStops")
        answers = (self.connection.ask_each(getter, names) for getter in getters)
        index, routes = self._roads.index, dict[str, tuple[Ints, Ints, bool]]()
        for name, route, vehicle_class, *duties in zip(names, *answers, strict=True):
            known = [index[edge] for edge in takewhile(index.__contains__, route)]
            free = len(known) == len(route) and vehicle_class == "passenger" and not any(duties)
            routes[name] = np.array(known, np.int32), np.zeros(1, int), free
        return routes

    def set_route(self, name: str, old: Ints, new: Ints, destinations: Ints) -> bool:
        tour, connection = self._tours.get(name), self.connection
        if name not in self._allocator.seated or (tour and tour.edges is not old):
            return False  # it has gone, or a closure has diverted it
        vehicle = connection.api.vehicle
        with connection.explained():
            at = vehicle.getRouteIndex(name)
            if not np.array_equal(old[: at + 1], new[: at + 1]):
                return False  # it has just passed the fork
            try:
                vehicle.setRoute(name, self._edge_ids(new[at:]))
            except connection.Refusal:
                return False
            if self._own and vehicle.getParameter(name, "has.rerouting.device") == "true":
                vehicle.setParameter(name, "device.rerouting.period", "0")
        if tour:
            self._tours[name] = tour._replace(edges=new, destinations=destinations)
        return True


def _connect(scenario: Scenario, children: Children) -> SumoConnection:
    """While libsumo is taken, SUMO gets a private process, with the same result."""
    settings, folder = scenario.settings, Path(tempfile.mkdtemp(dir=children.folder))
    own = settings.traffic.demand == "scenario"
    options = scenario.map.sumo_arguments(folder, demand=own, gui=settings.gui)
    options += _options(settings, folder)
    log = folder / "sumo.log"
    if settings.gui or settings.sumo == "traci":
        from vectwin.bridge.sumo.traci_socket import TraciConnection  # traci is slow to load

        return TraciConnection(options, log, children, settings.timeout_s, settings.gui)
    if settings.sumo == "libsumo" and (connection := LibsumoConnection.if_free(options, log)):
        return connection
    return ProcessConnection(options, log, children, settings.timeout_s)


def _options(settings: Settings, folder: Path) -> list[str]:
    options = ["--seed", str(settings.seed), "--no-step-log", "--no-warnings"]
    if settings.events.closures:  # a route may lead over a road that reopens before it gets there
        options += ["--ignore-route-errors"]
    if settings.traffic.demand != "scenario":
        (folder / "types.rou.xml").write_text(f"<routes>{VEHICLE_TYPES}</routes>")
        options += ["--step-length", str(round(1000 * settings.traffic.step_s) / 1000)]
        options += ["--route-files", str(folder / "types.rou.xml")]
    return options + (gui.options(folder) if settings.gui else [])
