"""What an idle vehicle, one with a job and no lease, knows when it chooses its road.

Its five moves are to keep its route, or to take one of four detours past other RSUs. Nothing here
depends on the map, so one actor serves every city.
"""

from typing import NamedTuple

import numpy as np

from vectwin.controllers.market import Deals, revenue
from vectwin.twin.arrays import Bools, Floats, Ints
from vectwin.twin.layouts import NOBODY
from vectwin.twin.rounds import Round
from vectwin.twin.settings import Jobs

MOVES = 5
NEAR_S = 60.0
"""An RSU counts for 1/e at this many seconds away."""

OWN = ("slack", "budget", "revenue", "more jobs")
PER_MOVE = ("allowed", "usual offers", "open offers", "rivals", "nearness", "detour cost")
FEATURES = len(OWN) + MOVES * len(PER_MOVE)
LAYOUT = f"{', '.join(OWN)}; {MOVES} x ({', '.join(PER_MOVE)})"


class Idle(NamedTuple):
    bid: Ints  # [N]
    features: Floats  # [N, FEATURES]
    allowed: Bools  # [N, MOVES]
    way: Ints  # [N, MOVES] NOBODY for keeping the route
    cost: Floats  # [N, MOVES] of the detour, in mean jobs


def mean_revenue(terms: Jobs) -> float:
    """The unit of the actor's money."""
    return terms.price_per_gcycle * (terms.min_gcycles + terms.max_gcycles) / 2 or 1.0


def idle_vehicles(state: Round, struck: Deals, usual_offers: Floats, terms: Jobs) -> Idle:
    which = np.delete(np.arange(len(state.bids)), struck.bid)
    bids, rsus = state.bids[which], len(state.offers)
    rsu, in_time = bids["rsu"], bids["approach_s"] <= bids["slack_s"][:, None]
    useful = (rsu != NOBODY) & (bids["upload_s"] <= bids["dwell_s"]) & in_time
    detour = useful & (bids["reroute"] != 0)
    nearness = useful * np.exp(-bids["approach_s"] / NEAR_S)
    on_route = nearness * ~detour

    # [N, move, way]: move 0 has all the ways on the route, and move k has the k-th detour.
    member = np.arange(MOVES)[:, None] == np.where(detour, detour.cumsum(axis=1), 0)[:, None]
    member &= useful[:, None]
    open_offers = np.append(state.offers - np.bincount(struck.rsu, None, rsus), 0)
    rivals = np.bincount(rsu[useful], on_route[useful], rsus + 1)[rsu] - on_route
    at_rsu = np.stack([np.append(usual_offers, 0)[rsu], open_offers[rsu], rivals, useful], axis=2)
    sums = (member * nearness[:, None]) @ at_rsu
    cost = (member @ bids["detour_s"][..., None])[..., 0] * terms.detour_cost_per_s
    cost /= mean_revenue(terms)
    allowed = member.any(axis=2) | (np.arange(MOVES) == 0)

    own = (
        bids["slack_s"] / terms.patience_s,
        np.minimum(bids["budget_s"] / 100, 2),
        revenue(state, terms)[which] / mean_revenue(terms),
        np.log1p(bids["more_jobs"]),
    )
    moves = np.concatenate([allowed[..., None], np.log1p(sums), cost[..., None]], axis=2)
    features = np.column_stack([*own, moves.reshape(len(bids), MOVES * len(PER_MOVE))])
    way = np.where(np.arange(MOVES) == 0, NOBODY, member.argmax(axis=2))
    return Idle(which, features.astype(np.float32), allowed, way, cost)
