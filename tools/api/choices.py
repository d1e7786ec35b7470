"""From a function's arguments to a scenario, by the command line's rules."""

import os
import warnings
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from vectwin.bridge.connections.caller import CALLER
from vectwin.bridge.connections.transport import Connection
from vectwin.bridge.protocol import Role
from vectwin.controllers.serving.user_policy import name_of
from vectwin.sumo_scenarios.scenario import Scenario, build_scenario
from vectwin.tools.runs.applicability import Use
from vectwin.tools.runs.config_files import overridden, read_config
from vectwin.tools.runs.controllers import user_connection
from vectwin.tools.runs.inert_settings import refuse_inert
from vectwin.tools.runs.inputs import changed_inputs
from vectwin.tools.runs.run import ROLES, with_policies
from vectwin.tools.runs.saved_settings import essential
from vectwin.twin.plugins.loading import OBJECT, PARAMETERS, Kind
from vectwin.twin.runtime.errors import InputError, unknown
from vectwin.twin.settings.parsing import Choices, anchored, as_choices, checked
from vectwin.twin.settings.presets import QUICKEST
from vectwin.twin.settings.schema import Settings

type Base = Settings | Mapping[str, Any] | str | os.PathLike[str] | None
"""Settings to start from: made before, in a dictionary with dotted keys, or in a config file."""


def make_settings(base: Base = None, /, **choices: Any) -> Settings:
    """Every setting of the run that `choices` describe, such as `tasks={"rate_per_s": 5}`."""
    plan = RunRequest(base, choices, strict=False)  # a later call may add what reads them
    if plan.functions:
        raise InputError("settings name a plug-in as text; give a function to run()")
    if plan.objects:
        raise InputError("settings name a policy as text; give a class or an object to run()")
    return plan.scenario.settings


class Arguments:
    """A call's choices `over` those of its base, and what came as objects."""

    def __init__(self, base: Base, choices: Mapping[str, Any]) -> None:
        self.objects: dict[Role, object] = {}
        self.functions: dict[Kind, Callable[..., Any]] = {}
        self.under, self.over = self._base(base), self._checked(choices)
        self.chosen = overridden(self.under, self.over)
        self.config = Path(base) if isinstance(base, str | os.PathLike) else self.under

    def _base(self, base: Base) -> Choices:
        if isinstance(base, Settings):
            return essential(as_choices(base))
        if isinstance(base, str | os.PathLike):
            return read_config(Path(base))
        return anchored(self._checked(base or {}), Path.cwd())

    def _checked(self, choices: Mapping[str, Any]) -> Choices:
        values = dict(choices)
        for role in ROLES:
            if role in values:
                self.objects.pop(role, None)
                if not isinstance(values[role], str | os.PathLike):
                    self.objects[role] = values.pop(role)
                    if not hasattr(self.objects[role], "act"):
                        raise InputError(f"{role} must be a policy's name, or have a method act()")
        if isinstance(values.get("plugins"), Mapping):
            values |= {f"plugins.{kind}": it for kind, it in values.pop("plugins").items()}
        for kind in PARAMETERS:
            if (key := f"plugins.{kind}") in values:
                self.functions.pop(kind, None)
                if callable(function := values[key]):
                    name = getattr(function, "__name__", type(function).__name__)
                    self.functions[kind], values[key] = function, OBJECT + name
        return checked(msgspec.to_builtins(values, enc_hook=_plain))


class RunRequest(Arguments):
    """A scenario, and the policies that came as objects. A `caller` stands in for that role."""

    def __init__(
        self,
        base: Base,
        choices: Mapping[str, Any],
        caller: Role | None = None,
        stepped: bool = False,
        strict: bool = True,
    ) -> None:
        """If `strict`, a choice that would have no effect is refused."""
        if caller and caller not in ROLES:
            raise unknown("caller", str(caller), ROLES)
        super().__init__(base, choices)
        if caller in self.over or caller in self.objects:
            raise InputError(f"leave {caller} out: it is the caller who decides that")
        stand_ins: Choices = {role: name_of(policy) for role, policy in self.objects.items()}
        stand_ins |= {caller: CALLER} if caller else {}
        named = {key: value for key, value in self.chosen.items() if key not in stand_ins}
        quickest = QUICKEST if stepped and not named.get("gui") else {}
        choices = {**quickest, **with_policies(named), **stand_ins}
        self.scenario: Scenario = build_scenario(choices, self.functions)
        if strict:
            refuse_inert(Use(self.scenario.settings), named, self.config)
        if isinstance(base, str | os.PathLike):
            roles = tuple(role for role in ROLES if role not in stand_ins)
            for warning in changed_inputs(Path(base), self.scenario, roles):
                warnings.warn(warning, stacklevel=3)

    def connections(self) -> dict[Role, Connection]:
        return {role: user_connection(role, it, name_of(it)) for role, it in self.objects.items()}


def _plain(value: object) -> object:
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    raise InputError(f"{value!r} cannot be the value of a setting")
