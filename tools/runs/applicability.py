"""When each setting applies. One that is not named here always does."""

from collections.abc import Callable
from fnmatch import fnmatch
from pathlib import Path
from typing import NamedTuple

from vectwin.bridge.protocol import Role
from vectwin.controllers.catalog import (
    OFFLOAD_VARIANTS,
    OffloadVariant,
    find_policy,
    is_address,
    is_external,
)
from vectwin.tools import paper_grid
from vectwin.twin.settings.open_keys import is_open, is_used, owner
from vectwin.twin.settings.parsing import FIELDS, as_choices
from vectwin.twin.settings.schema import Settings, Workload
from vectwin.twin.settings.task_classes import class_key

EXECUTION_KEYS = ("sumo", "in_process", "hosts", "timeout_s")
"""Settings that say how the work is carried out, and change no result."""
ON_A_ROAD_MAP = f"on a road map, not on {paper_grid.NAME}"


class Use(NamedTuple):
    """What the settings are used for: a run, or else the training of a role."""

    settings: Settings
    trains: Role | None = None

    @property
    def offload(self) -> str:
        return self.settings.source_of("offload")

    @property
    def learns(self) -> bool:
        return self.trains == "offload" or self.settings.learn

    @property
    def dispatches(self) -> bool:
        return self.settings.dispatch != "none"

    @property
    def has_fleet(self) -> bool:
        return self.settings.traffic.demand != "scenario"

    @property
    def offloads_externally(self) -> bool:
        """A user's policy gets the settings, and is free to read those of our own policies."""
        return is_external(self.offload) or bool(self.settings.federation.addresses)

    @property
    def learner(self) -> OffloadVariant | None:
        """Of our own agents, while they learn."""
        if not self.learns:
            return None
        name = self.offload
        algorithm = name if name in OFFLOAD_VARIANTS else find_policy("offload", name).algorithm
        return OFFLOAD_VARIANTS.get(algorithm)

    @property
    def federates(self) -> bool:
        return bool(self.learner and self.learner.federated)

    @property
    def learns_centrally(self) -> bool:
        return bool(self.learner and self.learner.central)


class Condition(NamedTuple):
    keys: str  # separated by spaces, with * for any name and ! before an exception
    when: str  # follows "applies only"
    holds: Callable[[Use], object]
    shareable: bool = False
    """It depends on the command or the policy, of which one config file may serve several."""

    def covers(self, key: str) -> bool:
        patterns = self.keys.split()
        excepted = any(fnmatch(f"!{key}", pattern) for pattern in patterns if pattern[0] == "!")
        return not excepted and any(fnmatch(key, pattern) for pattern in patterns)


def _inherited(name: str) -> Condition:
    def holds(use: Use) -> bool:
        value = getattr(use.settings.tasks, name)
        return any(getattr(kind, name) == value for kind in use.settings.task_classes)

    advice = " (tasks.load scales the rates of all)" * (name == "rate_per_s")
    return Condition(f"tasks.{name}", f"to the classes that leave it out{advice}", holds)


def _switched(tier: str) -> Condition:
    def holds(use: Use) -> bool:
        return bool(getattr(use.settings, tier).enabled)

    return Condition(f"{tier}.* !{tier}.enabled", f"with {tier}.enabled", holds)


CONDITIONS = (
    Condition(
        "* !map !vehicles !seed !dispatch !jobs.matcher !training.lap_episodes"
        + "".join(f" !{key}" for key in EXECUTION_KEYS),
        ON_A_ROAD_MAP,
        lambda use: use.settings.map != paper_grid.NAME,
        shareable=True,
    ),
    Condition(
        "tasks.step_mbit",
        "if tasks.min_mbit is below tasks.max_mbit",
        lambda use: any(kind.min_mbit < kind.max_mbit for kind in use.settings.task_classes),
    ),
    *map(_inherited, Workload.__struct_fields__),
    Condition(
        "tasks.*_mbit tasks.cycles_per_bit tasks.skew",
        "without a graph",
        lambda use: not all(kind.graph for kind in use.settings.task_classes),
    ),
    # Places
    Condition(
        "rsu.transmit_power_w radio.downlink_*",
        "to tasks with a result or a graph",
        lambda use: use.settings.returns_results,
    ),
    *map(_switched, ("backhaul", "cloud", "v2v")),
    Condition("cloud.macro_band_mhz", "with cloud.macro", lambda use: use.settings.cloud.macro),
    Condition("rsu.replan", "without rsu.sites", lambda use: not use.settings.rsu.sites),
    Condition(
        "radio.*_efficiency radio.max_sinr_db",
        "with radio.rate=attenuated",
        lambda use: use.settings.radio.rate == "attenuated",
    ),
    Condition(
        "radio.gain_cell_m", "with plugins.pathloss", lambda use: use.settings.plugins.pathloss
    ),
    Condition(
        "events.surges training.min_load training.max_load",
        "without plugins.workload",
        lambda use: not use.settings.plugins.workload,
    ),
    # Traffic
    Condition(
        "vehicles",
        "to a fleet, not to a trace or to a map's own vehicles",
        # The generated grid takes its size from the fleet.
        lambda use: (
            use.settings.map == "grid" or (use.has_fleet and not use.settings.traffic.trace)
        ),
    ),
    Condition(
        "traffic.* !traffic.trace !traffic.warm_up_s !traffic.penetration training.live",
        "without traffic.trace",
        lambda use: not use.settings.traffic.trace,
    ),
    Condition(
        "traffic.warm_up_s traffic.penetration",
        "to SUMO or a floating-car file, not to the replay of a run",
        lambda use: not replayed_run(use.settings),
    ),
    Condition(
        "traffic.start_hour traffic.profile",
        "with traffic.demand=profile",
        lambda use: use.settings.traffic.demand == "profile",
    ),
    Condition(
        "traffic.trucks traffic.buses traffic.cruising traffic.step_s",
        "to a fleet, not to a map's own vehicles",
        lambda use: use.has_fleet,
    ),
    Condition(
        "traffic.hot_spots",
        "to a fleet or to traffic.background",
        lambda use: use.has_fleet or use.settings.traffic.background,
    ),
    # Jobs, which arrive and wait in every run
    Condition(
        "jobs.* !jobs.slice_ghz !jobs.max_slices !jobs.max_load duration",
        "outside 'vectwin train offload'",
        lambda use: use.trains != "offload",
        shareable=True,
    ),
    Condition(
        "jobs.upload_timeout_s jobs.detour_* jobs.miss_cost jobs.matcher",
        "with a dispatch policy",
        lambda use: use.dispatches,
        shareable=True,
    ),
    Condition(
        "jobs.price_per_gcycle",
        "with a dispatch policy or a jobs.fallback_share",
        lambda use: use.dispatches or use.settings.jobs.fallback_share,
        shareable=True,
    ),
    Condition(
        "jobs.slice_ghz jobs.max_slices jobs.max_load",
        "with a dispatch policy, or to the random leases of 'vectwin train offload'",
        lambda use: (
            use.dispatches or (use.trains == "offload" and use.settings.training.leased_episodes)
        ),
        shareable=True,
    ),
    # Offloading policies and their hosts
    Condition(
        "learner.* !learner.price !learner.epsilon_decay federation.participation",
        "with --learn or in 'vectwin train offload'",
        lambda use: use.learns or use.offloads_externally,
        shareable=True,
    ),
    Condition(
        "learner.epsilon_decay learner.rate_decay",
        "in 'vectwin train offload'",  # trained agents explore at learner.min_epsilon
        lambda use: use.trains == "offload" or use.offloads_externally,
        shareable=True,
    ),
    Condition(
        "learner.buffer learner.*epsilon* learner.target_keep learner.device",
        "to a learner other than mappo",
        lambda use: not use.learns_centrally,
        shareable=True,
    ),
    Condition(
        "learner.team_share",
        "to mappo",
        lambda use: use.learns_centrally or use.offloads_externally,
        shareable=True,
    ),
    Condition(
        "learner.local_keep federation.participation",
        "to a federated learner",
        lambda use: use.offloads_externally or use.federates,
        shareable=True,
    ),
    Condition(
        "plugins.aggregate",
        "to a federated learner, with --learn or in 'vectwin train offload'",
        lambda use: use.federates or (use.learns and use.offloads_externally),
        shareable=True,
    ),
    Condition(
        "learner.price",
        "with --offload priced",
        lambda use: use.offload.lower() == "priced" or use.offloads_externally,
        shareable=True,
    ),
    Condition(
        "lyapunov.*",
        "with --offload lyapunov",
        lambda use: use.offload.lower() == "lyapunov" or use.offloads_externally,
        shareable=True,
    ),
    Condition(
        "assign.*",
        "with --offload assign",
        lambda use: use.offload.lower() == "assign" or use.offloads_externally,
        shareable=True,
    ),
    Condition(
        "federation.patience_s",
        "with several hosts",
        lambda use: max(use.settings.hosts, len(use.settings.federation.addresses)) > 1,
        shareable=True,
    ),
    Condition(
        "federation.key",
        "with federation.addresses or a policy at an address",
        lambda use: (
            use.settings.federation.addresses
            or any(map(is_address, (use.offload, use.settings.source_of("dispatch"))))
        ),
        shareable=True,
    ),
    # Commands
    Condition(
        "record.* learn plugins.metrics", "to a run", lambda use: not use.trains, shareable=True
    ),
    Condition(
        "training.lap_episodes training.more_maps",
        "in 'vectwin train'",
        lambda use: use.trains,
        shareable=True,
    ),
    Condition(
        "training.varied_episodes",
        "in 'vectwin train dispatch'",
        lambda use: use.trains == "dispatch",
        shareable=True,
    ),
    Condition(
        "training.* !training.lap_episodes !training.more_maps !training.varied_episodes",
        "in 'vectwin train offload'",
        lambda use: use.trains == "offload",
        shareable=True,
    ),
)
CONDITIONS_OF = {key: [c for c in CONDITIONS if c.covers(key)] for key in FIELDS}


def conditions_of(key: str) -> list[Condition]:
    """Also of the keys that users choose, which apply where their policy or plug-in does."""
    if named := class_key(key):
        return _class_conditions(*named)
    if not is_open(key):
        return CONDITIONS_OF[key]
    when = f"with {owner(key)}"
    if key.startswith("policy."):
        when = f"if offload or dispatch is '{key.split('.')[1]}'"
    is_chosen = Condition(key, when, lambda use: is_used(key, as_choices(use.settings)), True)
    return [is_chosen, *CONDITIONS_OF.get(owner(key), ())]


def _class_conditions(name: str, key: str) -> list[Condition]:
    def has_sizes(use: Use) -> bool:
        return any(kind.name == name and not kind.graph for kind in use.settings.task_classes)

    sizes = Condition("*_mbit cycles_per_bit", "without a graph", has_sizes)
    return CONDITIONS_OF["tasks.classes"] + [sizes] * sizes.covers(key)


def is_for_training(key: str, role: Role, learn: bool) -> bool:
    """Whether a training of `role` can read the setting, and a run of our policies cannot."""
    settings, key = Settings(learn=learn), owner(key) if is_open(key) else key
    in_training, in_a_run = (
        all(condition.holds(use) for condition in CONDITIONS_OF.get(key, ()))
        for use in (Use(settings, role), Use(settings))
    )
    return in_training and not in_a_run


def replayed_run(settings: Settings) -> Path | None:
    """The run's folder that `traffic.trace` names, if it names one."""
    trace = settings.traffic.trace
    return Path(trace) if trace and Path(trace).is_dir() else None
