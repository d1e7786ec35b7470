"""Stated baselines for the speed goals. Run one right beside the product and quote the ratio.

    yardstick.py traffic NET.xml[.gz] --vehicles 50   a plain TraCI loop that only reads positions
    yardstick.py traffic NET.xml[.gz] --libsumo       SUMO in-process, nothing read: the limit
    yardstick.py learner --agents 8                   textbook PyTorch, one network per agent

Each prints one JSON object. `slots_per_s` is 0.1 s slots per wall second, start-up excluded.
"""

import argparse
import copy
import importlib
import json
import random
import tempfile
import time
from pathlib import Path

SLOT_S = 0.1
WARM_UP_S = 120.0


def write_routes(net_file: str, vehicles: int, path: Path) -> None:
    """Write long random tours inside the largest strongly connected part of the network."""
    import sumolib
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import breadth_first_order, connected_components

    edges = [e for e in sumolib.net.readNet(net_file).getEdges() if e.allows("passenger")]
    index = {edge: i for i, edge in enumerate(edges)}
    turns = [(index[e], index[n]) for e in edges for n in e.getAllowedOutgoing("passenger")]
    graph = coo_array(
        ([1] * len(turns), tuple(zip(*turns, strict=True))), shape=(len(edges),) * 2
    ).tocsr()
    labels = connected_components(graph, connection="strong")[1].tolist()
    largest = max(set(labels), key=labels.count)
    core = [i for i, label in enumerate(labels) if label == largest]
    roomy = [i for i in core if edges[i].getLength() > 30]
    rng = random.Random(1)
    lines = []
    for vehicle in range(vehicles):
        tour = [rng.choice(roomy)]
        while sum(edges[i].getLength() for i in tour) < 12_000:
            parents = breadth_first_order(graph, tour[-1])[1]
            leg, at = [], rng.choice(core)
            while at != tour[-1]:
                leg.append(at)
                at = parents[at]
            tour += reversed(leg)
        route = " ".join(edges[i].getID() for i in tour)
        lines.append(
            f'<vehicle id="{vehicle}" depart="0" departPos="random_free" departLane="best">'
            f'<route edges="{route}"/></vehicle>'
        )
    path.write_text("<routes>\n" + "\n".join(lines) + "\n</routes>\n")


def traffic(args: argparse.Namespace) -> dict[str, float]:
    import numpy as np
    import sumo
    from traci.constants import VAR_POSITION, VAR_SPEED

    api = importlib.import_module("libsumo" if args.libsumo else "traci")

    with tempfile.TemporaryDirectory() as folder:
        routes = Path(folder, "tours.rou.xml")
        write_routes(args.net, args.vehicles, routes)
        api.start([
            str(Path(sumo.SUMO_HOME, "bin", "sumo")), "-n", args.net, "-r", str(routes),
            "--step-length", str(SLOT_S), "--no-step-log", "--no-warnings",
        ])  # fmt: skip
        api.simulationStep(WARM_UP_S)
        fleet = api.vehicle.getIDList()
        if not args.libsumo:
            for vehicle in fleet:
                api.vehicle.subscribe(vehicle, [VAR_POSITION, VAR_SPEED])
        started = time.perf_counter()
        for _ in range(args.slots):
            api.simulationStep()
            if not args.libsumo:
                rows = api.vehicle.getAllSubscriptionResults().values()
                np.array([(*row[VAR_POSITION], row[VAR_SPEED]) for row in rows])
        elapsed = time.perf_counter() - started
        speed = float(np.mean([api.vehicle.getSpeed(v) for v in api.vehicle.getIDList()]))
        api.close()
    return {"slots_per_s": args.slots / elapsed, "vehicles": len(fleet), "mean_speed_mps": speed}


def learner(args: argparse.Namespace) -> dict[str, float]:
    """One dueling double-DQN update per agent per slot; no environment, acting or replay."""
    import torch
    from torch import nn

    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    features, actions, batch = 32, 9, 32

    def q_values(net: nn.Module, states: torch.Tensor) -> torch.Tensor:
        value, advantage = net(states).split([1, actions], dim=1)
        q: torch.Tensor = value + advantage - advantage.mean(dim=1, keepdim=True)
        return q

    agents = []
    for _ in range(args.agents):
        net = nn.Sequential(
            nn.Linear(features, 128), nn.ReLU(), nn.Linear(128, 64), nn.ReLU(),
            nn.Linear(64, 1 + actions),
        )  # fmt: skip
        agents.append((net, copy.deepcopy(net), torch.optim.RMSprop(net.parameters(), lr=1e-3)))
    states, next_states = torch.randn(2, batch, features)
    taken, rewards = torch.randint(actions, (batch, 1)), torch.randn(batch, 1)

    def slot() -> None:
        for net, target, optimiser in agents:
            with torch.no_grad():
                best = q_values(net, next_states).argmax(dim=1, keepdim=True)
                goal = rewards + 0.9 * q_values(target, next_states).gather(1, best)
            loss = nn.functional.mse_loss(q_values(net, states).gather(1, taken), goal)
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()

    slot()
    started = time.perf_counter()
    for _ in range(args.slots):
        slot()
    return {"slots_per_s": args.slots / (time.perf_counter() - started), "agents": args.agents}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    commands = parser.add_subparsers(required=True)
    cars = commands.add_parser("traffic")
    cars.add_argument("net")
    cars.add_argument("--vehicles", type=int, default=50)
    cars.add_argument("--slots", type=int, default=3000)
    cars.add_argument("--libsumo", action="store_true")
    cars.set_defaults(measure=traffic)
    nets = commands.add_parser("learner")
    nets.add_argument("--agents", type=int, default=8)
    nets.add_argument("--slots", type=int, default=500)
    nets.set_defaults(measure=learner)
    args = parser.parse_args()
    print(json.dumps({key: round(value, 1) for key, value in args.measure(args).items()}))


if __name__ == "__main__":
    main()
