"""From a sweep's grid to its runs and trainings, each under a key for all that decides it."""

import hashlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Any

import msgspec

from vectwin.bridge.protocol import Role
from vectwin.controllers.catalog import LEARNERS, check_named_policies, is_external, weights_key
from vectwin.sumo_scenarios.map_settings import map_defaults
from vectwin.sumo_scenarios.maps.catalog import open_map
from vectwin.sumo_scenarios.maps.map import Map
from vectwin.tools import paper_grid
from vectwin.tools.runs.applicability import EXECUTION_KEYS, Use, is_for_training
from vectwin.tools.runs.inert_settings import refuse_inert_in_all
from vectwin.tools.runs.inputs import DATA_KEYS, user_code
from vectwin.tools.runs.run import with_policies
from vectwin.tools.sweep.sources import find_source
from vectwin.tools.sweep.spec import Spec, TrainingSpec, Value, label_of
from vectwin.tools.sweep.store import FORMAT, Entry, Label, Plan
from vectwin.tools.sweep.workers.bundles import Source, install_digest
from vectwin.tools.training.trainer import new_log
from vectwin.twin.runtime.errors import InputError
from vectwin.twin.settings.open_keys import (
    PLUGIN_KEYS,
    argument_files,
    is_open,
    owner,
    source_in,
    source_key,
    without_unused,
)
from vectwin.twin.settings.parsing import Choices, as_choices, nested, resolve
from vectwin.twin.settings.presets import QUICKEST
from vectwin.twin.settings.schema import Settings
from vectwin.twin.settings.task_classes import class_choices

_NOT_INHERITED = ("duration", "dispatch", "learn", "realtime", "plugins.metrics")


def _is_for_training(key: str, role: Role, choices: Choices) -> bool:
    return is_for_training(key, role, choices.get("learn", False))


@dataclass(eq=False)
class WorkItem:
    """A run or a training."""

    key: str
    choices: Choices  # in which a training's weights are named by their algorithm
    values: Choices  # every setting
    sources: dict[str, Source]  # by the setting that names them
    title: str
    trainings: dict[Role, WorkItem] = field(default_factory=dict)
    traffic: str = ""  # the same for the runs that can replay one trace
    spec: TrainingSpec | None = None


@dataclass
class Work:
    plan: Plan
    runs: list[WorkItem]
    trainings: list[WorkItem]


def plan_work(spec: Spec) -> Work:
    """Refuses whatever can be seen to be wrong without starting a simulation."""
    planner, entries = _Planner(spec), {}
    runs: dict[str, WorkItem] = {}
    for point in spec.points():
        run = planner.run(point)
        run = runs.setdefault(run.key, run)
        labels = [point[a].label if a in point else _label(run, a) for a in planner.axes]
        entries[tuple(labels)] = Entry(run.key, labels, [t.key for t in run.trainings.values()])
    for name in spec.trainings.keys() - planner.used:
        raise InputError(f"no run uses [train.{name}]; give '{name}' as an offload or dispatch")
    refuse_inert_in_all(_uses(spec, [*runs.values(), *planner.trainings.values()]))
    for axis in sorted(planner.withheld.intersection(planner.axes) - planner.trained_on):
        raise InputError(
            f"[grid] {axis} is read only in training, and no training takes its values"
        )
    arguments = [key for key in spec.base if key.startswith("plugins.args.")]
    for key in sorted({*filter(is_open, planner.axes), *arguments} - planner.read):
        raise InputError(f"{key} would have no effect: no run uses {owner(key)}")
    plan = Plan(FORMAT, planner.axes, list(entries.values()), _policy_labels(spec))
    return Work(plan, list(runs.values()), list(planner.trainings.values()))


def _policy_labels(spec: Spec) -> dict[str, str]:
    """They are in the plan and in no key, so that a new label repeats no run."""
    labels = {
        k.split(".")[1]: v.setting for k, v in spec.base.items() if _is_label(k) and v.setting
    }
    shown = {str(v.label) for grid in spec.grids for role in LEARNERS for v in grid.get(role, ())}
    for label, count in Counter(labels.get(name, name) for name in shown).items():
        if count > 1:
            raise InputError(f"{count} policies would have the label '{label}' in a report")
    return labels


def _is_label(key: str) -> bool:
    return key.startswith("policy.") and key == f"{owner(key)}.label"


def _uses(spec: Spec, items: list[WorkItem]) -> Iterator[tuple[Use, Choices]]:
    """Each run or training, with those of its choices that the file makes."""
    written = {*spec.base, *spec.axes}
    for item in items:
        keys = written.union(item.spec.choices if item.spec else ())
        settings = msgspec.convert(nested(item.values), Settings)
        chosen = {key: value for key, value in item.choices.items() if key in keys}
        yield Use(settings, item.spec.role if item.spec else None), chosen


def _label(run: WorkItem, axis: str) -> Label:
    """Of an axis that the run's own grid leaves out."""
    readers = (t for role, t in run.trainings.items() if _is_for_training(axis, role, run.choices))
    values = next(readers, run).values
    return label_of((values | class_choices(values["tasks.classes"])).get(axis, "default"))


class _Planner:
    def __init__(self, spec: Spec) -> None:
        self.axes, self._spec = spec.axes, spec
        self.trainings: dict[str, WorkItem] = {}
        self.used: set[str] = set()
        self.withheld: set[str] = set()  # the settings that no run reads
        self.trained_on: set[str] = set()
        self.read: set[str] = set()  # by some run or training
        self._map, self._source = cache(open_map), cache(partial(find_source, spec))

    def run(self, point: dict[str, Value]) -> WorkItem:
        choices, trainings = QUICKEST | {key: value.setting for key, value in point.items()}, {}
        for role in LEARNERS:
            if (name := choices.get(role, "")) in self._spec.trainings:
                trainings[role] = self._training(role, name, point)
                choices[role] = self._spec.trainings[name].algorithm
                # Its weights fit only a policy that is made with the training's arguments.
                trained, table = trainings[role].choices, f"policy.{choices[role]}."
                choices |= {key: value for key, value in trained.items() if key.startswith(table)}
        # A user's policy is told every setting. Any other run is the same for all their values.
        if not any(is_external(source_in(choices, role)) for role in LEARNERS):
            roles = {spec.role for spec in self._spec.trainings.values()}
            withheld = {k for k in choices for role in roles if _is_for_training(k, role, choices)}
            choices = {key: value for key, value in choices.items() if key not in withheld}
            self.withheld |= withheld
        if choices.get("learn"):
            choices = with_policies(choices)  # whose defaults belong in the key
        fed = {role: training.key for role, training in trainings.items()}
        run = self._item(choices, self._title(point, self.axes), fed)
        run.trainings, values = trainings, run.values
        if not resolve(values).alters_traffic and not values["traffic.trace"]:
            traffic = {k: v for k, v in values.items() if k.startswith(("traffic.", "slot_s"))}
            city = self._city(choices).digest
            run.traffic = _key([city, values["vehicles"], values["seed"], traffic])
        return run

    def _training(self, role: Role, name: str, point: dict[str, Value]) -> WorkItem:
        spec = self._spec.trainings[name]
        if spec.role != role:
            raise InputError(f"[train.{name}] trains {spec.role}, so it is no {role} policy")
        self.used.add(name)
        run = {key: value.setting for key, value in point.items()}
        axes = [axis for axis in self.axes if axis in point and axis not in spec.choices]
        table = f"policy.{spec.algorithm}."
        read = [a for a in axes if _is_for_training(a, role, run) or a.startswith(table)]
        each = list(dict.fromkeys(spec.each + read))
        self.trained_on.update(set(each) - spec.choices.keys())
        inherited = self._spec.base | {key: point[key] for key in each if key in point}
        choices = {k: v.setting for k, v in inherited.items() if k not in _NOT_INHERITED}
        peer = choices.get("offload") if role == "dispatch" else None
        if peer in self._spec.trainings and "offload" not in spec.choices:
            raise InputError(
                f"[train.{name}] cannot run beside [train.{peer}]; give it an offload of its own, "
                "which names shipped weights, a checkpoint or a heuristic"
            )
        choices = QUICKEST | {"dispatch": "none"} | choices | spec.choices
        choices = new_log(role, choices | {role: spec.algorithm}, None, "").choices
        title = f"[train.{name}] {self._title(point, each)}".strip()
        training = self._item(choices, title, {"training": [role, spec.episodes]})
        training.spec = spec
        return self.trainings.setdefault(training.key, training)

    def _item(self, choices: Choices, title: str, more: dict[Any, Any]) -> WorkItem:
        on_grid = choices.get("map") == paper_grid.NAME
        if on_grid and "dispatch" in choices:  # which takes only our own policies
            choices = choices | {"dispatch": source_in(choices, "dispatch")}
        choices = without_unused(choices)
        self.read |= choices.keys()
        try:
            defaults = {} if on_grid else map_defaults(self._city(choices), choices)
            check_named_policies(settings := resolve(choices, defaults))
            values = as_choices(settings)
            if on_grid:
                paper_grid.check(values["dispatch"], values["vehicles"])
            if values["gui"] or values["federation.addresses"]:
                raise InputError("a sweep runs without gui and without federation.addresses")
            sources = self._sources(values)
        except InputError as error:
            raise InputError(f"{title}: {error}" if title else str(error)) from None
        deciding = {k: v for k, v in values.items() if k not in EXECUTION_KEYS or k in self.axes}
        deciding = {key: value for key, value in deciding.items() if not _is_label(key)}
        deciding |= {key: source.digest for key, source in sources.items()}
        # A training on the paper's grid takes turns over three fleets unless one is chosen.
        chosen = on_grid and "vehicles" in choices
        return WorkItem(
            _key([install_digest(), deciding, more, chosen]), choices, values, sources, title
        )

    def _sources(self, values: Choices) -> dict[str, Source]:
        peers = tuple(user_code(values).items())
        named = {k: (k, values[k]) for k in ("map", *DATA_KEYS, *PLUGIN_KEYS)}
        named |= {f"map {n}": ("map", m) for n, m in enumerate(values["training.more_maps"])}
        named |= {key: (key, str(path)) for key, path in argument_files(values).items()}
        for role in LEARNERS:
            named[source_key(values, role)] = role, source_in(values, role)
            if (key := weights_key(values, role)) in values.keys() - named.keys():
                named[key] = "checkpoint", values[key]
        return {key: found for key, it in named.items() if (found := self._source(*it, peers))}

    def _city(self, choices: Choices) -> Map:
        name = choices.get("map", "helsinki")
        return self._map(name, choices.get("vehicles") if name == "grid" else None)

    @staticmethod
    def _title(point: dict[str, Value], axes: list[str]) -> str:
        return ", ".join(f"{axis}={point[axis].label}" for axis in axes if axis in point)


def _key(deciding: object) -> str:
    return hashlib.sha256(msgspec.json.encode(deciding)).hexdigest()[:20]
