"""The command `vectwin paper-grid`."""

from typing import Annotated

from typer import Option

from vectwin.tools.cli import flags
from vectwin.tools.paper_grid import FLEETS, MAX_VEHICLES, all_policies, bounds, scores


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
    from vectwin.tools import display
    from vectwin.tools.report.intervals import mean_and_margin
    from vectwin.twin.settings.parsing import checked

    matcher, rows = checked({"jobs.matcher": matcher})["jobs.matcher"], []
    with display.progress_bar() as bar:
        for vehicles in bar.track(fleets or FLEETS, description="Playing"):
            for policy in policies or all_policies():
                rows.append(scores(policy, vehicles, range(1, seeds + 1), matcher))
            if bound:
                rows.append(bounds(vehicles, range(1, seeds + 1)))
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
