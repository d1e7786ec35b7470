"""HiGHS and the annealing against brute force."""

from itertools import product

import numpy as np
import pytest

from vectwin.tools.plan.annealing import Chain, anneal, menu_of
from vectwin.tools.plan.candidates import UNUSED, Catalogue, list_candidates
from vectwin.tools.plan.covering import GRADES_DB, SAMPLED_POINTS, cheapest_cover
from vectwin.tools.plan.links import links_of
from vectwin.tools.plan.model import FIRST_GUESS, Model, Seen, fitted, miss_rate, miss_rates

POINTS = np.column_stack([np.linspace(0, 1200, SAMPLED_POINTS // 4), np.zeros(SAMPLED_POINTS // 4)])
SHARES = np.full(len(POINTS), 1 / len(POINTS))


@pytest.fixture(scope="module")
def district(road, tmp_path_factory):
    path = tmp_path_factory.mktemp("district") / "sites.csv"
    costs = np.random.default_rng(1).integers(5000, 15_000, 7)
    path.write_text("x,y,cost\n" + "".join(f"{200 * n},20,{c}\n" for n, c in enumerate(costs)))
    candidates = list_candidates(road, path, Catalogue([20, 80]), None)
    return candidates, links_of(road, candidates.sites, POINTS, None)


@pytest.mark.parametrize("survive", [0, 1])
@pytest.mark.parametrize("allowed", [0.3, 0.15, 0.07])
def test_the_annealing_finds_the_cheapest_of_all_plans(district, allowed, survive):
    (candidates, links), demand = district, SHARES / 3

    def worst_miss_rate(plan):
        used, ghz = candidates.equipped(plan)
        cases = [ghz, *(ghz * (used != down) for down in used if survive)]
        return max(SHARES @ miss_rates(links, demand, FIRST_GUESS, used, up)[0] for up in cases)

    plans = sorted(map(np.array, product([UNUSED, 0, 1], repeat=7)), key=candidates.cost_of)
    cheapest = next(plan for plan in plans if worst_miss_rate(plan) <= allowed)
    model, chain = Model(demand[None], FIRST_GUESS[None]), Chain(plans[0], np.array([allowed]))
    (found,) = anneal(links, model, menu_of(candidates), survive, [chain], 1, 1)
    assert worst_miss_rate(found) <= allowed
    assert candidates.cost_of(found) == candidates.cost_of(cheapest)


@pytest.mark.parametrize("share", [0.5, 0.8, 0.99])
def test_a_cover_is_near_the_cheapest(district, share):
    candidates, links = district
    snr_db, cost = np.full((7, len(POINTS)), -np.inf), candidates.cost[:, 0]
    for site in range(7):
        own = slice(links.first[site], links.in_range_end[site])
        snr_db[site, links.point[own]] = 40 * np.log10(links.strength[own])

    def grades(chosen):
        return sum((snr_db[chosen] >= db).any(axis=0).sum() for db in GRADES_DB)

    needed = share * grades(np.ones(7, bool))
    covers = map(np.array, product([False, True], repeat=7))
    least = min(cost @ each for each in covers if grades(each) >= needed)
    found = cheapest_cover(links, SHARES, cost, candidates.built, share)
    assert grades(found) >= needed
    assert cost @ found <= 1.05 * least


def test_a_fit_predicts_plans_that_it_never_saw(district):
    (candidates, links), random = district, np.random.default_rng(2)
    truth = FIRST_GUESS * np.exp(random.normal(0, 0.4, len(FIRST_GUESS)))
    plans = [candidates.equipped(random.integers(UNUSED, 2, 7)) for _ in range(16)]
    tasks = np.full(len(POINTS), 500)
    seen = [
        Seen(*plan, tasks, random.binomial(tasks, miss_rates(links, SHARES, truth, *plan)[0]))
        for plan in plans[:8]
    ]

    def error(factors):
        rates = [
            [miss_rate(links, SHARES, f, *plan, 0) for f in (factors, truth)] for plan in plans[8:]
        ]
        return np.abs(np.diff(rates)).max()

    assert error(fitted(links, SHARES, seen, FIRST_GUESS)) < 0.01 < error(FIRST_GUESS)
