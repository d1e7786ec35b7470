"""Scores of dispatch policies in the dispatch paper's own world.

The commands read its constants, so each function imports what is heavy, and `--help` stays instant.
"""

from typing import Any

from vectwin.twin.runtime.errors import InputError

NAME = "paper-grid"
FLEETS = (25, 50, 75)
MAX_VEHICLES = 500


def all_policies() -> list[str]:
    """Those that do something on the grid, with the default one last."""
    from vectwin.controllers.catalog import HEURISTICS, LEARNERS

    policies = *HEURISTICS["dispatch"], *reversed(LEARNERS["dispatch"])
    return [policy for policy in policies if policy not in ("none", "service")]


def check(policy: str, vehicles: int) -> None:
    if policy == "none":
        raise InputError("nothing happens on the paper's grid without dispatch")
    if policy == "service":
        raise InputError("'service' routes by streets and tasks, and the paper's grid has neither")
    if vehicles > MAX_VEHICLES:
        raise InputError(f"the paper's grid takes at most {MAX_VEHICLES} vehicles")


def scores(policy: str, vehicles: int, seeds: range, matcher: str = "exact") -> dict[str, Any]:
    """Each metric's value under each seed."""
    from vectwin.controllers.catalog import find_policy
    from vectwin.controllers.dispatch.factory import make_repositioner
    from vectwin.controllers.dispatch.paper_grid import LAYOUT, grid_tables, play
    from vectwin.controllers.dispatch.policies import Dispatcher
    from vectwin.twin.paper_grid.world import Score

    algorithm, weights = find_policy("dispatch", policy, shipped_for=f"{NAME}.")
    check(algorithm, vehicles)
    tables, played = grid_tables(vehicles), []
    for seed in seeds:
        repositioner = make_repositioner(algorithm, weights, LAYOUT, seed)
        played.append(play(Dispatcher(algorithm, tables, matcher, repositioner), vehicles, seed))
    by_metric = dict(zip(Score._fields, map(list, zip(*played, strict=True)), strict=True))
    return {"policy": policy, "vehicles": vehicles} | by_metric


def bounds(vehicles: int, seeds: range) -> dict[str, Any]:
    """The most that a clairvoyant dispatcher could earn under each seed, laid out like `scores`."""
    from vectwin.twin.paper_grid.upper_bound import clairvoyant_bound
    from vectwin.twin.paper_grid.world import GridWorld

    most = [clairvoyant_bound(GridWorld(vehicles, seed)) for seed in seeds]
    return {"policy": "bound", "vehicles": vehicles, "overall_profit": most}
