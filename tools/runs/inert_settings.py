"""Refuses the settings that a user has chosen, but that would have no effect.

Only what users ask for is checked. The runs that vectwin derives from theirs, for traces, value
tables and evaluations, carry their settings along unread.
"""

import logging
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from vectwin.bridge.recording.run_folder import read_settings
from vectwin.tools.runs.applicability import Use, conditions_of, replayed_run
from vectwin.tools.runs.config_files import read_config, supplied_choices
from vectwin.tools.runs.saved_settings import essential
from vectwin.twin.runtime.errors import InputError
from vectwin.twin.settings.parsing import FIELDS, Choices, as_choices
from vectwin.twin.settings.schema import EPISODE_SLOTS, Event
from vectwin.twin.settings.task_classes import class_key

_log = logging.getLogger(__name__)


class _Inert(NamedTuple):
    key: str
    value: object  # of the setting, or one event of its list
    reason: str
    shareable: bool


def refuse_inert(use: Use, chosen: Choices, config: Path | Choices | None = None) -> None:
    """`chosen` includes those of the `config` file's choices that no flag has overridden.

    A config may hold what only another command or policy reads. The one in the folder of a run or
    a training may hold anything, since it has to go on running, under any flags.
    """
    if not (found := _chosen_on_purpose(use, list(_inert(use, chosen)))):
        return
    saved = isinstance(config, Path) and _is_saved(config)
    inherited = read_config(config) if isinstance(config, Path) else config or {}
    supplied = supplied_choices(config) if isinstance(config, Path) else {}
    refused: list[_Inert] = []
    passed_over: list[_Inert] = []
    for inert in found:
        from_config = inherited.get(inert.key) == chosen[inert.key]
        is_excused = saved or inert.shareable or inert.key in supplied
        (passed_over if from_config and is_excused else refused).append(inert)
    if refused:
        raise InputError("\n".join(dict.fromkeys(inert.reason for inert in refused)))
    # Naming several policies, of which a flag picks one, is what a config file is for.
    unused = (inert.key for inert in passed_over if not inert.key.startswith("policy."))
    if keys := ", ".join(dict.fromkeys(unused)):
        _log.warning("warning: this %s does not use %s", "training" if use.trains else "run", keys)


def refuse_inert_in_all(uses: Iterable[tuple[Use, Choices]]) -> None:
    """For a sweep, in which each value has to act on at least one run or training."""
    acting: set[tuple[str, object]] = set()
    idle: dict[tuple[str, object], tuple[Use, _Inert]] = {}
    for use, chosen in uses:
        found = {(inert.key, inert.value): (use, inert) for inert in _inert(use, chosen)}
        acting |= {part for key in chosen for part in _parts(key, chosen[key])} - found.keys()
        idle = found | idle
    for part, (use, inert) in idle.items():
        if part not in acting and _chosen_on_purpose(use, [inert]):
            raise InputError(f"in every run of the sweep, {inert.reason}")


def _is_saved(config: Path) -> bool:
    beside = (config.with_name(name) for name in ("manifest.json", "training.json"))
    return config.name == "config.toml" and any(map(Path.exists, beside))


def _parts(key: str, value: object) -> list[tuple[str, object]]:
    """What acts or does not: each event of a schedule, or else the whole value."""
    if isinstance(value, tuple) and value and isinstance(value[0], Event):
        return [(key, event) for event in value]
    return [(key, value)]


def _inert(use: Use, chosen: Choices) -> Iterator[_Inert]:
    settings = use.settings
    lap_slots = settings.training.lap_episodes * EPISODE_SLOTS
    slots, span = (lap_slots, "a lap") if use.trains == "offload" else (settings.slots, "the run")
    for key, value in chosen.items():
        if key in FIELDS and value == FIELDS[key].default:
            continue
        unmet = [condition for condition in conditions_of(key) if not condition.holds(use)]
        for number, (_, part) in enumerate(_parts(key, value)):
            if unmet:
                first = min(unmet, key=lambda condition: condition.shareable)
                reason = f"{key} would have no effect: it applies only {first.when}"
                yield _Inert(key, part, reason, first.shareable)
            elif isinstance(part, Event) and (start := settings.slots_of(part).start) >= slots:
                reason = (
                    f"{key}[{number}] would have no effect: it starts at {part.start_s:g} s, "
                    f"and {span} ends after {slots * settings.slot_s:g} counted seconds"
                )
                yield _Inert(key, part, reason, start < settings.slots)


def _chosen_on_purpose(use: Use, found: list[_Inert]) -> list[_Inert]:
    """Without the values that would hold anyway: the map's, the preset's or the replayed run's."""
    if not found:
        return []
    departures, recorded = essential(as_choices(use.settings)), {}
    if folder := replayed_run(use.settings):
        with suppress(InputError):  # which the replay goes on to report
            recorded = as_choices(read_settings(folder))
    traffic = {k: v for k, v in recorded.items() if k == "vehicles" or k.startswith("traffic.")}
    found = [i for i in found if i.key in departures or class_key(i.key)]
    return [i for i in found if traffic.get(i.key) != i.value]
