"""The planner, from Python."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec

from vectwin.tools.api.choices import Arguments, Base
from vectwin.tools.api.comparing import PathLike
from vectwin.tools.plan.defaults import GHZ_COST, SEEDS, SITE_COST
from vectwin.twin.runtime.errors import InputError


def plan(
    base: Base = None,
    /,
    *,
    target: float | Mapping[str, float],
    out: PathLike,
    each_class: bool = False,
    survive: int = 0,
    candidates: PathLike | None = None,
    cpu: Sequence[float] = (),
    site_cost: float = SITE_COST,
    ghz_cost: float = GHZ_COST,
    seeds: int = SEEDS,
    workers: int | None = None,
    **choices: Any,
) -> dict[str, Any]:
    """What `vectwin plan` does. Returns what it prints with `--json`.

    `target` is a share of all tasks, or one for each of some classes by their names.
    """
    from vectwin.tools.plan.candidates import Catalogue
    from vectwin.tools.plan.goal import ALL
    from vectwin.tools.plan.planning import Question, run_plan  # which loads dask and matplotlib

    given = Arguments(base, choices)
    if given.objects or given.functions:
        raise InputError(
            "other processes run a plan's policy and plug-ins; name them 'file.py:name'"
        )
    targets = target if isinstance(target, Mapping) else {ALL: target}
    try:
        targets = {group: float(share) for group, share in targets.items()}
        catalogue = Catalogue([float(size) for size in cpu], float(site_cost), float(ghz_cost))
    except (TypeError, ValueError) as error:
        raise InputError(f"target and the costs take numbers, and cpu a list: {error}") from None
    listed = Path(candidates) if candidates else None
    question = Question(targets, each_class, survive, listed, catalogue, seeds)
    result, _ = run_plan(given.chosen, given.config, question, Path(out), workers)
    return msgspec.json.decode(msgspec.json.encode(result), type=dict[str, Any])
