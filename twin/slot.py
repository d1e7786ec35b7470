"""What happens in a slot. `Twin` calls these for one world, and `Worlds` for many at a time."""

from vectwin.twin.engine.event_loop import run_slot
from vectwin.twin.monitoring.imperfections import Sensors
from vectwin.twin.monitoring.observation import count_backlogs, describe
from vectwin.twin.monitoring.options import Scene, list_options
from vectwin.twin.monitoring.requests import count_what_is_ahead, itemise
from vectwin.twin.radio.links import RsuIndex
from vectwin.twin.runtime.arrays import Floats, Ints, Rows
from vectwin.twin.runtime.jit import kernel, python_or_kernel
from vectwin.twin.settings.params import FAIR, RadioParams, TaskParams
from vectwin.twin.tiers import Tiers
from vectwin.twin.vehicles import estimate_density, update_vehicles
from vectwin.twin.workload.arrivals import admit, draw_arrivals
from vectwin.twin.workload.classes import Classes
from vectwin.twin.workload.outcomes import close_slot, drop_orphans
from vectwin.twin.workload.placement import Answer, place
from vectwin.twin.world_setup import Plain


@kernel
def observe_slot(
    frame: Rows, plain_index: Plain, switched: bool, surges: Rows, classes: Rows,
    arrivals: Rows, drawn: bool, generated: int, for_all: bool,
    vehicles: Rows, tasks: Rows, links: Rows, rsus: Rows,
    table: Floats, plain_radio: Plain, plain_params: Plain, slot: int,
) -> tuple[Rows, Rows]:  # fmt: skip
    """Returns the live tasks, with the new ones last, and the OBSERVATION rows of those."""
    rsu_index = RsuIndex(*plain_index)
    radio, params = RadioParams(*plain_radio), TaskParams(*plain_params)
    update_vehicles(frame, vehicles, links, rsus, rsu_index, table, radio, params, slot, switched)
    estimate_density(vehicles, links, rsus, params)
    if drawn:
        arrivals = draw_arrivals(classes, vehicles, links, rsus, surges, params, slot)
    admitted = admit(arrivals, tasks, vehicles, links, rsus, slot, generated)
    new = admitted[len(tasks) :]
    return admitted, describe(new, vehicles, links, rsus, table, radio, params, for_all)


@python_or_kernel
def offer_options(
    rows: Rows, new: Rows, steps: Rows, scene: Scene, classes: Classes, tiers: Tiers | None,
    sensors: Sensors | None, by_subtask: bool,
) -> tuple[Rows, Rows, Rows, Ints]:  # fmt: skip
    """The parts of `Requests` for the OBSERVATION `rows`, and the node of each option."""
    seen, seen_tiers, params = scene, tiers, scene.params
    if sensors is not None:
        seen, seen_tiers = sensors.remembered(scene, tiers)
    options, nodes = list_options(rows, new, seen, seen_tiers)
    if sensors is not None:
        sensors.blur_options(options, rows, new, scene.cars)
    rows, details, options, nodes = itemise(
        rows, options, nodes, new, seen.cars, classes, by_subtask
    )
    if params.has_priorities or params.scheduler != FAIR:
        rsus, cars = len(scene.rsus), len(scene.cars)
        count_what_is_ahead(rows, details, options, new, steps, rsus, cars, params)
    return rows, details, options, nodes


@kernel
def advance_slot(
    plain_answer: Plain, classes: Rows, parts: Rows, tiers: Tiers | None, older: int, steps: Rows,
    cars: Rows, tasks: Rows, links: Rows, rsus: Rows,
    table: Floats, plain_radio: Plain, plain_params: Plain, slot: int,
) -> tuple[Rows, Rows, Rows, Rows]:  # fmt: skip
    """Returns the tasks and steps that go on, and the records of those that have ended."""
    radio, params = RadioParams(*plain_radio), TaskParams(*plain_params)
    answer, new = Answer(radio.power_w, *plain_answer), tasks[older:]
    steps = place(steps, new, answer, Classes(classes, parts), cars, rsus, params, tiers)
    drop_orphans(tasks, steps, cars, rsus)
    run_slot(steps, cars, links, rsus, table, radio, params, tiers)
    tasks, steps, ended, stages = close_slot(tasks, steps, cars, rsus, params, slot, tiers)
    count_backlogs(steps, cars, links, rsus, table, radio, params)
    return tasks, steps, ended, stages
