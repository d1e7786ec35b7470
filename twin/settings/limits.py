"""Settings that are each in range, but that together ask for more memory than a run may take."""

import math

from vectwin.twin.runtime.errors import InputError
from vectwin.twin.settings.schema import Settings

MAX_CONFIG_BYTES = 2**20
MAX_KEY_PARTS = 16
MAX_EVENTS = 2000
"""In one schedule."""
MAX_CLASSES, MAX_SUBTASKS, MAX_EDGES = 32, 100, 400
MAX_RATE_PER_S = 1000
"""Of one vehicle's tasks, in a surge too."""
MAX_TASKS_PER_S = 500_000
MAX_TASKS_PER_SLOT = 50_000
"""The recorder holds the tasks of a hundred slots at a time."""
MAX_SLOTS = 100_000_000
MAX_UNDER_WAY = 5_000_000
MAX_TRANSITIONS = 16_000_000
MAX_BATCHED = 1_000_000
MAX_LINK_MIB = 4096


def _within(product: str, value: float, limit: float, unit: str) -> None:
    if value > limit:
        raise InputError(f"{product} comes to {value:,.0f} {unit}, and the limit is {limit:,.0f}")


def peak_surge(settings: Settings) -> float:
    """The largest factor that the surges can put on a vehicle's rate of tasks, or else 1."""
    surges = settings.events.surges
    rises = [(settings.slots_of(s), s.factor) for s in surges if s.factor > 1]
    # Wherever they are on the map, those that hold at one time might meet.
    peaks = (math.prod(f for slots, f in rises if rise.start in slots) for rise, _ in rises)
    return max(peaks, default=1)


def check_size(settings: Settings) -> None:
    tasks, jobs, peak = settings.tasks, settings.jobs, peak_surge(settings)
    per_s = settings.task_rate_per_s * peak if settings.task_rate_per_s else 0
    rate = "the rates of tasks.classes" if tasks.classes else "tasks.rate_per_s"
    rate += " x tasks.load" * (tasks.load != 1) + " x the factors of events.surges" * (peak > 1)
    if settings.model.whole_slots and per_s * settings.slot_s > 1 + 1e-9:
        raise InputError(
            f"{rate} is at most {1 / settings.slot_s:g} with model.whole_slots: one task a slot"
        )
    _within("duration / slot_s", settings.slots, MAX_SLOTS, "slots")
    _within(rate, per_s, MAX_RATE_PER_S, "tasks a second from one vehicle")
    per_s = live = 0.0
    for kind in settings.task_classes if settings.task_rate_per_s else ():
        parts = len(kind.graph.subtasks) + len(kind.graph.edges) if kind.graph else 1
        own_per_s = settings.vehicles * kind.rate_per_s * tasks.load * peak * parts
        per_s, live = per_s + own_per_s, live + own_per_s * kind.deadline_s
    if any(kind.graph for kind in settings.task_classes):
        rate += " x the subtasks and edges of a graph"
    _within(f"vehicles x {rate}", per_s, MAX_TASKS_PER_S, "tasks a second")
    per_slot = per_s * settings.slot_s
    _within(f"vehicles x {rate} x slot_s", per_slot, MAX_TASKS_PER_SLOT, "tasks a slot")
    _within(f"vehicles x {rate} x tasks.deadline_s", live, MAX_UNDER_WAY, "tasks under way")
    waiting = settings.vehicles * max(jobs.patience_s, settings.epoch_s) / jobs.interval_s
    _within("vehicles x jobs.patience_s / jobs.interval_s", waiting, MAX_UNDER_WAY, "waiting jobs")
    if settings.learn:
        check_learning(settings)


def check_learning(settings: Settings) -> None:
    learner, rsus = settings.learner, settings.rsus
    _within("rsus x learner.buffer", rsus * learner.buffer, MAX_TRANSITIONS, "transitions")
    _within("rsus x learner.batch", rsus * learner.batch, MAX_BATCHED, "transitions an update")


def check_links(settings: Settings, vehicle_bytes: int) -> None:
    """Once the RSUs stand, and it is known how many bytes of links one vehicle needs."""
    copies = 1 + settings.slots_in(settings.imperfect.observation_age_s)
    product = "vehicles x nearby RSUs" + " x slots of imperfect.observation_age_s" * (copies > 1)
    size_mib = settings.vehicles * vehicle_bytes * copies / 2**20
    _within(product, size_mib, MAX_LINK_MIB, "MiB of links")
