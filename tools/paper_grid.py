"""The command `vectwin paper-grid`: dispatch policies in the dispatch paper's own world."""

from typing import Annotated, Any

from typer import Option

from vectwin.tools.cli import flags
from vectwin.twin.runtime.errors import InputError

NAME = "paper-grid"
FLEETS = (25, 50, 75)
MAX_VEHICLES = 500
POLICIES = ("distance", "greedy", "advantage", "random", "cover", "marddpg-paper", "marddpg")


def paper_grid(
    fleets: Annotated[
        list[int] | None,
        Option("--vehicles", metavar="N", min=0, max=MAX_VEHICLES, help="(25, 50 and 75)"),
    ] = None,
    policies: Annotated[
        list[str] | None,
        Option("--dispatch", metavar="POLICY", help="Repeat it for several (all)."),
    ] = None,
    matcher: Annotated[str, Option(metavar="NAME", help="exact, loser-km or km-drop.")] = "exact",
    seeds: Annotated[int, Option(metavar="N", min=2, max=100_000, help="Seeds 1 to N.")] = 200,
    bound: Annotated[bool, Option("--bound", help="Add the clairvoyant bound (slow).")] = False,
    as_json: flags.Json = False,
) -> None:
    """Compare dispatch policies on the paper's 9 x 9 grid."""
    from vectwin.tools.cli import display
    from vectwin.tools.report.intervals import mean_and_margin
    from vectwin.twin.paper_grid.upper_bound import clairvoyant_bound
    from vectwin.twin.paper_grid.world import GridWorld
    from vectwin.twin.settings.parsing import checked

    matcher, rows = checked({"jobs.matcher": matcher})["jobs.matcher"], []
    with display.progress_bar() as bar:
        for vehicles in bar.track(fleets or FLEETS, description="Playing"):
            for policy in policies or POLICIES:
                rows.append(scores(policy, vehicles, range(1, seeds + 1), matcher))
            if bound:
                most = [clairvoyant_bound(GridWorld(vehicles, s)) for s in range(1, seeds + 1)]
                rows.append({"policy": "bound", "vehicles": vehicles, "overall_profit": most})
    if as_json:
        display.print_json(rows)
        return

    def cell(values: list[float] | None, form: str) -> str:
        return f"{{:{form}}} ± {{:{form}}}".format(*mean_and_margin(values)) if values else ""

    forms = {
        "overall_profit": ".1f",
        "average_profit": ".2f",
        "pickup": ".2f",
        "response_rate": ".1%",
    }
    display.print_table(
        ("vehicles", "policy", *(metric.replace("_", " ") for metric in forms)),
        (
            (str(r["vehicles"]), r["policy"], *(cell(r.get(k), f) for k, f in forms.items()))
            for r in rows
        ),
    )


def check(policy: str, vehicles: int) -> None:
    if policy == "none":
        raise InputError("nothing happens on the paper's grid without dispatch")
    if vehicles > MAX_VEHICLES:
        raise InputError(f"the paper's grid takes at most {MAX_VEHICLES} vehicles")


def scores(policy: str, vehicles: int, seeds: range, matcher: str = "exact") -> dict[str, Any]:
    """Each metric's value under each seed."""
    from vectwin.controllers.catalog import find_policy
    from vectwin.controllers.dispatch.paper_grid import LAYOUT, grid_tables, play
    from vectwin.controllers.dispatch.policies import Dispatcher, make_repositioner
    from vectwin.twin.paper_grid.world import Score

    algorithm, weights = find_policy("dispatch", policy, shipped_for=f"{NAME}.")
    check(algorithm, vehicles)
    tables, played = grid_tables(vehicles), []
    for seed in seeds:
        repositioner = make_repositioner(algorithm, weights, LAYOUT, seed)
        played.append(play(Dispatcher(algorithm, tables, matcher, repositioner), vehicles, seed))
    by_metric = dict(zip(Score._fields, map(list, zip(*played, strict=True)), strict=True))
    return {"policy": policy, "vehicles": vehicles} | by_metric
