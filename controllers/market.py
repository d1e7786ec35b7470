"""Which leases a round's bids can take, and what each would earn."""

from typing import NamedTuple

import numpy as np

from vectwin.controllers.matching import exact
from vectwin.twin.arrays import Floats, Ints
from vectwin.twin.layouts import NOBODY
from vectwin.twin.rounds import Round
from vectwin.twin.settings import EPOCH_S, Jobs

REACH_S = 2 * EPOCH_S


class Deals(NamedTuple):
    """The pairs of a bid and a way that are in range of an offer and not at a loss."""

    bid: Ints
    way: Ints
    rsu: Ints
    approach_s: Floats
    profit: Floats
    epochs: Ints  # from now until the job is done

    def take(self, which: Ints) -> "Deals":
        return Deals._make(column[which] for column in self)


def revenue(state: Round, terms: Jobs) -> Floats:
    return np.asarray(terms.price_per_gcycle * state.bids["cycles"] / 1e9)


def possible_deals(state: Round, terms: Jobs) -> Deals:
    bids = state.bids
    profit = revenue(state, terms)[:, None] - terms.detour_cost_per_s * bids["detour_s"]
    offered = np.append(state.offers, 0)[bids["rsu"]] > 0
    in_range = (bids["approach_s"] <= REACH_S) & (bids["upload_s"] <= bids["dwell_s"])
    bid, way = at = np.nonzero((bids["rsu"] != NOBODY) & offered & in_range & (profit >= 0))
    approach_s = bids["approach_s"][at]
    busy_s = approach_s + bids["upload_s"][at] + bids["cycles"][bid] / (terms.slice_ghz * 1e9)
    epochs = np.ceil(busy_s / EPOCH_S).astype(int)
    return Deals(bid, way, bids["rsu"][at], approach_s, profit[at], epochs)


def strike(deals: Deals, weights: Floats, offers: Ints) -> Deals:
    """The best set of deals in which a bid takes one slice at most, and a slice one bid."""
    slices = offers[deals.rsu]
    deal = np.repeat(np.arange(len(slices)), slices)
    nth = np.arange(len(deal)) - (np.cumsum(slices) - slices)[deal]
    column = (np.cumsum(offers) - offers)[deals.rsu[deal]] + nth
    return deals.take(deal[exact(deals.bid[deal], column, weights[deal])])
