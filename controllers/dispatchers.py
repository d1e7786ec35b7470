"""Dispatch policies that need no network."""

import numpy as np

from vectwin.controllers.market import REACH_S, Deals, possible_deals, strike
from vectwin.twin.arrays import Rows
from vectwin.twin.layouts import NOBODY
from vectwin.twin.rounds import ORDER, Round
from vectwin.twin.settings import Jobs


def orders_for(state: Round, struck: Deals) -> Rows:
    """An ORDER for each bid, which leaves those without a deal alone."""
    orders = np.zeros(len(state.bids), ORDER)
    orders["way"] = NOBODY
    orders["way"][struck.bid], orders["lease"][struck.bid] = struck.way, 1
    return orders


def nearest_deals(state: Round, terms: Jobs) -> Deals:
    deals = possible_deals(state, terms)
    return strike(deals, REACH_S - deals.approach_s, state.offers)


class Distance:
    """Makes as many matches as it can, with the shortest approaches."""

    def __init__(self, terms: Jobs) -> None:
        self._terms = terms

    def decide(self, state: Round) -> Rows:
        return orders_for(state, nearest_deals(state, self._terms))
