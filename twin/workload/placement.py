"""From a decision to the steps that carry it out. No other code knows a route.

| Work | Steps |
|---|---|
| A local task | compute in its vehicle |
| An offloaded task | transfer to the RSU, then compute there |
| A leased job | transfer to the RSU, behind all tasks; its lease does the computing |
"""

import numpy as np

from vectwin.twin.formats import NOBODY
from vectwin.twin.runtime.arrays import Ints, Row, Rows
from vectwin.twin.runtime.jit import inlined, kernel
from vectwin.twin.settings.params import TaskParams
from vectwin.twin.state import STEP, Progress, Work
from vectwin.twin.vehicles import speedup

_LONGEST_ROUTE = 2
"""The most steps that `_route` writes for one task. Kernels do not check their indices."""


@kernel
def place(
    steps: Rows, new: Rows, observation: Rows, actions: Ints,
    vehicles: Rows, rsus: Rows, params: TaskParams,
) -> Rows:  # fmt: skip
    """The live `steps`, then those of the `new` tasks, then those of jobs for this slot alone."""
    jobs = 0
    for vehicle in vehicles:
        jobs += vehicle.job_bits > 0
    placed, at = np.empty(len(steps) + _LONGEST_ROUTE * len(new) + jobs, STEP), len(steps)
    for index in range(at):
        placed[index] = steps[index]
    for i in range(len(observation)):
        if actions[i]:
            task = new[observation[i].task - new[0].task]
            task.action, task.rsu = actions[i], observation[i].rsu[actions[i] - 1]
            rsus[task.rsu].demand_cycles += task.cycles / speedup(rsus[task.rsu], params)
    for task in new:
        task.steps = _route(task, placed, at, len(rsus))
        for index in range(at, at + task.steps):
            placed[index].due_s = task.offset_s + task.deadline_s
            placed[index].continued = index + 1 < at + task.steps
        placed[at].ready_s = task.offset_s + params.decision_delay_s * (task.agent != NOBODY)
        at += task.steps
    for seat in range(len(vehicles) if jobs else 0):
        if vehicles[seat].job_bits > 0:
            _step(placed[at], seat, Work.TRANSFER, vehicles[seat].job_rsu, vehicles[seat].job_bits)
            placed[at].ready_s, placed[at].direct, at = 0.0, True, at + 1
    return placed[:at]


@inlined
def _route(task: Row, steps: Rows, at: int, rsus: int) -> int:
    """Write a task's steps from `steps[at]` on. Returns how many they are."""
    if task.rsu == NOBODY:
        _step(steps[at], task.seat, Work.COMPUTE, rsus + task.seat, task.cycles)
        return 1
    _step(steps[at], task.seat, Work.TRANSFER, task.rsu, task.size_bits)
    _step(steps[at + 1], task.seat, Work.COMPUTE, task.rsu, task.cycles)
    return 2


@inlined
def _step(step: Row, seat: int, work: Work, node: int, amount: float) -> None:
    step.seat, step.work, step.node, step.left = seat, work.value, node, amount
    step.progress, step.ready_s, step.due_s = Progress.OPEN.value, np.inf, np.inf
    step.end_s = step.energy_j = step.harm_s = 0.0
    step.continued = step.direct = step.forwarded = False


@inlined
def keep_job_progress(job_steps: Rows, vehicles: Rows) -> None:
    for step in job_steps:
        vehicles[step.seat].job_bits = step.left if step.progress == Progress.OPEN.value else 0.0
