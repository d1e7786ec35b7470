"""What each street costs a vehicle in this round, from measured times and from the service map."""

import numpy as np

from vectwin.sumo_scenarios.maps.roads import U_TURN_S, Roads
from vectwin.sumo_scenarios.scenario import Scenario
from vectwin.sumo_scenarios.traffic.alternatives import (
    RESTLESSNESS,
    Conditions,
    Network,
    count_passes,
    improve_prospects,
)
from vectwin.twin.monitoring.service_map import Service
from vectwin.twin.runtime.arrays import Bools, Floats, Ints, Rows

TIME_MEMORY = 0.995
"""The share of the measured passes that is kept from one epoch to the next."""
OFFER_MEMORY = 0.7

BOLDNESS = np.array([1.0, 0.35, 2.5, 1.0])
"""Of each search, the weight of missed tasks as a multiple of what the prices give."""
OFFER_PULL = 0.3
"""The last search is for a waiting job, and takes this share off a street with slices on offer."""
OUTAGE_DREAD = 3.0
"""The searches count the misses that an outage causes this many times more."""

# The rest shape the walks of cruising vehicles. A loss is a share of a vehicle's tasks.
FORESIGHT_S = 45.0
"""A street this far ahead counts for 1/e."""
SWEEPS = 20
WHIM = 0.02
"""A walk is e times less likely to take a turn that adds this loss."""
OFFER_GAIN, HANDOVER_LOSS, U_TURN_LOSS = 0.05, 0.02, 0.33


class StreetTimes:
    """How long each street takes: the time that vehicles spend on it, over their number."""

    def __init__(self, roads: Roads, epoch_s: float) -> None:
        self._roads, self._epoch_s = roads, epoch_s
        self._passes, self._sightings = np.zeros((2, len(roads.ids)))
        # The planned time counts for this many passes. Signals differ most from each other.
        self._trust = np.where(roads.signalled, 4.0, 12.0)

    def update(self, places: Rows, edges: Ints) -> Floats:
        roads, trust = self._roads, self._trust
        self._passes *= TIME_MEMORY
        self._sightings *= TIME_MEMORY
        count_passes(places, edges, self._passes, self._sightings)
        time_s = (self._epoch_s * self._sightings + trust * roads.travel_s) / (self._passes + trust)
        return np.asarray(np.maximum(time_s, roads.length_m / roads.limit_mps))


class StreetCosts:
    def __init__(self, scenario: Scenario, net: Network) -> None:
        self._settings, self._net, self._core = scenario.settings, net, scenario.map.roads.core
        self._origin = np.repeat(np.arange(len(self._core)), np.diff(net.search.start))
        self._on_offer: Floats = np.zeros(len(scenario.sites) + 1)  # the last is NOBODY's
        self._prospects: Floats = np.full((2, len(self._core)), 0.3)  # of the two kinds of walk

    def update(
        self, time_s: Floats, service: Service, offers: Rows, closed: Bools | None
    ) -> Conditions:
        net, terms, rate_per_s = self._net, self._settings.jobs, service.tasks_per_s
        rsu, cells = service.streets["rsu"].copy(), service.cells
        miss_rate = service.streets["miss_rate"].astype(float)
        harm_per_s = np.append(cells["crowding_per_s"] * cells["vehicles"], 0.0)[rsu]
        # With the tasks of others that a vehicle there would cost.
        losses = miss_rate + service.served * harm_per_s / max(rate_per_s, 1e-9)
        self._on_offer *= OFFER_MEMORY
        self._on_offer[:-1] += (1 - OFFER_MEMORY) * np.minimum(offers["slices"], 2) / 2
        on_offer = service.served * self._on_offer[rsu]
        open_s = time_s if closed is None else np.where(closed, np.inf, time_s)

        weight = terms.miss_cost * rate_per_s / max(terms.detour_cost_per_s, 0.01)
        factors = 1 + weight * BOLDNESS[:, None] * (losses + OUTAGE_DREAD * service.outage_rate)
        factors[-1] *= 1 - OFFER_PULL * on_offer
        costs = (open_s * factors).take(net.search.onto, axis=1) + net.u_turn_s
        walks: tuple[Floats, ...] = (np.zeros(0),) * 4
        if self._settings.traffic.cruising:
            # One walk seeks service. The other keeps off the RSUs that have no CPU to spare.
            seeking = np.maximum(losses - OFFER_GAIN * on_offer, 0.0)
            sparing = (service.served - on_offer) / 2 + miss_rate / 4
            walks = self._walks(open_s, rsu, seeking, sparing)
        misses = rate_per_s * time_s * miss_rate, rate_per_s * time_s * service.outage_rate
        return Conditions(time_s, *misses, service.served * time_s, rsu, costs, *walks)

    def _walks(self, open_s: Floats, rsu: Ints, *losses: Floats) -> tuple[Floats, ...]:
        """The last four fields of `Conditions`."""
        search, u_turns = self._net.search, self._net.u_turn_s / U_TURN_S
        onto, kept = search.onto, np.exp(-open_s / FORESIGHT_S)
        barred = np.where(self._core & (open_s < np.inf), 0.0, np.inf)[onto]
        bars = barred + U_TURN_LOSS * u_turns
        for prospects, shares in zip(self._prospects, losses, strict=True):
            improve_prospects(prospects, search, shares, kept, bars, SWEEPS)
        costs = (open_s * (RESTLESSNESS + losses[0]))[onto] + self._net.u_turn_s / 2 + barred
        bars += HANDOVER_LOSS * (rsu[onto] != rsu[self._origin])
        odds = (np.exp(-(prospects[onto] + bars) / WHIM) for prospects in self._prospects)
        return costs, self._prospects[0], *odds
