"""From the options of a slot's vehicles to the requests of their tasks and subtasks."""

import numpy as np

from vectwin.twin.engine.schedulers import rank
from vectwin.twin.formats import (
    ACTIONS,
    DETAIL,
    NOBODY,
    OBSERVATION,
    OPTION,
    Place,
    Progress,
    Work,
)
from vectwin.twin.monitoring.options import near_options
from vectwin.twin.runtime.arrays import Ints, Row, Rows
from vectwin.twin.runtime.jit import inlined, kernel, wide
from vectwin.twin.settings.params import FAIR, PRIORITY, TaskParams
from vectwin.twin.workload.classes import Classes, Kind

_FIRST_HOP = np.array([Work.COMPUTE, Work.UPLINK, Work.UPLINK, Work.MACRO_UP, Work.SIDELINK])
"""By `Route`."""


@kernel
def plain_requests(rows: Rows, params: TaskParams) -> tuple[Rows, Rows]:
    """The details and options that OBSERVATION `rows` imply, where no others came with them."""
    details, options = np.zeros(len(rows), DETAIL), np.zeros((len(rows), ACTIONS), OPTION)
    for i in range(len(rows)):
        details[i].deadline_s, details[i].subtask = params.deadline_s, NOBODY
        near_options(rows[i], options[i], params)
    return details, options


@kernel
def itemise(
    rows: Rows, options: Rows, nodes: Ints, new: Rows, cars: Rows, classes: Classes,
    by_subtask: bool,
) -> tuple[Rows, Rows, Rows, Ints]:  # fmt: skip
    """The rows, details, options and nodes of the tasks with a choice, or of their subtasks."""
    counts, width = np.zeros(len(rows), np.int64), options.shape[1]
    for i in range(len(rows)):
        kind = classes.classes[new[rows[i].task - new[0].task].task_class]
        for option in options[i, 1:]:
            if option.mask:
                counts[i] = kind.subtasks if by_subtask else 1
    total, at = counts.sum(), 0
    asked, details = np.empty(total, OBSERVATION), np.empty(total, DETAIL)
    offered, their_nodes = np.empty((total, width), OPTION), np.empty((total, width), np.int32)
    for i in range(len(rows)):
        task = new[rows[i].task - new[0].task]
        kind, vehicle = classes.classes[task.task_class], cars[task.seat]
        for subtask in range(counts[i]):
            asked[at], detail = rows[i], details[at]
            detail.deadline_s, detail.result_bits = task.deadline_s, task.result_bits
            detail.offset_s, detail.x, detail.y = task.offset_s, vehicle.x, vehicle.y
            detail.task_class, detail.priority = task.task_class, kind.priority
            detail.divisible, detail.subtask = kind.divisible, NOBODY
            if by_subtask and kind.graph_cycles:
                parts = classes.parts[kind.first_part : kind.first_part + kind.parts]
                _narrow_to(subtask, asked[at], detail, task, parts)
            for column in range(width):
                offered[at, column], their_nodes[at, column] = options[i, column], nodes[i, column]
                if options[i, column].place == Place.RSU.value and detail.result_bits:
                    offered[at, column].latency_s *= 2
            at += 1
    return asked, details, offered, their_nodes


@inlined
def _narrow_to(subtask: int, row: Row, detail: Row, task: Row, parts: Rows) -> None:
    """A subtask's size is all the data that enters it, and its result all that leaves."""
    detail.subtask, row.size_bits, detail.result_bits = subtask, 0.0, 0.0
    for part in parts:
        if part.kind == Kind.EDGE.value:
            row.size_bits += part.amount * (part.subtask == subtask)
            detail.result_bits += part.amount * (part.source == subtask)
        elif part.subtask == subtask:
            if part.kind == Kind.INPUT.value:
                row.size_bits += part.amount * task.size_bits
            elif part.kind == Kind.COMPUTE.value:
                row.cycles = part.amount * task.cycles
            else:
                detail.result_bits += part.amount * task.result_bits


@kernel
def count_what_is_ahead(
    rows: Rows, details: Rows, options: Rows, new: Rows, steps: Rows,
    rsus: int, cars: int, params: TaskParams,
) -> None:  # fmt: skip
    """Leave out of each option's waits the work that the task would be served before."""
    first, following = np.full(rsus + cars, NOBODY, np.int32), np.empty(len(steps), np.int32)
    for at in range(len(steps)):
        if steps[at].progress == Progress.OPEN.value and steps[at].source >= 0:
            following[at], first[steps[at].source] = first[steps[at].source], at
    for i in range(len(rows)):
        row, detail, seat = rows[i], details[i], new[rows[i].task - new[0].task].seat
        for option in options[i]:
            if not option.mask:
                continue
            work, at = _FIRST_HOP[option.route], first[rsus + seat]
            share = _share_ahead(steps, following, at, work, seat, PRIORITY, row, detail)
            if option.place == Place.LOCAL.value:
                option.cpu_wait_s *= share
            option.send_wait_s *= share
            if option.place == Place.RSU.value:
                work, at, is_fair = Work.COMPUTE.value, first[option.rsu], params.scheduler == FAIR
                owner, order = (seat, PRIORITY) if is_fair else (NOBODY, params.scheduler)
                if option.own_cycles or not is_fair:
                    share = _share_ahead(steps, following, at, work, owner, order, row, detail)
                option.own_cycles *= share * is_fair
                if not is_fair:
                    option.cpu_wait_s = share * option.backlog_cycles / option.cpu_hz
                    option.queues = 0.0


@inlined
def _share_ahead(
    steps: Rows, following: Ints, at: int, work: int, seat: int, scheduler: int,
    row: Row, detail: Row,
) -> float:  # fmt: skip
    """Of the `work` in the list of steps from `at` on that belongs to `seat`, or to anybody."""
    due_s, ahead, total = detail.offset_s + detail.deadline_s, 0.0, 0.0
    own = rank(scheduler, wide(detail.priority), 0.0, due_s, np.float64(row.cycles))
    while at != NOBODY:
        step = steps[at]
        if step.work == work and (seat == NOBODY or step.seat == seat):
            total += step.left
            if rank(scheduler, step.priority, min(step.ready_s, 0.0), step.due_s, step.left) <= own:
                ahead += step.left
        at = following[at]
    return ahead / total if total else 1.0
