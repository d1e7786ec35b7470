"""The policies of a comparison: all that are built in, and the user's."""

from collections.abc import Sequence
from typing import NamedTuple

from vectwin.controllers.catalog import (
    HEURISTICS,
    LEARNERS,
    check_named_policies,
    find_policy,
    is_address,
    user_policy,
)
from vectwin.tools.local_paths import short_names
from vectwin.twin.runtime.errors import InputError
from vectwin.twin.settings.parsing import Choices, resolve


class Entrant(NamedTuple):
    policy: str  # as --offload takes it
    label: str
    built_in: bool
    learned: bool  # whether it runs from weights that vectwin knows of


def list_entrants(policies: Sequence[str], named: Choices) -> list[Entrant]:
    """Refuses a policy that does not exist. One that is built in or given twice counts once."""
    built_in, entrants = HEURISTICS["offload"] + LEARNERS["offload"], []
    check_named_policies(settings := resolve(named))
    known = {*built_in, *settings.policy}
    given = (name.lower() if name.lower() in known else name for name in policies)
    for name, short in short_names(dict.fromkeys([*given, *built_in])).items():
        policy = resolve(named | {"offload": name}).policy_of("offload")
        if is_address(policy.source):
            raise InputError(f"{policy.source} serves one run at a time, and so no comparison")
        user_policy(policy.source)
        learned = bool(policy.checkpoint or find_policy("offload", policy.source).weights)
        entrants.append(Entrant(name, policy.label or short, name in built_in, learned))
    return entrants
