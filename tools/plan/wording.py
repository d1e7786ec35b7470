"""A plan's verdict in words, for the terminal and the report."""

from vectwin.tools.plan.assessment import Assessment
from vectwin.tools.plan.bottleneck import LIMITS
from vectwin.tools.plan.goal import ALL, called
from vectwin.tools.plan.result import Planned, Service, service
from vectwin.twin.settings.schema import Settings


def percent(figure: Service) -> str:
    mean = f"{100 * figure.completion_rate:.1f}"
    if not figure.ci95:
        return mean
    return f"{mean} ± {100 * (figure.ci95[1] - figure.completion_rate):.1f}"


def verdict(result: Planned, found: Assessment, settings: Settings) -> dict[str, str]:
    """Facts by their headings."""
    goal, built = found.goal, sum(site.built for site in result.sites)
    rsus = f"{result.count:,} RSU{'s' * (result.count != 1)}"
    rsus += f" ({built:,} built already)" * bool(built)
    ghz = sum(site.cpu_ghz for site in result.sites)
    facts = {
        "Target": f"{goal.describe()}: {'met' if result.met else 'not met'}",
        "Plan" if result.met else "Best plan": f"{rsus} with {ghz:,g} GHz, for {result.cost:,.0f}",
        "Completed": _shares(found, None, ALL),
    }
    group, rsu = found.weakest
    if rsu is None and result.failures and not goal.survive:
        rsu = max(found.down, key=lambda each: found.loss(group, each))
    if rsu is not None:
        facts["Worst failure"] = f"{_shares(found, rsu)}, with {result.sites[rsu].name} down"
        facts["Worst failure"] += ", roughly, from one seed" * (not goal.survive)
    if limit := result.bottleneck:
        lost = f"{result.limits[limit]:.1%} of {called(group)}"
        facts["Bottleneck"] = f"{limit}, which loses {lost}: {LIMITS[limit]}"
    facts["Runs"] = (
        f"{len(found.seeds)} seeds that the search never saw, of {settings.duration:g} s each, "
        f"with {settings.label_of('offload')}. Intervals are 95% over the seeds"
    )
    facts["Dispatch"] = (
        "none, as config.toml says. Other routes and leased CPU would change these figures"
        if settings.dispatch == "none"
        else f"{settings.label_of('dispatch')}, in every run and in config.toml"
    )
    return facts


def _shares(found: Assessment, rsu: int | None, *also: str) -> str:
    groups = dict.fromkeys([*also, *found.goal.targets])
    return ", ".join(f"{percent(service(found, g, rsu))}% of {called(g)}" for g in groups)
