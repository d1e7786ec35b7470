"""What all the environments do: runs of one scenario, with the agents in a controller's place."""

import copy
import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from functools import cached_property, partial
from typing import Any, ClassVar, Self

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike

from vectwin.bridge.connections.caller import CallerConnection
from vectwin.bridge.loop import Loop
from vectwin.bridge.protocol import Role
from vectwin.bridge.recording.recorder import Recorder
from vectwin.bridge.session import Session
from vectwin.controllers.interface import BreachError, Decision, Question, whole_numbers
from vectwin.controllers.offloading.aggregation import federated_model
from vectwin.controllers.serving.user_policy import question_in
from vectwin.tools.api.choices import Base, RunRequest
from vectwin.tools.envs.fleet_size import peak_vehicles
from vectwin.tools.envs.graph import Graph, graph_of, state_of
from vectwin.tools.envs.padding import LARGEST_FEATURE, Padded, PaddedQuestion
from vectwin.tools.runs.run import open_run
from vectwin.tools.runs.traces import cached_trace
from vectwin.twin.runtime.arrays import Bools, Floats, Ints, Rows
from vectwin.twin.runtime.errors import InputError
from vectwin.twin.settings.parsing import Choices

DRAWN_SEEDS = range(2_000_000, 2**31)
"""Of the episodes that get none, so that they repeat no user's evaluation and no training's."""
MAX_VALUES = 2**28
"""In one step's observations, which then take 1 GiB."""


def episode_seed(seed: int | None, rng: np.random.Generator) -> int:
    if seed is None:
        return int(rng.integers(DRAWN_SEEDS.start, DRAWN_SEEDS.stop))
    return int(seed) % DRAWN_SEEDS.stop


class Episodes(ABC):
    """The `team` is "one" agent for all, the "rsus", or in offloading the "vehicles"."""

    role: ClassVar[Role]
    counters: ClassVar[tuple[str, str]]  # in the summary: of masked actions, and of lack of room
    recorder: ClassVar[type[Recorder]] = Recorder
    features: int
    actions: int
    wants_options = False
    is_by_row = False
    """Whether an agent gets one row a step, and its spaces have no axis for rows."""
    _asked: PaddedQuestion

    def __init__(
        self, base: Base, choices: Mapping[str, Any], team: str, rows: int | None, traces: int
    ) -> None:
        self._plan, self._team = RunRequest(base, choices, self.role, stepped=True), team
        self.scenario = self._plan.scenario
        self.settings = settings = self.scenario.settings
        if not settings.rsus:
            raise InputError("an environment needs RSUs")
        self.names = self._lay_out()
        self.agents = len(self.names)
        most = MAX_VALUES // (self.agents * self.features)
        self.is_capped = rows is not None
        self.rows = min(self._enough_rows(self.vehicles), most) if rows is None else rows
        if not (isinstance(self.rows, int | np.integer) and 1 <= self.rows <= most):
            raise InputError(f"rows must be a whole number from 1 to {most}, not {self.rows!r}")
        if not (isinstance(traces, int | np.integer) and traces >= 0):
            raise InputError(f"traces must be a whole number from 0 up, not {traces!r}")
        if traces and (settings.alters_traffic or settings.traffic.trace):
            raise InputError("traces need dispatch='none', no road closures and no traffic.trace")
        self.row_shape = () if self.is_by_row else (int(self.rows),)
        self.action_shape = self._action_space().shape or ()
        self.traces = int(traces)
        self._trace_paths: dict[int, str] = {}
        self._session: Session | None = None
        self.first_seed: int | None = self._plan.chosen.get("seed")

    @cached_property
    def vehicles(self) -> int:
        """The most that are on the road at once."""
        return peak_vehicles(self.scenario)

    def _lay_out(self) -> list[str]:
        """Settle `features` and `actions`. Returns the agents' names."""
        return ["all"] if self._team == "one" else [f"rsu_{n}" for n in range(self.settings.rsus)]

    @abstractmethod
    def _enough_rows(self, vehicles: int) -> int: ...

    @abstractmethod
    def _describe(self, question: Any) -> tuple[Floats, Ints]:
        """Each row's features, and its RSU."""

    @abstractmethod
    def _advance(self, session: Session, chosen: Ints) -> Floats:
        """Go on to the next question. Returns the whole reward, then each agent's."""

    def spaces(self) -> tuple[spaces.Space[Any], spaces.Space[Any]]:
        """Of one agent's observations and actions."""
        observations = spaces.Box(0.0, LARGEST_FEATURE, (*self.row_shape, self.features))
        return observations, self._action_space()

    def _action_space(self) -> Any:
        if self.is_by_row:
            return spaces.Discrete(self.actions)
        return spaces.MultiDiscrete([self.actions] * self.rows)

    def trace(self, number: int) -> str:
        """One slot longer than an episode, for the observation that ends it."""
        if number not in self._trace_paths:
            duration = self.settings.duration + self.settings.slot_s
            traffic = self.scenario.changed({"seed": DRAWN_SEEDS[number], "duration": duration})
            self._trace_paths[number] = cached_trace(traffic)
        return self._trace_paths[number]

    def reset(self, seed: int) -> Padded:
        self.close()
        choices: Choices = {"seed": seed}
        if self.traces:
            choices["traffic.trace"] = self.trace(seed % self.traces)
        self._seed, self.first_seed = seed, None
        self._answers: list[tuple[Any, ...]] = []
        self._connection = CallerConnection(self.role, federated_model, self.wants_options)
        connections = self._plan.connections() | {self.role: self._connection}
        session = open_run(
            self.scenario.changed(choices), given=connections, recorder=self.recorder
        )
        self._session = session
        session.loop.recorder.decisions |= dict.fromkeys(self.counters, 0)
        session.start()
        self._reach_question(session)
        if session.done:
            raise InputError("the run ends before the first decision; raise its duration")
        session.afterwards = partial(_look_ahead, self._connection)
        return self._observe(session)

    def _reach_question(self, session: Session) -> None:
        while not (session.done or self._connection.question):
            session.step()

    def step(self, actions: ArrayLike) -> tuple[Padded, Floats]:
        session, asked = self.running(), self._asked
        if not self._take(asked, self.by_row(actions, self.agents)):
            return asked.page, np.zeros(1 + self.agents)
        return self._carry_out(session, asked)

    def _carry_out(self, session: Session, asked: PaddedQuestion) -> tuple[Padded, Floats]:
        self._answers.append(asked.answer)
        chosen = self._feasible(asked.question, asked.chosen)
        masked = asked.masked + int(np.count_nonzero(chosen != asked.chosen))
        for counter, count in zip(self.counters, (masked, asked.unseen), strict=True):
            session.loop.recorder.decisions[counter] += count
        rewards = self._advance(session, chosen)
        return self._observe(session), rewards

    def by_row(self, actions: ArrayLike, agents: int) -> Any:
        """[agent, row, ...] from an action of the action space for each agent."""
        given = np.asarray(actions)
        if given.shape != (agents, *self.action_shape):
            shape = given.shape[1:]
            raise BreachError(f"an agent's action has the shape {shape}, not {self.action_shape}")
        return given[:, None] if self.is_by_row else given

    def squeezed(self, pages: Rows) -> Rows:
        """Features or masks [agent, row, ...], without the axis of rows if the spaces have none."""
        return pages[:, 0] if self.is_by_row else pages

    def decide(self, question: Question, predict: Callable[[Floats], ArrayLike]) -> Ints | Decision:
        """What steps would make of the agents' actions, which `predict` gives for observations."""
        asked, is_whole = self._padded(question, None), False
        while not is_whole:
            actions = predict(self.squeezed(asked.page.features))
            is_whole = self._take(asked, self.by_row(actions, self.agents))
        return self._decision(asked)

    def _decision(self, asked: PaddedQuestion) -> Ints | Decision:
        return self._feasible(asked.question, asked.chosen)

    def _padded(self, question: Question, session: Session | None) -> PaddedQuestion:
        features, rsus = self._describe(question)
        owners, allowed = self._agents_of(question.rows, rsus, session), self._allowed(question)
        return PaddedQuestion(question, features, allowed, owners, (self.agents, self.rows))

    def _allowed(self, question: Question) -> Bools:
        return question.allowed.copy()

    def _agents_of(self, rows: Rows, rsus: Ints, session: Session | None) -> Ints:
        """Whose each of the `rows` is. There is no `session` if the agents serve as a policy."""
        if self._team == "one":
            return np.zeros_like(rsus)
        if rsus.max(initial=0) >= self.settings.rsus:
            raise InputError(
                f"the environment has agents for {self.settings.rsus} RSUs, and no more"
            )
        return rsus

    def _take(self, asked: PaddedQuestion, actions: Any) -> bool:
        """Returns False if the question has a further page for the agents."""
        asked.take(actions)
        if asked.unseen and not self.is_capped:
            asked.turn_page()
            return False
        if asked.unseen:
            warnings.warn(self.overflow_warning(asked.question.noun), stacklevel=5)
        return True

    def overflow_warning(self, noun: str) -> str:
        return (
            f"with rows={self.rows}, some {noun}s reach no agent and get action 0; "
            "leave rows out to decide all of them"
        )

    def _feasible(self, question: Any, chosen: Ints) -> Ints:
        """With 0 for the actions that are allowed one by one, but not together."""
        return chosen

    def _observe(self, session: Session) -> Padded:
        if not (message := self._connection.question):  # the traffic has ended
            return self._asked.blank_page()
        self._asked = self._padded(question_in(message, self.settings), session)
        return self._asked.page

    @property
    def summary(self) -> dict[str, Any] | None:
        """Of the episode, once it is over. It lacks the wall time, which no seed repeats."""
        if not (self._session and self._session.summary):
            return None
        summary = {k: v for k, v in self._session.summary.items() if not k.endswith("_wall_s")}
        if summary["decisions"][self.counters[1]]:
            overflow = self.overflow_warning(self._asked.question.noun)
            summary["warnings"] = [*summary["warnings"], overflow]
        return summary

    @property
    def question(self) -> Any:
        self.running()
        return self._asked.question

    def padded(self, actions: Any) -> Any:
        """Each agent's action, from one for each row of `question`."""
        count = len(self.question)
        chosen = whole_numbers(actions, count, "row", self.actions) if count else np.zeros(0)
        return self._asked.spread(chosen.astype(np.int64)).reshape(self.agents, *self.action_shape)

    def state(self) -> Floats:
        return state_of(self._begun().twin.topology(), self.scenario, self.vehicles)

    def graph(self) -> Graph:
        world, rows = self._begun().twin.topology(), self._asked.question.rows
        askers = rows["vehicle"] if self._connection.question else rows["vehicle"][:0]
        return graph_of(world, self.scenario, askers)

    def _begun(self) -> Session:
        return self._session or self.running()

    def running(self) -> Session:
        if not self._session or self._session.done:
            raise InputError("there is no episode under way; call reset()")
        return self._session

    def close(self) -> None:
        if self._session:
            self._session.close()
        self._session = None

    def __deepcopy__(self, _: dict[int, Any]) -> Self:
        """SUMO cannot be copied, so the copy plays the episode again, up to where this one is."""
        other = copy.copy(self)
        other._session = None
        if not self._session:
            return other
        if not all(isinstance(policy, type) for policy in self._plan.objects.values()):
            raise InputError("to copy an episode, give the other policy as a class, not an object")
        other.reset(self._seed)
        for answer in self._answers:
            other._asked.answer = answer
            other._carry_out(other.running(), other._asked)
        other._asked = copy.copy(self._asked)
        other._asked.answer = copy.deepcopy(self._asked.answer)
        return other


def _look_ahead(connection: CallerConnection, loop: Loop) -> None:
    """Go on past the end to the next question, from which a learner estimates what would follow."""
    while loop.begin_slot() and not connection.question:
        loop.end_slot()


class TrainedPolicy:
    """An environment's agents as a policy."""

    def __init__(self, episodes: Episodes, predict: Callable[[Floats], ArrayLike]) -> None:
        self._episodes, self._predict = episodes, predict

    def act(self, question: Question) -> Ints | Decision:
        return self._episodes.decide(question, self._predict)
