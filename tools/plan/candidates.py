"""The sites that a plan may use, the CPUs that each may have, and what they cost."""

import math
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from vectwin.sumo_scenarios.rsus.placement import candidate_sites
from vectwin.sumo_scenarios.rsus.site_fields import (
    is_blank,
    plain_heading,
    read_number,
)
from vectwin.sumo_scenarios.rsus.sites import ListedSites, UserColumns, read_sites
from vectwin.sumo_scenarios.scenario import Scenario
from vectwin.tools.plan.defaults import CPU_FACTORS, GHZ_COST, SITE_COST
from vectwin.twin.radio.gain_map import Gains
from vectwin.twin.runtime.arrays import Bools, Floats, Ints, Rows
from vectwin.twin.runtime.errors import InputError
from vectwin.twin.settings.parsing import checked

MAX_CANDIDATES, MAX_SIZES, MAX_COST = 10_000, 16, 1e12
UNUSED = -1
PLAN_COST = "plan_cost"
"""The column that a plan adds to its sites."""

type Plan = Ints
"""[C] each candidate's column of `Candidates.cpu_ghz`, or UNUSED."""

_CURRENCY = "eur|usd|gbp|chf|jpy|cny|inr|brl|cad|aud|sek|nok|dkk|pln"
_HEADINGS = {
    "cost": f"(site|install|installation)?(costs?|price|capex)((in)?({_CURRENCY}))?",
    "built": "(is|already)?(built|existing|exists|installed)(yn|yesno)?",
}
_YES = {"yes", "y", "true", "1", "1.0", "x", "built", "existing", "installed"}
_NO = {"no", "n", "false", "0", "0.0", "new", "planned"}


class Catalogue(NamedTuple):
    """What can be bought, in any one currency."""

    cpu_ghz: Sequence[float] = ()  # none stands for CPU_FACTORS
    site_cost: float = SITE_COST
    ghz_cost: float = GHZ_COST

    def checked(self, usual_ghz: float) -> Catalogue:
        sizes = sorted(set(self.cpu_ghz or (factor * usual_ghz for factor in CPU_FACTORS)))
        if len(sizes) > MAX_SIZES:
            raise InputError(f"a plan chooses from up to {MAX_SIZES} CPUs, not {len(sizes)}")
        for size in sizes:
            checked({"rsu.cpu_ghz": size})
        _check_cost("the cost of a site", self.site_cost)
        _check_cost("the cost of a GHz", self.ghz_cost)
        return self._replace(cpu_ghz=sizes)


@dataclass(frozen=True, eq=False)
class Candidates:
    sites: Rows  # SITE [C]
    names: list[str]  # which may be empty
    columns: UserColumns
    built: Bools  # [C] which every plan has
    cpu_ghz: Floats  # [C, K] ascending, and padded with the largest
    cost: Floats  # [C, K] of the site with that CPU
    sizes: Ints  # [C] columns before the padding
    warnings: list[str]

    def equipped(self, plan: Plan) -> tuple[Ints, Floats]:
        """The candidates that it uses, in the order of their RSU numbers, and their GHz."""
        used = np.flatnonzero(plan != UNUSED)
        return used, self.cpu_ghz[used, plan[used]]

    def sites_of(self, plan: Plan) -> Rows:
        used, cpu_ghz = self.equipped(plan)
        sites = self.sites[used]
        sites["cpu_hz"] = 1e9 * cpu_ghz
        return sites

    def names_of(self, plan: Plan) -> list[str]:
        return [self.names[at] or f"RSU {rsu}" for rsu, at in enumerate(self.equipped(plan)[0])]

    def costs_of(self, plan: Plan) -> Floats:
        used = np.flatnonzero(plan != UNUSED)
        return self.cost[used, plan[used]]

    def cost_of(self, plan: Plan) -> float:
        return math.fsum(self.costs_of(plan))


def list_candidates(
    scenario: Scenario, path: Path | None, catalogue: Catalogue, gains: Gains | None
) -> Candidates:
    """Those of the file, or else the places that `vectwin run` chooses from."""
    if path:
        return _listed(scenario, path, catalogue)
    sites = candidate_sites(scenario.map, scenario.settings.rsu, gains)
    if len(sites) > MAX_CANDIDATES:
        raise InputError(
            f"map '{scenario.map.info.name}' has {len(sites):,} places for an RSU, and a plan "
            f"chooses from up to {MAX_CANDIDATES:,}; list candidates, or import a smaller area"
        )
    sites["x"], sites["y"] = sites["x"].round(3), sites["y"].round(3)  # as a file gives them back
    offers = [_offers(catalogue, catalogue.site_cost, None, built=False)] * len(sites)
    return _candidates(sites, [""] * len(sites), {}, [False] * len(sites), offers, [])


def _listed(scenario: Scenario, path: Path, catalogue: Catalogue) -> Candidates:
    rsu = scenario.settings.rsu
    listed = read_sites(path, scenario.map, rsu, MAX_CANDIDATES)
    entries, offers = listed.listing.entries, []
    costs, states = (_column(path, listed, word) for word in _HEADINGS)
    built = [_is_built(entry.where, text) for entry, text in zip(entries, states, strict=True)]
    amounts = [_without_currency(text) for text in costs]
    marks = {mark for text in amounts for mark in re.findall(r"([.,])\d{1,2}$", text)}
    for entry, amount, is_built in zip(entries, amounts, built, strict=True):
        cost = catalogue.site_cost
        if not (is_built or is_blank(amount)):
            cost = _read_cost(entry.where, amount, marks)
        own_ghz = listed.listing.equipment(entry, ["cpu_ghz"]).get("cpu_ghz")
        offers.append(_offers(catalogue, cost, own_ghz or is_built * rsu.cpu_ghz, is_built))
    warning = f"{listed.left_out:,} of the sites in {path.name} do not reach the map"
    warnings = [warning] if listed.left_out else []
    return _candidates(listed.sites, listed.names, listed.columns, built, offers, warnings)


def _offers(
    catalogue: Catalogue, site_cost: float, own_ghz: float | None, built: bool
) -> dict[float, float]:
    """The cost of a site with each CPU that it may have. A built one pays only for more."""
    if built and own_ghz:
        sizes = [own_ghz, *(size for size in catalogue.cpu_ghz if size > own_ghz)]
        return {size: catalogue.ghz_cost * (size - own_ghz) for size in sizes}
    sizes = [own_ghz] if own_ghz else list(catalogue.cpu_ghz)
    return {size: site_cost + catalogue.ghz_cost * size for size in sizes}


def _candidates(
    sites: Rows, names: list[str], columns: UserColumns, built: list[bool],
    offers: list[dict[float, float]], warnings: list[str],
) -> Candidates:  # fmt: skip
    sizes = np.array(list(map(len, offers)))
    rows = [list(offer.items()) for offer in offers]
    table = np.array([row + row[-1:] * (sizes.max() - len(row)) for row in rows], float)
    cpu_ghz, cost = table[..., 0].copy(), table[..., 1].copy()
    return Candidates(sites, names, columns, np.array(built), cpu_ghz, cost, sizes, warnings)


def _column(path: Path, listed: ListedSites, word: str) -> list[str]:
    """Empty texts if the file has none. One that only looks like it would be silently lost."""
    plain = {heading: plain_heading(heading) for heading in listed.columns}
    found = [heading for heading in plain if re.fullmatch(_HEADINGS[word], plain[heading])]
    if len(found) > 1:
        raise InputError(f"{path}: {found[0]!r} and {found[1]!r} say the same thing; remove one")
    if found:
        return [text or "" for text in listed.columns[found[0]]]
    for heading, text in plain.items():
        is_other_cost = word == "cost" and word in text and heading != PLAN_COST
        if sorted(text) == sorted(word) or is_other_cost:
            raise InputError(
                f"{path}: {heading!r} is not understood; call it {word}, or add such a column"
            )
    return [""] * len(listed.names)


def _is_built(where: str, text: str) -> bool:
    if not (is_blank(text) or text.lower() in _YES | _NO):
        raise InputError(f"{where}: built must be yes or no, not {text[:60]!r}")
    return text.lower() in _YES


def _without_currency(text: str) -> str:
    signless = "".join(each for each in text if unicodedata.category(each) != "Sc")
    return re.sub(f"{_CURRENCY}|\\s", "", signless.lower())


def _read_cost(where: str, amount: str, decimal_marks: set[str]) -> float:
    """Money has no three decimals, so a mark before three digits groups thousands."""
    grouped = re.fullmatch(r"[1-9]\d{0,2}([.,])\d{3}(\1\d{3})*", amount)
    if grouped and grouped[1] not in decimal_marks:
        amount = amount.replace(grouped[1], "")
    cost = read_number(where, "cost", amount, decimal_marks)
    _check_cost(f"{where}: cost", cost)
    return cost


def _check_cost(what: str, cost: float) -> None:
    if not 0 <= cost <= MAX_COST:
        raise InputError(f"{what} must be from 0 to {MAX_COST:g}, not {cost:g}")
