"""The settings that kernels need, as plain numbers in SI units."""

from typing import NamedTuple, get_args

from vectwin.twin.settings.schema import PathLoss, Scheduling, Settings, TaskClass

FAIR, FIFO, PRIORITY, EDF, SRPT = range(len(get_args(Scheduling)))
"""The values of `TaskParams.scheduler`."""


class RadioParams(NamedTuple):
    """The radio's constants."""

    model: int
    footprints: bool
    carrier_ghz: float
    band_hz: float  # of one RSU
    shared_band: bool
    interference: bool
    noise_w: float  # in `band_hz`
    power_w: float
    antenna_gain_db: float
    shadowing: bool
    fading_draws: bool

    @classmethod
    def of(cls, settings: Settings, footprints: bool) -> RadioParams:
        chosen = settings.radio
        band_hz = chosen.band_mhz * 1e6 / chosen.reuse
        return cls(
            model=get_args(PathLoss).index(chosen.pathloss),
            footprints=footprints,
            carrier_ghz=chosen.carrier_ghz,
            band_hz=band_hz,
            shared_band=chosen.shared_band,
            interference=chosen.interference,
            noise_w=10 ** (chosen.noise_dbm_per_hz / 10 - 3) * band_hz,
            power_w=settings.vehicle.transmit_power_w,
            antenna_gain_db=chosen.antenna_gain_db,
            shadowing=chosen.shadowing,
            fading_draws=chosen.fading == "per-slot",
        )


class TaskParams(NamedTuple):
    """The constants of tasks, CPUs and energy."""

    largest_bits: float
    skew: float
    deadline_s: float  # of a task whose class is not known
    scheduler: int
    has_priorities: bool
    early_drop: bool
    reward: float
    min_cpu_hz: float
    max_cpu_hz: float
    cpu_power_w: float
    transmit_power_w: float  # on average, as a sender is silent outside the uplink's share
    standby_power_w: float
    rsu_power_w: float
    max_vehicles: float
    whole_slots: bool
    density_speedup: bool
    split_rsu_power: bool
    decision_delay_s: float
    slot_s: float

    @classmethod
    def of(cls, settings: Settings) -> TaskParams:
        tasks, vehicle, model = settings.tasks, settings.vehicle, settings.model
        return cls(
            largest_bits=max(map(_largest_bits, settings.task_classes)),
            skew=tasks.skew,
            deadline_s=settings.longest_deadline_s,
            scheduler=get_args(Scheduling).index(settings.rsu.scheduler),
            has_priorities=len({kind.priority for kind in settings.task_classes}) > 1,
            early_drop=tasks.early_drop,
            reward=tasks.reward,
            min_cpu_hz=vehicle.min_cpu_ghz * 1e9,
            max_cpu_hz=vehicle.max_cpu_ghz * 1e9,
            cpu_power_w=vehicle.cpu_power_w,
            transmit_power_w=vehicle.transmit_power_w * settings.radio.uplink_share,
            standby_power_w=vehicle.standby_power_w,
            rsu_power_w=settings.rsu.cpu_power_w,
            max_vehicles=settings.rsu.max_vehicles,
            whole_slots=model.whole_slots,
            density_speedup=model.density_speedup,
            split_rsu_power=model.split_rsu_power,
            decision_delay_s=settings.imperfect.decision_delay_s,
            slot_s=settings.slot_s,
        )


def size_range(kind: TaskClass) -> tuple[float, float, int]:
    """The smallest size of a class's tasks and the step to the next, in bits, and their number."""
    if kind.graph:
        return sum(subtask.input_mbit for subtask in kind.graph.subtasks) * 1e6, 0.0, 1
    sizes = int((kind.max_mbit - kind.min_mbit) / kind.step_mbit + 1e-9) + 1
    return kind.min_mbit * 1e6, kind.step_mbit * 1e6, sizes


def _largest_bits(kind: TaskClass) -> float:
    min_bits, step_bits, sizes = size_range(kind)
    return max(min_bits + step_bits * (sizes - 1), 1.0)
