"""A user's class as a controller."""

import inspect
from collections.abc import Callable
from functools import partial
from typing import Any, cast

import numpy as np
from msgspec.structs import replace

from vectwin.bridge import protocol
from vectwin.bridge.connections.transport import START_UP_S
from vectwin.bridge.protocol import Role
from vectwin.bridge.wire_settings import from_wire
from vectwin.controllers.catalog import user_policy
from vectwin.controllers.interface import (
    Bids,
    BreachError,
    Itineraries,
    Observation,
    Outcomes,
    Question,
)
from vectwin.controllers.offloading.aggregation import federated_model
from vectwin.controllers.serving.loader import import_module
from vectwin.controllers.serving.watchdog import HangError, PolicyThread
from vectwin.twin.formats import TASK
from vectwin.twin.runtime.errors import InputError, RunError, unknown
from vectwin.twin.runtime.tracebacks import users_traceback
from vectwin.twin.settings.open_keys import fresh_arguments
from vectwin.twin.settings.schema import Settings


def question_in(
    message: protocol.Slot | protocol.Dispatch, settings: Settings
) -> Observation | Bids:
    if isinstance(message, protocol.Slot):
        return Observation(message.requests(), message.slot, settings)
    return Bids(message.round(), message.slot)


class UserController:
    """For a `file.py:Class`, a `module:Class`, a class, or an object that is used as it is."""

    def __init__(self, role: Role, policy: object, arguments: dict[str, Any] | None = None) -> None:
        self._role, self._given, self._arguments = role, policy, arguments or {}
        self._label = policy if isinstance(policy, str) else name_of(policy)
        self._policy: Any = None
        self.limit_s = Settings().timeout_s

    def answer(self, message: protocol.Message) -> protocol.Message:
        try:
            return self._answer(message)
        except (InputError, RunError) as error:
            return protocol.Failure(str(error), bad_input=isinstance(error, InputError))

    def after_reply(self) -> None:
        pass

    def _answer(self, message: protocol.Message) -> protocol.Message:
        match message:
            case protocol.Slot() if self._role == "offload":
                self._when = f"in slot {message.slot}"
                if message.outcomes:
                    self._hook("on_outcomes", Outcomes(np.frombuffer(message.outcomes, TASK)))
                return self._act(question_in(message, self._settings))
            case protocol.Dispatch() if self._role == "dispatch":
                self._when = f"in slot {message.slot}"
                orders = self._act(question_in(message, self._settings))
                if not message.itineraries:
                    return orders
                routed = self._act(Itineraries(message.round(), message.slot), "route")
                return replace(orders, routes=cast(protocol.Orders, routed).routes)
            case protocol.Start():
                self._start(from_wire(message))
                return self._ready()
            case protocol.EndEpisode():
                self._when = "after the last slot"
                self._hook("on_episode_end")
                return (
                    protocol.Update([], [], b"", 0) if self._role == "offload" else protocol.Done()
                )
            case protocol.Update():  # averaging the agents' weights stays our job
                return federated_model(message)
        raise RunError(f"unexpected {type(message).__name__} message")

    def _start(self, settings: Settings) -> None:
        self._policy = self._made(self._loaded(settings))
        self._hook("on_start", settings)

    def _ready(self) -> protocol.Ready:
        learns, offloads = hasattr(self._policy, "on_outcomes"), self._role == "offload"
        routes = not offloads and hasattr(self._policy, "route")
        return protocol.Ready(protocol.VERSION, learns, offloads, offloads, not offloads, routes)

    def _loaded(self, settings: Settings) -> Any:
        """The class, or the object that was given."""
        self._when, self._settings = "before slot 0", settings
        self._thread, policy = PolicyThread(), self._given
        if isinstance(policy, str):
            self.limit_s = max(settings.timeout_s, START_UP_S)  # it may import torch
            policy = self._load(policy)
        self.limit_s = settings.timeout_s
        if not callable(getattr(policy, "act", None)):
            raise InputError(f"the policy {self._label} has no method act()")
        return policy

    def _made(self, policy: Any, **offered: object) -> Any:
        """A class gets its arguments, and those of `offered` that it has a parameter for."""
        if not isinstance(policy, type):
            return policy
        signature = inspect.signature(policy)
        keywords = {name: value for name, value in offered.items() if name in signature.parameters}
        keywords |= fresh_arguments(self._arguments)
        try:
            signature.bind(**keywords)
        except TypeError as error:
            given = f"the arguments {', '.join(self._arguments)}" if self._arguments else ""
            raise InputError(
                f"the policy {self._label} must take {given or 'no arguments'}: {error}; "
                "its arguments are the args of [policy.NAME]"
            ) from None
        return self._call("__init__()", partial(policy, **keywords))

    def _load(self, policy: str) -> Any:
        found = user_policy(policy)
        assert found
        try:
            module = self._call("its import", partial(import_module, found))
        except RunError as error:
            raise InputError(f"cannot load the policy {policy}: {error}") from None
        if not hasattr(module, found.name):
            classes = [name for name, value in vars(module).items() if hasattr(value, "act")]
            if not classes:
                raise InputError(f"{found.source} has no class '{found.name}', nor any with act()")
            raise InputError(f"{found.source}: {unknown('class', found.name, classes)}")
        return getattr(module, found.name)

    def _act(self, question: Question, method: str = "act") -> protocol.Message:
        def answer() -> protocol.Message | BreachError:
            actions = getattr(self._policy, method)(question)
            try:
                return question.answer(actions)
            except BreachError as breach:
                return breach

        answered = self._call(f"{method}()", answer) if len(question) else question.answer(())
        if isinstance(answered, BreachError):
            code = getattr(inspect.unwrap(getattr(self._policy, method)), "__code__", None)
            place = f'\n  File "{code.co_filename}", line {code.co_firstlineno}' if code else ""
            raise RunError(f"{self._when}, {method}() returned {answered}{place}")
        return answered

    def _hook(self, name: str, *arguments: object) -> Any:
        hook = getattr(self._policy, name, None)
        return self._call(f"{name}()", partial(hook, *arguments)) if hook else None

    def _call[Result](self, what: str, function: Callable[[], Result]) -> Result:
        try:
            return self._thread.call(function, self.limit_s)
        except HangError as hang:
            fault = f"hung: it did not return within {self.limit_s:g} s (see timeout_s)\n{hang}"
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            fault = f"raised {type(error).__name__}\n{users_traceback(error)}"
        raise RunError(f"{self._when}, {what} {fault}")


def name_of(policy: object) -> str:
    """Of a class or its object, as `module:Class`."""
    kind = policy if isinstance(policy, type) else type(policy)
    return f"{kind.__module__}:{kind.__name__}"
