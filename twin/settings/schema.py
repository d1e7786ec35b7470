"""Every setting, with its default, range and meaning."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, field

EPOCH_S = 10.0
"""Between two dispatch rounds, which `Settings.epoch_s` rounds to whole slots."""
EPISODE_SLOTS = 100
"""Slots between two federated rounds."""
LONGEST_S = 1e7

PathLoss = Literal[
    "tr37885-urban", "tr37885-highway", "tr38901-umi", "tr38901-uma", "macro", "walls"
]
Scheduling = Literal["fair", "fifo", "priority", "edf", "srpt"]


def _in(low: float, high: float, meaning: str) -> Meta:
    return Meta(ge=low, le=high, description=meaning)


def _is(meaning: str) -> Meta:
    return Meta(description=meaning)


class Section(Struct, frozen=True):
    """A table of a config file."""


class Subtask(Struct, frozen=True, omit_defaults=True):
    name: Annotated[str, Meta(min_length=1, max_length=64, description="by which edges know it")]
    gcycles: Annotated[float, _in(1e-9, 1e7, "its work, in Gcycles")]
    input_mbit: Annotated[float, _in(0, 1e4, "data that it needs from the vehicle, in Mbit")] = 0.0
    result_mbit: Annotated[float, _in(0, 1e4, "data that it returns to the vehicle, in Mbit")] = 0.0


class Edge(Struct, frozen=True, omit_defaults=True):
    source: Annotated[str, _is("the subtask that must be done first")] = field(name="from")
    target: Annotated[str, _is("the subtask that waits for it")] = field(name="to")
    mbit: Annotated[float, _in(0, 1e4, "data that passes between them, in Mbit")] = 0.0


class Graph(Struct, frozen=True, omit_defaults=True):
    """A task graph. Once it has been read, each subtask comes after those that it waits for."""

    subtasks: Annotated[tuple[Subtask, ...], _is("the parts of the task")]
    edges: Annotated[tuple[Edge, ...], _is("the order of the subtasks, and their data")] = ()
    name: Annotated[str, _is("what tables and figures call it; by default its file's")] = ""


class Workload(Section, frozen=True):
    """What describes a kind of task. A class takes from [tasks] whatever it leaves out."""

    rate_per_s: Annotated[float, _in(0, 1000, "tasks per vehicle per second")] = 3.0
    arrivals: Annotated[Literal["poisson", "periodic"], _is("arrival process")] = "poisson"
    min_mbit: Annotated[float, _in(0.001, 1e4, "smallest task, in Mbit")] = 1.0
    max_mbit: Annotated[float, _in(0.001, 1e4, "largest task, in Mbit")] = 10.0
    step_mbit: Annotated[
        float,
        _in(1e-6, 1e4, "step between sizes, in Mbit; 1/90 of a range that 0.1 does not divide"),
    ] = 0.1
    cycles_per_bit: Annotated[float, _in(0.1, 1e6, "CPU cycles per bit")] = 300.0
    result_mbit: Annotated[float, _in(0, 1e4, "result that returns to the vehicle, in Mbit")] = 0.0
    deadline_s: Annotated[float, _in(0.001, 60, "seconds until a task is dropped")] = 1.0
    divisible: Annotated[bool, _is("a task may be split between its vehicle and one place")] = False
    graph: Annotated[Graph | Literal[""], _is("file of subtasks, in place of the sizes")] = ""


class TaskClass(Workload, frozen=True):
    name: Annotated[str, Meta(min_length=1, max_length=64, description="of the class")] = "default"
    priority: Annotated[int, _in(0, 100, "a higher one is served first")] = 0


class Tasks(Workload, frozen=True):
    classes: Annotated[tuple[TaskClass, ...], _is("kinds of task, if there are several")] = ()
    load: Annotated[float, _in(0, 1000, "factor on the rate of every class")] = 1.0
    early_drop: Annotated[bool, _is("drop a task as soon as it cannot finish in time")] = True
    reward: Annotated[float, _in(0, 1e4, "R, the reward of a completed task before cost")] = 4.0
    skew: Annotated[float, _in(0, 1, "how much task sizes differ from RSU to RSU")] = 0.0


class Vehicle(Section, frozen=True):
    min_cpu_ghz: Annotated[float, _in(0.001, 1e4, "slowest vehicle CPU, in GHz")] = 1.0
    max_cpu_ghz: Annotated[float, _in(0.001, 1e4, "fastest vehicle CPU, in GHz")] = 4.0
    cpu_power_w: Annotated[float, _in(0, 1e4, "power while computing, in W")] = 2.0
    transmit_power_w: Annotated[float, _in(1e-6, 100, "power while sending, in W")] = 0.2
    standby_power_w: Annotated[float, _in(0, 1e4, "power while an RSU computes, in W")] = 0.1


class Rsu(Section, frozen=True):
    cpu_ghz: Annotated[float, _in(0.001, 1e5, "CPU, in GHz")] = 40.0
    cpu_power_w: Annotated[float, _in(0, 1e5, "power of the whole CPU, in W")] = 10.0
    scheduler: Annotated[Scheduling, _is("how the CPU serves the tasks that wait for it")] = "fair"
    transmit_power_w: Annotated[float, _in(1e-6, 1000, "power while sending results, in W")] = 0.2
    radius_m: Annotated[float, _in(10, 5000, "range, in m")] = 300.0
    height_m: Annotated[float, _in(1.1, 150, "antenna height, in m")] = 5.0
    max_vehicles: Annotated[float, _in(1, 1e4, "n_max, the density at a standstill")] = 50.0
    coverage: Annotated[
        float, _in(0, 1, "share of traffic to cover with as few RSUs as it takes; 0 to use `rsus`")
    ] = 0.0
    sites: Annotated[str, _is("CSV or GeoJSON file of your own sites, in place of planning")] = ""
    replan: Annotated[bool, _is("plan the sites for this run's radio, not the default one")] = False


class Radio(Section, frozen=True):
    profile: Annotated[
        Literal["tr37885", "n47", "n78"], _is("band that sets the carrier, width and uplink share")
    ] = "tr37885"
    pathloss: Annotated[PathLoss, _is("path-loss model")] = "tr37885-urban"
    carrier_ghz: Annotated[float, _in(0.5, 100, "carrier frequency, in GHz")] = 5.9
    band_mhz: Annotated[float, _in(0.1, 1e4, "uplink band, in MHz")] = 100.0
    uplink_share: Annotated[float, _in(0.01, 1, "share of the time that the uplink has")] = 1.0
    downlink_share: Annotated[float, _in(0.01, 1, "share of the time that the downlink has")] = 1.0
    shared_band: Annotated[bool, _is("an RSU's senders split the band; else each has one")] = True
    reuse: Annotated[int, _in(1, 16, "channels that the band is split into among RSUs")] = 1
    interference: Annotated[bool, _is("other cells' senders within 1 km interfere")] = True
    noise_dbm_per_hz: Annotated[float, _in(-220, -100, "noise with its figure, in dBm/Hz")] = -165.0
    antenna_gain_db: Annotated[float, _in(-30, 60, "both antennas' gain together, in dB")] = 6.0
    shadowing: Annotated[bool, _is("log-normal shadowing, correlated along the way")] = True
    fading: Annotated[
        Literal["averaged", "per-slot", "none"], _is("mean rate over the fading, or one draw")
    ] = "averaged"
    rate: Annotated[
        Literal["attenuated", "shannon"],
        _is("Shannon's rate with a real uplink's losses, or whole"),
    ] = "attenuated"
    uplink_efficiency: Annotated[float, _in(0.01, 1, "share of Shannon's rate that is reached")] = (
        0.4
    )
    downlink_efficiency: Annotated[float, _in(0.01, 1, "the same for results")] = 0.6
    max_sinr_db: Annotated[float, _in(0, 100, "SINR at which the rate stops rising, in dB")] = 22.0
    gain_map: Annotated[str, _is("file of measured or ray-traced gains, in place of the model")] = (
        ""
    )
    gain_cell_m: Annotated[
        float, _in(0.5, 100, "side of the cells that a path-loss plug-in fills, in m")
    ] = 5.0


class Backhaul(Section, frozen=True):
    """The wires between RSUs, and from each to the cloud."""

    enabled: Annotated[bool, _is("wires take time, and a task may use an RSU out of range")] = False
    rate_mbps: Annotated[float, _in(0.001, 1e7, "of an RSU's wire each way, in Mbit/s")] = 1000.0
    latency_ms: Annotated[float, _in(0, 60_000, "from one RSU to another, in ms")] = 10.0
    neighbours: Annotated[int, _in(0, 32, "RSUs out of range that a task may choose from")] = 4


class Cloud(Section, frozen=True):
    enabled: Annotated[bool, _is("a task may run in a cloud, where it never queues")] = False
    cpu_ghz: Annotated[float, _in(0.001, 1e5, "CPU that each task gets, in GHz")] = 75.0
    cpu_power_w: Annotated[float, _in(0, 1e5, "power of that CPU, in W")] = 18.75
    rtt_ms: Annotated[float, _in(0, 60_000, "round trip to it from the edge, in ms")] = 150.0
    macro: Annotated[bool, _is("it is also reached over the base station's macro cell")] = True
    macro_band_mhz: Annotated[float, _in(0.1, 1e4, "of that cell each way, in MHz")] = 20.0


class V2v(Section, frozen=True):
    enabled: Annotated[bool, _is("vehicles lend their CPUs over a sidelink")] = False
    range_m: Annotated[float, _in(10, 1000, "beyond which a sidelink breaks, in m")] = 150.0
    band_mhz: Annotated[float, _in(0.1, 1e4, "that nearby senders share, in MHz")] = 40.0
    candidates: Annotated[int, _in(1, 32, "lenders that a task may choose from")] = 3
    lender_share: Annotated[float, _in(0, 1, "share of the moving vehicles that lend")] = 1.0
    parked: Annotated[int, _in(0, 50_000, "parked vehicles along the streets, which all lend")] = 0


class Simplifications(Section, frozen=True):
    """The simplifications that the offloading paper's equations make."""

    whole_slots: Annotated[bool, _is("one arrival per slot, and work ends with its slot")] = False
    density_speedup: Annotated[bool, _is("compute time is divided by the density")] = False
    split_rsu_power: Annotated[bool, _is("an RSU's queues split its power; else each pays")] = True


class Jobs(Section, frozen=True):
    """Long jobs, and the leases of spare RSU CPU that run them. Money is in cents."""

    interval_s: Annotated[float, _in(1, 1e9, "mean seconds between a vehicle's jobs")] = 120.0
    min_mbit: Annotated[float, _in(0.001, 1e5, "smallest upload, in Mbit")] = 20.0
    max_mbit: Annotated[float, _in(0.001, 1e5, "largest upload, in Mbit")] = 100.0
    min_gcycles: Annotated[float, _in(0.001, 1e5, "least work, in Gcycles")] = 50.0
    max_gcycles: Annotated[float, _in(0.001, 1e5, "most work, in Gcycles")] = 300.0
    patience_s: Annotated[float, _in(1, 3600, "seconds that a job waits for a lease")] = 120.0
    upload_timeout_s: Annotated[float, _in(1, 3600, "seconds that a lease awaits its job")] = 60.0
    slice_ghz: Annotated[float, _in(0.001, 1e5, "CPU of one lease, in GHz")] = 5.0
    max_slices: Annotated[int, _in(0, 64, "most leases at one RSU")] = 4
    max_load: Annotated[float, _in(0, 0.99, "share of CPU that tasks and leases may fill")] = 0.8
    price_per_gcycle: Annotated[float, _in(0, 1e6, "cents earned per Gcycle")] = 0.2
    detour_cost_per_s: Annotated[float, _in(0, 1e6, "cents lost per second of detour")] = 0.4
    miss_cost: Annotated[float, _in(0, 1e6, "cents that matching charges per task missed")] = 0.33
    fallback_share: Annotated[
        float, _in(0, 1, "share of the price earned if the base station takes an unmatched job")
    ] = 0.0
    matcher: Annotated[Literal["exact", "loser-km", "km-drop"], _is("matching algorithm")] = "exact"
    detour_budget: Annotated[float, _in(0, 2, "share of a tour's time that detours may add")] = 0.15


class Traffic(Section, frozen=True):
    demand: Annotated[
        Literal["fleet", "profile", "scenario"],
        _is("a held fleet, one that follows the time of day, or the map's own vehicles"),
    ] = "fleet"
    warm_up_s: Annotated[float, _in(0, 86400, "uncounted seconds of traffic first")] = 120.0
    step_s: Annotated[float, _in(0.1, 2, "SUMO's step for a fleet, in s")] = 0.1
    penetration: Annotated[float, _in(0, 1, "share of the vehicles that are connected")] = 1.0
    background: Annotated[int, _in(0, 50_000, "further vehicles that are only traffic")] = 0
    trucks: Annotated[float, _in(0, 1, "share of a fleet that is trucks")] = 0.0
    buses: Annotated[float, _in(0, 1, "share of a fleet that is buses")] = 0.0
    cruising: Annotated[
        float, _in(0, 1, "share of a fleet with no destination, like taxis between fares")
    ] = 0.0
    start_hour: Annotated[float, _in(0, 24, "time of day at which a profile starts, in h")] = 7.0
    profile: Annotated[
        tuple[Annotated[float, Meta(ge=0, le=1)], ...],
        Meta(min_length=1, description="share of the fleet on the road, at even steps over a day"),
    ] = (
        *(0.1, 0.05, 0.05, 0.05, 0.1, 0.2, 0.5, 0.85, 1.0, 0.75, 0.6, 0.6),
        *(0.65, 0.65, 0.7, 0.85, 1.0, 1.0, 0.8, 0.6, 0.45, 0.35, 0.25, 0.15),
    )
    hot_spots: Annotated[
        tuple[tuple[float, float, Annotated[float, Meta(gt=0)], Annotated[float, Meta(gt=0)]], ...],
        _is("places that draw trips, each [x, y, radius in m, share of all destinations]"),
    ] = ()
    trace: Annotated[str, _is("run folder or SUMO floating-car file to replay")] = ""


class Imperfect(Section, frozen=True):
    """What stands between the road and the controllers."""

    observation_age_s: Annotated[float, _in(0, 10, "age of all that is measured, in s")] = 0.0
    observation_noise: Annotated[
        float, _in(0, 10, "standard deviation of each measurement, as a share of it")
    ] = 0.0
    decision_delay_s: Annotated[float, _in(0, 60, "seconds until a decision takes effect")] = 0.0
    decision_loss: Annotated[float, _in(0, 1, "chance that a decision never arrives")] = 0.0


class Event(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One table of a schedule."""

    start_s: Annotated[float, _in(0, LONGEST_S, "counted seconds until it begins")] = 0.0
    end_s: Annotated[float, _in(0, LONGEST_S, "counted seconds until it ends")] = LONGEST_S


class Outage(Event, frozen=True, kw_only=True):
    rsu: Annotated[int, _in(0, 1999, "number of the RSU")]


class LocalEvent(Event, frozen=True, kw_only=True):
    x: Annotated[float, _in(-1e8, 1e8, "of a circle's centre on the map, in m")] = 0.0
    y: Annotated[float, _in(-1e8, 1e8, "of a circle's centre on the map, in m")] = 0.0
    radius_m: Annotated[float, _in(0, 1e6, "of the circle, in m; 0 for none")] = 0.0


class Closure(LocalEvent, frozen=True, kw_only=True):
    edges: Annotated[tuple[str, ...], _is("SUMO's names of the roads, in quotes")] = ()


class Surge(LocalEvent, frozen=True, kw_only=True):
    factor: Annotated[float, _in(0, 100, "on the rate of tasks")]


class Events(Section, frozen=True):
    outages: Annotated[tuple[Outage, ...], _is("RSUs that are down for a while")] = ()
    closures: Annotated[tuple[Closure, ...], _is("roads that are closed for a while")] = ()
    surges: Annotated[tuple[Surge, ...], _is("more tasks for a while, or in one place")] = ()


class Record(Section, frozen=True):
    track_every_s: Annotated[float, _in(0.005, 3600, "seconds between track points")] = 1.0


class Learner(Section, frozen=True):
    """The offloading agents' hyperparameters. The defaults are the paper's."""

    learning_rate: Annotated[float, _in(0, 1, "RMSProp step")] = 0.001
    rate_decay: Annotated[float, _in(0, 1, "factor on that step per episode of a training")] = 1.0
    discount: Annotated[float, _in(0, 0.999, "gamma")] = 0.9
    batch: Annotated[int, _in(1, 4096, "transitions in an update")] = 32
    buffer: Annotated[int, _in(1, 1_000_000, "transitions that an agent keeps")] = 2000
    epsilon_decay: Annotated[float, _in(0, 1, "factor on exploration per episode")] = 0.99
    min_epsilon: Annotated[float, _in(0, 1, "least exploration")] = 0.01
    target_keep: Annotated[float, _in(0, 1, "share of the target kept in each update")] = 0.995
    completion_bonus: Annotated[float, _in(0, 1e4, "extra reward learnt for completing")] = 0.0
    cpu_harm_price: Annotated[float, _in(0, 1e4, "reward lost per second of CPU harm")] = 0.0
    radio_harm_price: Annotated[float, _in(0, 1e4, "reward lost per second of radio harm")] = 0.0
    team_share: Annotated[
        float, _in(0, 1, "`mappo`: weight of the rewards of its agent's other tasks")
    ] = 0.0
    device: Annotated[str, _is("cpu, or a torch device such as cuda")] = "cpu"
    price: Annotated[
        float, _in(0, 1000, "`priced`: reward lost per RSU second and per task waiting there")
    ] = 6.0
    local_keep: Annotated[float, _in(0, 1, "alpha: share of own weights kept in a round")] = 0.6


_Spread = Annotated[float, _in(0.01, 10, "error expected in the logarithm of a task's delay")]
_Crowding = Annotated[float, _in(0, 100, "factor on the rivals that a slot's own tasks become")]
_VehiclePrice = Annotated[float, _in(0, 1000, "of time on a task's own CPU, in drops")]
_RadioPrice = Annotated[float, _in(0, 1000, "of time on the air, in drops")]
_RsuPrice = Annotated[float, _in(0, 1000, "of time on an RSU's CPU, in drops")]
_LenderPrice = Annotated[float, _in(0, 1000, "of time on a lender's CPU, in drops")]


class Lyapunov(Section, frozen=True):
    """The policy of that name. It counts time in mean deadlines."""

    spread: _Spread = 0.026
    crowding: _Crowding = 0.3
    vehicle_price: _VehiclePrice = 0.1
    radio_price: _RadioPrice = 0.8
    rsu_price: _RsuPrice = 4.0
    lender_price: _LenderPrice = 0.7
    place_holder: Annotated[float, _in(0, 100, "backlog that every queue is taken to have")] = 0.35


class Assign(Section, frozen=True):
    """The policy of that name. It counts time in mean deadlines."""

    spread: _Spread = 0.3
    crowding: _Crowding = 0.43
    vehicle_price: _VehiclePrice = 0.05
    radio_price: _RadioPrice = 0.3
    rsu_price: _RsuPrice = 0.6
    lender_price: _LenderPrice = 0.3
    congestion: Annotated[float, _in(0, 100, "rise of a price for each task held up")] = 0.35


class Federation(Section, frozen=True):
    participation: Annotated[float, _in(0, 1, "chance that an agent takes part in a round")] = 1.0
    patience_s: Annotated[
        float, _in(0, 1e6, "seconds until we go on without a host; at 0, losing one ends the run")
    ] = 0.0
    addresses: Annotated[tuple[str, ...], _is("of the hosts that 'vectwin host' started")] = ()
    key: Annotated[str, _is("file from 'vectwin key', for hosts on other machines")] = ""


class Training(Section, frozen=True):
    """How `vectwin train` goes about it."""

    lap_episodes: Annotated[int, _in(1, 1000, "episodes between evaluations and checkpoints")] = 50
    live: Annotated[bool, _is("train offloading on running SUMO, not on cached traces")] = False
    worlds: Annotated[int, _in(1, 64, "runs that the agents learn from side by side")] = 1
    more_maps: Annotated[tuple[str, ...], _is("maps that take turns with `map`")] = ()
    random_systems: Annotated[
        bool, _is("draw new equipment, classes, places and outages every few episodes")
    ] = False
    min_load: Annotated[float, _in(0, 100, "least factor on an episode's task rate")] = 0.8
    max_load: Annotated[float, _in(0, 100, "largest factor on an episode's task rate")] = 1.8
    leased_episodes: Annotated[float, _in(0, 1, "share of episodes with random leases")] = 0.3
    varied_episodes: Annotated[
        float, _in(0, 1, "chance of an outage, of a surge and of cruising in a dispatch episode")
    ] = 0.5


class Plugins(Section, frozen=True):
    """Users' functions, each as file.py:name or module:name."""

    workload: Annotated[str, _is("function that gives each slot's new tasks")] = ""
    pathloss: Annotated[str, _is("function that gives the gains from a site to points")] = ""
    reward: Annotated[str, _is("function that gives the reward of each task that ends")] = ""
    aggregate: Annotated[str, _is("function that merges the agents' weights in a round")] = ""
    metrics: Annotated[str, _is("function of a run's result that gives further figures")] = ""
    args: dict[str, dict[str, Any]] = {}  # keyword arguments, by kind


class NamedPolicy(Struct, frozen=True, omit_defaults=True):
    """A [policy.NAME] table."""

    source: str  # anything that --offload or --dispatch takes
    label: str = ""
    checkpoint: str = ""  # that a user's learner starts from
    args: dict[str, Any] = {}  # of a user's class


class Settings(Section, frozen=True):
    """All that decides a run. Most keys outside the tables are flags of `vectwin run`."""

    map: Annotated[str, _is("bundled map, map folder, or file to import")] = "helsinki"
    preset: Annotated[Literal["urban", "rush", "paper", "mixed"], _is("set of defaults")] = "urban"
    vehicles: Annotated[int, _in(0, 50_000, "size of the fleet")] = 50
    rsus: Annotated[int, _in(0, 2000, "number of RSUs to place")] = 8
    duration: Annotated[float, _in(0.1, LONGEST_S, "counted seconds")] = 300.0
    slot_s: Annotated[float, _in(0.005, 1, "length of a slot, in s")] = 0.1
    seed: Annotated[int, _in(0, 2**31 - 1, "seed of the traffic and of every draw")] = 1
    offload: Annotated[str, _is("offloading policy or checkpoint")] = "fl-mad3qn"
    dispatch: Annotated[str, _is("dispatch policy or checkpoint")] = "marddpg"
    sumo: Annotated[
        Literal["process", "traci", "libsumo"],
        _is("SUMO in a private process, behind a TraCI socket, or in this process"),
    ] = "process"
    in_process: Annotated[bool, _is("call the controllers without ZeroMQ")] = False
    learn: Annotated[bool, _is("the offloading agents keep learning")] = False
    hosts: Annotated[int, _in(1, 64, "processes that the agents are spread over")] = 1
    gui: Annotated[bool, _is("watch in sumo-gui")] = False
    realtime: Annotated[bool, _is("pace the slots by the wall clock")] = False
    timeout_s: Annotated[float, _in(0.1, 1e6, "seconds to wait for SUMO or a controller")] = 120.0
    tasks: Tasks = Tasks()
    vehicle: Vehicle = Vehicle()
    rsu: Rsu = Rsu()
    radio: Radio = Radio()
    backhaul: Backhaul = Backhaul()
    cloud: Cloud = Cloud()
    v2v: V2v = V2v()
    model: Simplifications = Simplifications()
    jobs: Jobs = Jobs()
    traffic: Traffic = Traffic()
    imperfect: Imperfect = Imperfect()
    events: Events = Events()
    record: Record = Record()
    learner: Learner = Learner()
    lyapunov: Lyapunov = Lyapunov()
    assign: Assign = Assign()
    federation: Federation = Federation()
    training: Training = Training()
    plugins: Plugins = Plugins()
    policy: dict[str, NamedPolicy] = {}

    def policy_of(self, role: str) -> NamedPolicy:
        """The table that `offload` or `dispatch` names, or else one with that value as source."""
        chosen: str = getattr(self, role)
        return self.policy.get(chosen.lower()) or NamedPolicy(chosen)

    def source_of(self, role: str) -> str:
        return self.policy_of(role).source

    def label_of(self, role: str) -> str:
        return self.policy_of(role).label or str(getattr(self, role))

    def slots_in(self, seconds: float) -> int:
        """The nearest whole number of them."""
        return round(seconds / self.slot_s)

    def slots_of(self, event: Event) -> range:
        """Those in which it holds."""
        return range(self.slots_in(event.start_s), self.slots_in(event.end_s))

    @property
    def slots(self) -> int:
        return self.slots_in(self.duration)

    @property
    def epoch_slots(self) -> int:
        return self.slots_in(EPOCH_S)

    @property
    def epoch_s(self) -> float:
        return self.epoch_slots * self.slot_s

    @property
    def track_slots(self) -> int:
        """Between two track points."""
        return max(self.slots_in(self.record.track_every_s), 1)

    @property
    def task_classes(self) -> tuple[TaskClass, ...]:
        """Those of `tasks.classes`, or else the one that the keys of [tasks] describe."""
        keys = Workload.__struct_fields__
        return self.tasks.classes or (TaskClass(**{key: getattr(self.tasks, key) for key in keys}),)

    @property
    def task_rate_per_s(self) -> float:
        """Of one vehicle, over all classes."""
        return self.tasks.load * sum(kind.rate_per_s for kind in self.task_classes)

    @property
    def longest_deadline_s(self) -> float:
        return max(kind.deadline_s for kind in self.task_classes)

    @property
    def returns_results(self) -> bool:
        """Whether any data may have to travel back to a vehicle."""
        return any(kind.result_mbit or kind.graph for kind in self.task_classes)

    @property
    def is_tiered(self) -> bool:
        """Whether a task can be more than an upload and one computation."""
        places = self.backhaul.enabled or self.cloud.enabled or self.v2v.enabled
        return places or self.returns_results or any(kind.divisible for kind in self.task_classes)

    @property
    def needs_options(self) -> bool:
        """Whether a policy needs more than a task's OBSERVATION row to judge its places."""
        return self.is_tiered or bool(self.tasks.classes) or self.rsu.scheduler != "fair"

    @property
    def alters_traffic(self) -> bool:
        """Whether anything steers the vehicles, so that no recorded trace can stand in for SUMO."""
        return self.dispatch != "none" or bool(self.events.closures)
