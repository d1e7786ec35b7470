"""What MARDDPG sees of a vehicle's routes, and its reward. No feature depends on the map."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from vectwin.controllers.dispatch.city import REACH_S
from vectwin.controllers.dispatch.problem import TrainingSchedule
from vectwin.controllers.dispatch.routing import NEAR_S, TERMS, WAITING_JOB, RoutingProblem
from vectwin.twin.formats import NOBODY, ROUTES
from vectwin.twin.runtime.arrays import Floats, Ints

SCHEDULE = TrainingSchedule(episodes=1, updates=12, critic_rounds=20)

OWN = ("cruising", "exposure", "budget", "revenue", "slack", "surprise")
PER_ROUTE = (
    *("gain", *TERMS, "other", "span", "detour", "miss rate", "outage rate"),
    *("served", "spare", "offers", "rivals"),
)
FEATURES = len(OWN) + ROUTES * len(PER_ROUTE)
LAYOUT = f"{', '.join(OWN)}; {ROUTES} routes x ({', '.join(PER_ROUTE)})"
LARGEST = 10.0


class Choice(NamedTuple):
    """That of each of a problem's choosers."""

    seen: Floats  # [chooser, FEATURES]
    booked: Floats  # [chooser, ROUTES] the reward that comes with a route at once
    unit: float  # of worth and reward, in cents


def describe(problem: RoutingProblem) -> Choice:
    market, choosers = problem.market, problem.choosers
    rows, jobs = problem.rows[choosers], problem.jobs[choosers]
    unit = (market.worth + 100 * market.miss_cost + 100 * market.time_cost) / 10 or 1.0
    terms, is_other = problem.terms() / unit, rows["mask"] * (np.arange(ROUTES) > 0)
    gain = terms.sum(axis=2) - is_other * problem.inertia[:, None] / unit
    time_s, surprise = np.maximum(rows["time_s"], 1), rows["missed"] - rows["expected"]
    own = [rows["cruising"], rows["exposure"] - 1, np.minimum(rows["budget_s"] / 100, 2)]
    own += [jobs[:, 0] / (market.worth or 1.0), jobs[:, 1] / 100, surprise / 5]

    # Each RSU's figure, weighted by the time that it serves the route or by how soon it does.
    stay = rows["served_s"] / time_s[..., None]
    soon = np.exp(-rows["meets_s"] / NEAR_S) * (rows["served_s"] > 0)
    spare, need, rivals = (
        np.append(figure, 0.0)[rows["rsu"]] for figure in (market.spare, market.need, market.rivals)
    )
    route = [is_other, time_s / 200, rows["detour_s"] / 50]
    route += [rows["misses"] / time_s, rows["outage_misses"] / time_s]
    route += [stay.sum(axis=2), (stay * spare).sum(axis=2) / 4]
    route += [np.log1p((soon * figure).sum(axis=2)) for figure in (need, rivals)]
    routes = np.dstack([gain, terms, *route]).reshape(len(rows), ROUTES * len(PER_ROUTE))
    seen = np.clip(np.column_stack([*own, routes]), -LARGEST, LARGEST).astype(np.float32)
    # Jobs are paid when they are leased, and not as the rule expects them.
    return Choice(seen, gain - terms[..., WAITING_JOB:].sum(axis=2), unit)


def earnings(problem: RoutingProblem) -> Iterator[tuple[Ints, Floats]]:
    """Vehicles, and the cents that the last epoch brought them beyond what was booked."""
    rows, bids, orders = problem.rows, problem.state.bids, problem.orders
    yield rows["vehicle"], problem.market.miss_cost * (rows["expected"] - rows["missed"])
    # A lease earns nothing if a job that went on waiting could have had the same slice.
    leased = orders["lease"] != 0
    wanted = np.where(bids["approach_s"] <= REACH_S, bids["rsu"], NOBODY)[~leased]
    lessors = bids["rsu"][leased, orders["way"][leased]]
    yield bids["vehicle"][leased], problem.revenues[leased] * ~np.isin(lessors, wanted)
