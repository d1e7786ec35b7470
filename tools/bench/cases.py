"""What is timed, and beside what."""

import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path

import polars as pl

from vectwin.sumo_scenarios.maps.catalog import open_map
from vectwin.sumo_scenarios.sumo_binaries import environment, program
from vectwin.tools.bench import inputs
from vectwin.tools.bench.timing import Figures, Pair, call, python, speed, vectwin
from vectwin.tools.sweep.store import load_sweep
from vectwin.twin.runtime.errors import unknown
from vectwin.twin.settings.schema import Settings

SECONDS = {50: 300, 500: 60}
"""A city slowly jams with 500 vehicles, so only their first minute is timed."""
_DEFAULTS = Settings()
_HEURISTICS = ("--offload", "greedy", "--dispatch", "none")
_CONNECTIONS = ("process", "libsumo", "traci")
_PROBES = "vectwin.tools.bench.probes"


class Bench:
    """A case is a method that prepares its inputs in `scratch`."""

    def __init__(self, map_name: str, scratch: Path) -> None:
        self._map, self._scratch = map_name, scratch

    def _fresh(self, *arguments: object, out: str = "out") -> Figures:
        shutil.rmtree(self._scratch / out, ignore_errors=True)
        return vectwin(*arguments, "--out", self._scratch / out, "--json")

    def _run(self, vehicles: int, *flags: object, out: str = "out") -> Figures:
        size = ("--map", self._map, "--vehicles", vehicles, "--duration", SECONDS[vehicles])
        return speed(self._fresh("run", *size, *flags, out=out))

    def _traffic(self, vehicles: int, slots: int, *flags: str, map_name: str = "") -> Figures:
        net = open_map(map_name or self._map, vehicles).net
        return _yardstick("traffic", net, "--vehicles", vehicles, "--slots", slots, *flags)

    def run(self, vehicles: int, *flags: object) -> Pair:
        empty_loop = partial(self._traffic, vehicles, _DEFAULTS.slots_in(SECONDS[vehicles]))
        return Pair(partial(self._run, vehicles, *flags), empty_loop, "empty TraCI loop", "slots/s")

    def replay(self, vehicles: int, *flags: str) -> Pair:
        every_slot = ("--set", f"record.track_every_s={_DEFAULTS.slot_s}")
        self._run(vehicles, *_HEURISTICS, *every_slot, out="trace")
        trace = ("--set", f"traffic.trace={self._scratch / 'trace'}")
        return self.run(vehicles, *_HEURISTICS, *trace, *flags)

    def live(self, vehicles: int) -> Pair:
        watched, plain = partial(self._run, vehicles, "--live"), partial(self._run, vehicles)
        return Pair(watched, plain, "without --live", "slots/s")

    def train(self, agents: int, episodes: int) -> Pair:
        size = ("--map", self._map, "--vehicles", 50, "--rsus", agents, "--episodes", episodes)
        return Pair(
            lambda: speed(self._fresh("train", "offload", *size)),
            partial(_yardstick, "learner", "--agents", agents, "--slots", 4000 // agents),
            "textbook PyTorch",
            "slots/s",
        )

    def environment(self, kind: str, vehicles: int) -> Pair:
        size = (self._map, vehicles, SECONDS[vehicles])
        same = ("--sumo", "libsumo", "--in-process", "--offload", "full", "--dispatch", "none")
        return Pair(
            lambda: speed(python("-m", _PROBES, kind, *size)),
            partial(self._run, vehicles, *same),
            "in-process run",
            "slots/s",
        )

    def vector(self, worlds: int) -> Pair:
        ours = partial(python, "-m", _PROBES, "vector", self._map, 50, worlds)
        return self.run(50)._replace(ours=lambda: speed(ours()))

    def plugin(self, kind: str) -> Pair:
        """One that does what the built-in part does."""
        chosen = ("--set", f"plugins.{kind}={Path(__file__).with_name('plugins.py')}:{kind}")
        return Pair(
            partial(self._run, 50, *chosen), partial(self._run, 50), "default run", "slots/s"
        )

    def _sweep(self, seeds: int, seconds: int, workers: int) -> Figures:
        file = inputs.sweep_file(self._scratch, self._map, seeds, seconds)
        return self._fresh("sweep", file, "--workers", workers)

    def two_workers(self) -> Pair:
        self._sweep(1, 10, 1)
        two, one = (partial(self._sweep, 40, 300, workers) for workers in (2, 1))
        return Pair(two, one, "one worker")

    def short_runs(self) -> Pair:
        def simulated() -> Figures:
            seconds = pl.col("loop_wall_s") + pl.col("warm_up_wall_s")
            return {"value": load_sweep(self._scratch / "out").select(seconds.sum()).item()}

        self._sweep(1, 10, 1)
        return Pair(partial(self._sweep, 200, 10, 1), simulated, "its loops and warm-ups")

    def import_map(self, blocks: int) -> Pair:
        town = inputs.town(self._scratch, blocks)
        plain = [program("netconvert"), "--osm-files", str(town), "-o", f"{town}.net.xml"]
        ours = partial(self._fresh, "map", "import", town)
        return Pair(ours, partial(call, plain, environment()), "plain netconvert")

    def report(self, runs: int) -> Pair:
        self._sweep(4, 10, 1)
        sweep = inputs.large_sweep(self._scratch / "out", self._scratch / "large", runs)
        load = "import sys, vectwin.tools.sweep.store as s; s.load_sweep(sys.argv[1])"
        baseline = partial(python, "-c", load, sweep)
        return Pair(partial(vectwin, "report", sweep), baseline, "loading the sweep")

    def export(self, vehicles: int) -> Pair:
        self._run(vehicles, out="run")
        run, page = self._scratch / "run", self._scratch / "page.html"

        def ours() -> Figures:
            page.unlink(missing_ok=True)
            return vectwin("view", run, "--export", page)

        load = "import sys, polars; [polars.read_parquet(table) for table in sys.argv[1:]]"
        tables = (run / table for table in ("tasks", "tracks", "slots", "rsus"))
        return Pair(ours, partial(python, "-c", load, *tables), "loading the tables")

    def help(self) -> Pair:
        return Pair(
            partial(vectwin, "--help"), partial(python, "-c", "import typer"), "import typer"
        )

    def start(self, libraries: str, *flags: str) -> Pair:
        ours = partial(self._fresh, "run", "--map", self._map, "--duration", 1, *flags)
        ours()
        return Pair(ours, partial(python, "-c", f"import {libraries}"), "importing its libraries")

    def match(self) -> Pair:
        """Rounds a second, against bare SUMO's steps a second."""
        step = partial(self._traffic, 2000, 200, "--libsumo", map_name="grid")
        return Pair(
            lambda: speed(python("-m", _PROBES, "matching", "grid", 2000, 125)),
            step,
            "a bare libsumo step",
            "slots/s",
        )

    def city(self) -> Pair:
        size = ("--map", "grid", "--vehicles", 5000, "--rsus", 200, "--duration", 60)
        real_time = {"value": 1 / _DEFAULTS.slot_s}
        return Pair(
            lambda: speed(self._fresh("run", *size)), real_time.copy, "real time", "slots/s"
        )

    def scale(self, probe: str) -> Pair:
        """Per vehicle-slot outside SUMO."""
        large, small = (
            partial(python, "-m", _PROBES, probe, "grid", n, n // 25) for n in (5000, 500)
        )
        return Pair(large, small, "500 vehicles", "µs")

    def dispatch_share(self) -> Pair:
        def share() -> Figures:
            figures = python("-m", _PROBES, "dispatch", self._map, 500, _DEFAULTS.rsus)
            return figures | {"value": figures["percent"]}

        return Pair(share, {"value": 100.0}.copy, "the whole loop", "%")

    def dispatch_scale(self) -> Pair:
        """Per vehicle-slot, at one density."""
        large, small = (
            partial(python, "-m", _PROBES, "dispatch", "grid", n, n // 25) for n in (2000, 500)
        )
        return Pair(large, small, "500 vehicles", "µs")

    def _plan(self, candidates: int) -> Figures:
        poles = inputs.candidates_file(self._scratch, self._map, candidates)
        return self._fresh("plan", "--map", self._map, "--target", 0.95, "--candidates", poles)

    def plan(self) -> Pair:
        return Pair(partial(self._plan, 200), {"value": 300.0}.copy, "five minutes")

    def plan_scale(self) -> Pair:
        self._plan(200)  # so that both sides find the traffic cached
        return Pair(partial(self._plan, 2000), partial(self._plan, 200), "200 candidates")

    def day(self) -> Pair:
        def peak(hours: int) -> Figures:
            figures = self._fresh("run", "--map", self._map, "--duration", 3600 * hours)
            return figures | {"value": figures["peak_mb"]}

        return Pair(partial(peak, 24), partial(peak, 1), "one hour", "MB")


def _yardstick(*arguments: object) -> Figures:
    return speed(python("-m", "vectwin.tools.bench.baselines", *arguments))


def _case(method: Callable[..., Pair], *arguments: object) -> Callable[[Bench], Pair]:
    return lambda bench: method(bench, *arguments)


CASES = {
    **{f"{s}-{n}": _case(Bench.run, n, "--sumo", s) for n in SECONDS for s in _CONNECTIONS},
    **{
        f"{s}-{n}-direct": _case(Bench.run, n, "--sumo", s, "--in-process")
        for n in SECONDS
        for s in _CONNECTIONS
    },
    "mixed-50": _case(Bench.run, 50, "--preset", "mixed", "--offload", "greedy"),
    **{f"trace-{n}": _case(Bench.replay, n, "--in-process") for n in SECONDS},
    **{f"trace-{n}-zmq": _case(Bench.replay, n) for n in SECONDS},
    **{f"live-{n}": _case(Bench.live, n) for n in SECONDS},
    "train-8": _case(Bench.train, 8, 50),
    "train-64": _case(Bench.train, 64, 10),
    **{
        f"{kind}-{n}": _case(Bench.environment, kind, n)
        for kind in ("gymnasium", "pettingzoo")
        for n in SECONDS
    },
    "vector-64": _case(Bench.vector, 64),
    **{f"plugin-{kind}": _case(Bench.plugin, kind) for kind in ("workload", "reward")},
    "sweep-workers": Bench.two_workers,
    "sweep-short": Bench.short_runs,
    "import-small": _case(Bench.import_map, 10),
    "import-large": _case(Bench.import_map, 50),
    **{f"report-{runs}": _case(Bench.report, runs) for runs in (100, 10_000)},
    **{f"export-{n}": _case(Bench.export, n) for n in SECONDS},
    "help": Bench.help,
    "start-heuristics": _case(Bench.start, "numba, polars, scipy.sparse", *_HEURISTICS),
    "start-learners": _case(Bench.start, "numba, polars, scipy.sparse"),
    "match-2000": Bench.match,
    "dispatch-500": Bench.dispatch_share,
}
SLOW_CASES = {
    "city-5000": Bench.city,
    "scale-5000": _case(Bench.scale, "outside_sumo"),
    "v2v-5000": _case(Bench.scale, "v2v"),
    "dispatch-2000": Bench.dispatch_scale,
    "plan-200": Bench.plan,
    "plan-2000": Bench.plan_scale,
    "day": Bench.day,
}
"""Only when they are named."""


def chosen(names: list[str] | None) -> dict[str, Callable[[Bench], Pair]]:
    cases = CASES | SLOW_CASES
    for name in names or ():
        if name not in cases:
            raise unknown("case", name, cases)
    return {name: cases[name] for name in names or CASES}
