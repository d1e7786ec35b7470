"""What all the environments do: runs of one scenario, with the agents in a controller's place."""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any, ClassVar

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike

from vectwin.bridge.connections.caller import CallerConnection
from vectwin.bridge.protocol import Role
from vectwin.bridge.recording.recorder import Recorder
from vectwin.bridge.session import Session
from vectwin.controllers.interface import Question
from vectwin.controllers.offloading.aggregation import federated_model
from vectwin.controllers.serving.user_policy import question_in
from vectwin.tools.api.choices import Base, RunRequest
from vectwin.tools.envs.fleet_size import peak_vehicles
from vectwin.tools.envs.padding import LARGEST_FEATURE, Padded, PaddedQuestion
from vectwin.tools.runs.run import open_run
from vectwin.tools.runs.traces import cached_trace
from vectwin.twin.runtime.arrays import Floats, Ints
from vectwin.twin.runtime.errors import InputError
from vectwin.twin.settings.parsing import Choices

DRAWN_SEEDS = range(2_000_000, 2**31)
"""Of the episodes that get none, so that they repeat no user's evaluation and no training's."""
MAX_VALUES = 2**28
"""In one step's observations, which then take 1 GiB."""


class Episodes(ABC):
    """The agents are the RSUs, or else there is one agent for all."""

    role: ClassVar[Role]
    features: ClassVar[int]
    actions: ClassVar[int]
    counters: ClassVar[tuple[str, str]]  # in the summary: of masked actions, and of lack of room
    recorder: ClassVar[type[Recorder]] = Recorder
    _asked: PaddedQuestion

    def __init__(
        self, base: Base, choices: Mapping[str, Any], per_rsu: bool, rows: int | None, traces: int
    ) -> None:
        self._plan = RunRequest(base, choices, self.role, stepped=True)
        self.settings = settings = self._plan.scenario.settings
        if not settings.rsus:
            raise InputError("an environment needs RSUs")
        self.agents = settings.rsus if per_rsu else 1
        most = MAX_VALUES // (self.agents * self.features)
        self._is_capped = rows is not None
        if rows is None:
            rows = min(self._enough_rows(peak_vehicles(self._plan.scenario)), most)
        self.rows = rows
        if not (isinstance(self.rows, int | np.integer) and 1 <= self.rows <= most):
            raise InputError(f"rows must be a whole number from 1 to {most}, not {self.rows!r}")
        if not (isinstance(traces, int | np.integer) and traces >= 0):
            raise InputError(f"traces must be a whole number from 0 up, not {traces!r}")
        if traces and (settings.alters_traffic or settings.traffic.trace):
            raise InputError("traces need dispatch='none', no road closures and no traffic.trace")
        self._traces = int(traces)
        self._session: Session | None = None
        self.first_seed: int | None = self._plan.chosen.get("seed")

    @abstractmethod
    def _enough_rows(self, vehicles: int) -> int: ...

    @abstractmethod
    def _describe(self, question: Any) -> tuple[Floats, Ints]:
        """Each row's features, and its RSU."""

    @abstractmethod
    def _advance(self, session: Session, chosen: Ints) -> Floats:
        """Go on to the next question. Returns the whole reward, then each RSU's."""

    def spaces(self) -> tuple[spaces.Space[Any], spaces.Space[Any]]:
        """Of one agent's observations and actions."""
        observations = spaces.Box(0.0, LARGEST_FEATURE, (self.rows, self.features))
        return observations, spaces.MultiDiscrete([self.actions] * self.rows)

    def reset(self, seed: int | None, rng: np.random.Generator) -> Padded:
        self.close()
        seed = int(rng.integers(DRAWN_SEEDS.start, DRAWN_SEEDS.stop)) if seed is None else seed
        choices: Choices = {"seed": int(seed) % DRAWN_SEEDS.stop}
        if self._traces:
            traffic = {"seed": DRAWN_SEEDS[choices["seed"] % self._traces]}
            choices["traffic.trace"] = cached_trace(self._plan.scenario.changed(traffic))
        self.first_seed, self._connection = None, CallerConnection(self.role, federated_model)
        connections = self._plan.connections() | {self.role: self._connection}
        scenario = self._plan.scenario.changed(choices)
        self._session = open_run(scenario, given=connections, recorder=self.recorder)
        self._session.loop.recorder.decisions |= dict.fromkeys(self.counters, 0)
        self._session.start()
        self._reach_question(self._session)
        if self._session.done:
            raise InputError("the run ends before the first decision; raise its duration")
        return self._observe(self._session)

    def _reach_question(self, session: Session) -> None:
        while not (session.done or self._connection.question):
            session.step()

    def step(self, actions: ArrayLike) -> tuple[Padded, Floats]:
        session, asked = self.running(), self._asked
        if not self._take(asked, actions):
            return asked.page, np.zeros(1 + self.settings.rsus)
        chosen = self._feasible(asked.question, asked.chosen)
        masked = asked.masked + int(np.count_nonzero(chosen != asked.chosen))
        for counter, count in zip(self.counters, (masked, asked.unseen), strict=True):
            session.loop.recorder.decisions[counter] += count
        rewards = self._advance(session, chosen)
        return self._observe(session), rewards

    def decide(self, question: Question, predict: Callable[[Floats], ArrayLike]) -> Ints:
        """What steps would make of the agents' actions, which `predict` gives for features."""
        asked = self._padded(question)
        while not self._take(asked, predict(asked.page.features)):
            pass
        return self._feasible(question, asked.chosen)

    def _padded(self, question: Question) -> PaddedQuestion:
        features, owners = self._describe(question)
        if self.agents > 1 and owners.max(initial=0) >= self.agents:
            raise InputError(f"the environment has agents for {self.agents} RSUs, and no more")
        return PaddedQuestion(question, features, owners, (self.agents, self.rows))

    def _take(self, asked: PaddedQuestion, actions: ArrayLike) -> bool:
        """Returns False if the question has a further page for the agents."""
        asked.take(actions)
        if asked.unseen and not self._is_capped:
            asked.turn_page()
            return False
        if asked.unseen:
            warnings.warn(self._overflow_warning(asked.question), stacklevel=4)
        return True

    def _overflow_warning(self, question: Question) -> str:
        return (
            f"with rows={self.rows}, some {question.noun}s reach no agent and get action 0; "
            "leave rows out to decide all of them"
        )

    def _feasible(self, question: Any, chosen: Ints) -> Ints:
        """With 0 for the actions that are allowed one by one, but not together."""
        return chosen

    def _observe(self, session: Session) -> Padded:
        if session.done:
            features, mask, places = self._padded(self._asked.question).page
            features[:], mask[..., 1:] = 0, False
            return Padded(features, mask, places)
        assert self._connection.question
        self._asked = self._padded(question_in(self._connection.question, self.settings))
        return self._asked.page

    @property
    def summary(self) -> dict[str, Any] | None:
        """Of the episode, once it is over. It lacks the wall time, which no seed repeats."""
        if not (self._session and self._session.summary):
            return None
        summary = {k: v for k, v in self._session.summary.items() if not k.endswith("_wall_s")}
        if summary["decisions"][self.counters[1]]:
            summary["warnings"] = [
                *summary["warnings"],
                self._overflow_warning(self._asked.question),
            ]
        return summary

    @property
    def question(self) -> Any:
        self.running()
        return self._asked.question

    def padded(self, actions: ArrayLike) -> Ints:
        """[agent, row] from one action for each row of `question`."""
        self.running()
        return self._asked.spread(actions)

    def running(self) -> Session:
        if not self._session or self._session.done:
            raise InputError("there is no episode under way; call reset()")
        return self._session

    def close(self) -> None:
        if self._session:
            self._session.close()
        self._session = None


class TrainedPolicy:
    """An environment's agents as a policy."""

    def __init__(self, episodes: Episodes, predict: Callable[[Floats], ArrayLike]) -> None:
        self._episodes, self._predict = episodes, predict

    def act(self, question: Question) -> Ints:
        return self._episodes.decide(question, self._predict)
