"""From a policy's decisions to the steps that carry them out.

Each subtask becomes a step that computes, and each input, edge and result the steps of its route.
A divisible task that is split becomes two such branches. A leased job is one uplink step behind
all tasks, and its lease does the computing.
"""

from typing import NamedTuple

import numpy as np

from vectwin.twin.formats import CANDIDATES, NOBODY, Place, Progress, Route, Work
from vectwin.twin.runtime.arrays import Ints, Row, Rows
from vectwin.twin.runtime.jit import inlined, kernel, wide
from vectwin.twin.settings.limits import MAX_SUBTASKS
from vectwin.twin.settings.params import TaskParams
from vectwin.twin.state import STEP
from vectwin.twin.tiers import Tiers
from vectwin.twin.vehicles import speedup
from vectwin.twin.workload.classes import Classes, Kind
from vectwin.twin.workload.routes import LONGEST_ROUTE, Target, write_route, write_step

_LENT = -1000
"""Added to the priority of what a lender does for others, which comes after all of its own."""


class Answer(NamedTuple):
    """A slot's requests, with what the policy made of them.

    A task has one row, one for each of its subtasks, or none if it had no choice.
    """

    full_power_w: float
    rows: Rows  # OBSERVATION
    options: Rows  # OPTION [row, option]; may be empty if no action is above CANDIDATES
    nodes: Ints  # of those options
    actions: Ints
    allocations: Rows  # ALLOCATION by row, or empty


class _Branch(NamedTuple):
    """Some of a task's work, and the rows that say where it goes."""

    share: float
    row: int
    rows: int


@kernel
def place(
    steps: Rows, new: Rows, answer: Answer, classes: Classes,
    vehicles: Rows, rsus: Rows, params: TaskParams, tiers: Tiers | None,
) -> Rows:  # fmt: skip
    """The live `steps`, then those of the `new` tasks, then those of jobs for this slot alone."""
    room = len(steps)
    for vehicle in vehicles:
        room += vehicle.job_bits > 0
    for task in new:
        kind = classes.classes[task.task_class]
        room += 2 if tiers is None else LONGEST_ROUTE * kind.parts * (1 + kind.divisible)
    placed, computing = np.empty(room, STEP), np.empty(MAX_SUBTASKS, np.int64)
    for index in range(len(steps)):
        placed[index] = steps[index]
    at = _place_tasks(placed, len(steps), new, answer, classes, computing, rsus, params, tiers)
    for seat in range(len(vehicles)):
        vehicle = vehicles[seat]
        if vehicle.job_bits > 0:
            step, at = placed[at], at + 1
            write_step(step, Work.UPLINK, len(rsus) + seat, vehicle.job_rsu, vehicle.job_bits)
            step.seat, step.ready_s, step.direct = seat, 0.0, True
    return placed[:at]


@inlined
def _place_tasks(
    steps: Rows, at: int, new: Rows, answer: Answer, classes: Classes, computing: Ints,
    rsus: Rows, params: TaskParams, tiers: Tiers | None,
) -> int:  # fmt: skip
    """Write from `steps[at]` on. Returns the next free row."""
    row = 0
    for task in new:
        kind, first, rows = classes.classes[task.task_class], at, 0
        parts = classes.parts[kind.first_part : kind.first_part + kind.parts]
        while row + rows < len(answer.rows) and answer.rows[row + rows].task == task.task:
            rows += 1
        share = 1.0
        if kind.divisible and rows and len(answer.allocations) and answer.actions[row]:
            share = answer.allocations[row].fraction
        for is_rest in range(2):
            branch = _Branch(1 - share, row, 0) if is_rest else _Branch(share, row, rows)
            if branch.share:
                at = _expand(steps, at, task, parts, branch, answer, computing, rsus, params, tiers)
        task.steps, row = at - first, row + rows
        for index in range(task.steps):
            step = steps[first + index]
            step.seat, step.index, step.due_s = task.seat, index, task.offset_s + task.deadline_s
            is_lent = step.lender != NOBODY and step.source != len(rsus) + task.seat
            step.priority = kind.priority + _LENT * is_lent
            if not step.waits_for:
                step.ready_s = task.offset_s + params.decision_delay_s * (rows > 0)
    return at


@inlined
def _expand(
    steps: Rows, at: int, task: Row, parts: Rows, branch: _Branch, answer: Answer,
    computing: Ints, rsus: Rows, params: TaskParams, tiers: Tiers | None,
) -> int:  # fmt: skip
    """Write a branch's steps. `computing` gets the row of the step that computes each subtask."""
    home, incoming, largest = len(rsus) + task.seat, at, 0.0
    for part in parts:
        target, first = _target(answer, branch, part.subtask, home, tiers), at
        if part.kind == Kind.COMPUTE.value:
            share, step, at = branch.share * part.amount, steps[at], at + 1
            write_step(step, Work.COMPUTE, target.node, target.node, share * task.cycles)
            step.lender, computing[part.subtask] = target.lender, first
            for before in range(incoming, first):
                if not steps[before].successor:
                    _link(steps, before, first)
            if target.place == Place.RSU.value:
                step.weight, rsu = target.cpu_weight, rsus[target.node]
                rsu.demand_cycles += step.left / speedup(rsu, params)
            task.fraction += share * (target.action > 0)
            if target.action and share > largest:
                largest = share
                _note_place(task, target, answer.full_power_w)
        else:
            origin, goal, bits, after = _at_home(home), target, task.size_bits, NOBODY
            if part.kind == Kind.RESULT.value:
                origin, goal, bits, after = goal, origin, task.result_bits, computing[part.subtask]
            elif tiers is not None and part.kind == Kind.EDGE.value:
                origin = _target(answer, branch, part.source, home, tiers)
                bits, after = 1.0, computing[part.source]
            bits *= branch.share * part.amount
            at = write_route(steps, at, origin, goal, home, bits, tiers)
            if at == first and part.kind == Kind.EDGE.value:  # so that no step is in two lists
                write_step(steps[at], Work.SIGNAL, home, home, 0.0)
                at += 1
            for following in range(first, at):
                if after != NOBODY:
                    _link(steps, after, following)
                after = following
        for step in steps[first:at]:
            step.subtask, step.place = part.subtask, target.place
        if part.kind >= Kind.COMPUTE.value:
            incoming = at
    return at


@inlined
def _link(steps: Rows, before: int, after: int) -> None:
    """Make step `after` wait for step `before`."""
    if steps[before].successor:
        steps[after].sibling = before + steps[before].successor - after
    steps[before].successor = after - before
    steps[after].waits_for += 1


@inlined
def _at_home(home: int) -> Target:
    return Target(0, Place.LOCAL.value, Route.NONE.value, home, NOBODY, NOBODY, 1.0, 1.0)


@inlined
def _target(
    answer: Answer, branch: _Branch, subtask: int, home: int, tiers: Tiers | None
) -> Target:
    row = branch.row + (subtask if branch.rows > 1 else 0)
    action = wide(answer.actions[row]) if branch.rows else 0
    if not action:
        return _at_home(home)
    weight = power_share = 1.0
    if len(answer.allocations):
        weight = answer.allocations[row].cpu_weight
        power_share = min(answer.allocations[row].power_w / answer.full_power_w, 1.0)
    if tiers is not None and action > CANDIDATES:
        option, node = answer.options[row, action], wide(answer.nodes[row, action])
        where, route = wide(option.place), wide(option.route)
        via, lender = wide(answer.rows[row].agent), wide(option.lender)
        return Target(action, where, route, node, via, lender, weight, power_share)
    rsu = wide(answer.rows[row].rsu[action - 1])
    where, route = Place.RSU.value, Route.UPLINK.value
    return Target(action, where, route, rsu, rsu, NOBODY, weight, power_share)


@inlined
def _note_place(task: Row, target: Target, full_power_w: float) -> None:
    task.action, task.place, task.lender = target.action, target.place, target.lender
    task.rsu = target.node if target.place == Place.RSU.value else NOBODY
    task.cpu_weight, task.power_w = target.cpu_weight, target.power_share * full_power_w


@inlined
def keep_job_progress(job_steps: Rows, vehicles: Rows) -> None:
    for step in job_steps:
        vehicles[step.seat].job_bits = step.left if step.progress == Progress.OPEN.value else 0.0
