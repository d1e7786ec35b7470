"""Offloading as episodes. A step is a slot, and a row is a new task or one of its subtasks."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike
from scipy.special import pdtrik

from vectwin.bridge.protocol import Actions
from vectwin.bridge.session import Session
from vectwin.controllers.interface import BreachError, Decision, Observation, Question
from vectwin.tools.api.choices import Base
from vectwin.tools.envs.continuous import FIELDS, allocated_fields, decoded, encoded
from vectwin.tools.envs.episodes import Episodes
from vectwin.tools.envs.features import describe_rows, feature_names, most_subtasks, option_names
from vectwin.tools.envs.padding import PaddedQuestion, sum_by_owner
from vectwin.twin.formats import ALLOCATION, NOBODY
from vectwin.twin.runtime.arrays import Bools, Floats, Ints, Rows, grown
from vectwin.twin.runtime.errors import InputError, unknown
from vectwin.twin.settings.limits import peak_surge
from vectwin.twin.settings.params import TaskParams
from vectwin.twin.workload.allocations import usual_allocations

OVERFLOW_CHANCE = 1e-7
"""That an agent's tasks of one slot are more than the default number of rows."""
STEPS = ("slot", "task")


class OffloadEpisodes(Episodes):
    role, counters = "offload", ("masked", "overflow")

    def __init__(
        self, base: Base, choices: Mapping[str, Any], team: str, rows: int | None, traces: int,
        step: str, allocate: str | Sequence[str] | None,
    ) -> None:  # fmt: skip
        if step not in STEPS:
            raise unknown("step", str(step), STEPS)
        if step == "task" and rows is not None:
            raise InputError("with step='task' an agent has one row; leave rows out")
        self._allocate, self.is_by_row = allocate, step == "task"
        self._seats: Ints = np.zeros(0, np.int32)  # by the vehicle's number
        super().__init__(base, choices, team, rows, traces)

    def _lay_out(self) -> list[str]:
        settings = self.settings
        self.fields = allocated_fields(settings, self._allocate)
        self.feature_names, self.option_names = feature_names(settings), option_names(settings)
        self.features, self.actions = len(self.feature_names), len(self.option_names)
        remote = (f"{option}: allowed" for option in self.option_names[1:])
        self._allowed_columns = [self.feature_names.index(name) for name in remote]
        self.params, self.wants_options = TaskParams.of(settings), settings.needs_options
        self.shape = (self.features, len(settings.task_classes)) if self.wants_options else None
        """What `describe_rows` takes."""
        if self._team == "vehicles":
            return [f"vehicle_{seat}" for seat in range(max(self.vehicles, 1))]
        # Out of every RSU's range, a task may still have the macro cell or a lender.
        reaches = settings.v2v.enabled or (settings.cloud.enabled and settings.cloud.macro)
        return super()._lay_out() + ["base_station"] * (reaches and self._team == "rsus")

    def _enough_rows(self, vehicles: int) -> int:
        if self.is_by_row:
            return 1
        settings, vehicles = self.settings, 1 if self._team == "vehicles" else vehicles
        per_slot = settings.tasks.load * settings.slot_s
        beats = [k.rate_per_s * per_slot for k in settings.task_classes if k.arrivals == "periodic"]
        if settings.plugins.workload:
            beats = []
        mean = settings.task_rate_per_s * settings.slot_s * peak_surge(settings) - sum(beats)
        least = 0.1 if beats or self._team == "vehicles" else 1
        tasks = math.ceil(pdtrik(1 - OVERFLOW_CHANCE, max(vehicles * mean, least)))
        tasks += vehicles * sum(math.ceil(beat) for beat in beats)
        return int(tasks * max(most_subtasks(settings), 1))

    def _action_space(self) -> Any:
        if not self.fields:
            return super()._action_space()
        return spaces.Box(-1.0, 1.0, (*self.row_shape, self.actions + len(self.fields)))

    def _describe(self, question: Observation) -> tuple[Floats, Ints]:
        rows, details, options = question.requests if self.wants_options else question.given
        if not len(rows):
            return np.zeros((0, self.features), np.float32), rows["agent"].copy()
        if self.wants_options and (
            options.shape[1] != self.actions
            or details["task_class"].max() >= len(self.settings.task_classes)
            or details["subtask"].max() >= most_subtasks(self.settings)
        ):
            raise InputError("the run has other places, classes or subtasks than the environment")
        rows, details, options = rows.copy(), details.copy(), options.copy()  # compiled as writable
        return describe_rows(rows, details, options, self.shape, self.params), rows["agent"].copy()

    def _allowed(self, question: Question) -> Bools:
        if not len(question):
            return np.zeros((0, self.actions), bool)
        return question.allowed[:, : self.actions].copy()

    def mask_of(self, observations: ArrayLike) -> Bools:
        """[..., option] from [..., feature]."""
        seen = np.asarray(observations)
        mask = np.ones((*seen.shape[:-1], self.actions), bool)
        mask[..., 1:] = seen[..., self._allowed_columns] != 0
        return mask

    def _agents_of(self, rows: Rows, rsus: Ints, session: Session | None) -> Ints:
        if self._team == "vehicles":
            # A policy is not told the seats, so in a run the vehicles are dealt to the agents.
            if session:
                self._note_seats(session)
            owners = self._seats[rows["vehicle"]] if session else rows["vehicle"]
            return np.asarray(owners % np.int32(self.agents))
        rsus = super()._agents_of(rows, rsus, session)
        if self.agents > self.settings.rsus:
            return np.where(rsus == NOBODY, self.settings.rsus, rsus)
        return rsus

    def _note_seats(self, session: Session) -> None:
        world = session.twin.topology()
        numbers = world.cars.vehicle[: len(world.seats)]
        if numbers.max(initial=-1) >= len(self._seats):
            self._seats = grown(self._seats, 2 * numbers.max() + 1)
        self._seats[numbers] = world.seats

    def _take(self, asked: PaddedQuestion, actions: Any) -> bool:
        if self.fields:
            actions, allocations = decoded(actions, asked.page.mask, self.fields, self.settings)
            if asked.allocations is None:
                asked.allocations = usual_allocations(len(asked.question), self.settings)
            places = asked.page.places
            asked.allocations[places >= 0] = allocations.ravel()[places[places >= 0]]
        return super()._take(asked, actions)

    def _decision(self, asked: PaddedQuestion) -> Decision:
        if asked.allocations is None or not len(asked.question):
            return Decision(asked.chosen)
        given = {field: asked.allocations[field] for field in self.fields}
        if "fraction" in given:
            given["fraction"] = np.where(asked.question.divisible, given["fraction"], 1.0)
        return Decision(asked.chosen, **given)

    def _advance(self, session: Session, chosen: Ints) -> Floats:
        asked, plain = self._asked, Actions(session.twin.slot, chosen.tobytes())
        self._connection.answer(
            asked.question.answer(self._decision(asked)) if self.fields else plain
        )
        ended = session.step()
        if self._team == "vehicles":
            owners = self._seats[ended["vehicle"]] % np.int32(self.agents)
        else:
            owners = self._agents_of(ended, ended["agent"].copy(), session)
        return sum_by_owner(ended["reward"].copy(), owners, self.agents)

    def padded(self, actions: Decision | ArrayLike) -> Any:
        question = self.question
        if isinstance(actions, Decision):
            for field in set(FIELDS) - set(self.fields):
                if getattr(actions, field) is not None:
                    raise BreachError(f"the Decision has a {field}, which allocate does not name")
        if not (self.fields and len(question)):
            chosen = actions.option if isinstance(actions, Decision) else actions
            shape = self.agents, *self.action_shape
            return np.zeros(shape) if self.fields else super().padded(chosen)
        answer = question.answer(actions)
        allocations = np.frombuffer(answer.allocations, ALLOCATION)
        numbers = encoded(
            np.frombuffer(answer.actions, np.uint8),
            allocations if len(allocations) else usual_allocations(len(question), self.settings),
            self.actions, self.fields, self.settings,
        )  # fmt: skip
        return self._asked.spread(numbers).reshape(self.agents, *self.action_shape)
