"""The whole world as a network's input: a graph of its nodes, or one vector for a critic."""

from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from vectwin.sumo_scenarios.scenario import Scenario
from vectwin.tools.envs.padding import LARGEST_FEATURE
from vectwin.twin.monitoring.topology import Topology
from vectwin.twin.runtime.arrays import Floats, Ints
from vectwin.twin.settings.params import RadioParams

NODE_FEATURES = (
    *("rsu", "vehicle", "parked", "x", "y", "east", "north", "cpu", "battery", "cpu wait"),
    *("uplink wait", "tasks", "senders"),
)
EDGE_FEATURES = ("uplink", "sidelink", "distance", "snr")


class Graph(NamedTuple):
    """The nodes are the RSUs in their order, the vehicles on the road, and the parked ones."""

    nodes: Floats  # [node, NODE_FEATURES]
    positions_m: Floats  # [node, 2]
    edge_index: Ints  # [2, edge] with each link in both directions
    edges: Floats  # [edge, EDGE_FEATURES]
    row_nodes: Ints  # the vehicle of each of the question's rows


def graph_of(world: Topology, scenario: Scenario, askers: Ints) -> Graph:
    """`askers` has the number of each row's vehicle."""
    settings, cars, rsus = scenario.settings, world.cars, len(world.rsus)
    positions_m, radio = _positions_m(world), RadioParams.of(settings, footprints=False)
    pairs = np.column_stack([rsus + world.link_cars, world.link_rsus])
    if settings.v2v.enabled:
        outside = rsus + np.flatnonzero(~cars.underground)
        tree = KDTree(positions_m[outside])
        near = outside[tree.query_pairs(settings.v2v.range_m, output_type="ndarray")]
        pairs = np.concatenate([pairs, near[near[:, 0] < rsus + len(world.seats)]])
    edges, uplinks = np.zeros((len(pairs), len(EDGE_FEATURES)), np.float32), len(world.link_cars)
    edges[:uplinks, 0] = edges[uplinks:, 1] = 1
    edges[:, 2] = np.hypot(*(positions_m[pairs[:, 0]] - positions_m[pairs[:, 1]]).T) / 1000
    edges[:uplinks, 3] = np.log10(1 + radio.power_w * world.link_gains / radio.noise_w) / 3
    order = np.argsort(cars.vehicle)
    return Graph(
        nodes=_nodes(world, scenario),
        positions_m=positions_m,
        edge_index=np.concatenate([pairs, pairs[:, ::-1]]).T.copy(),
        edges=np.concatenate([edges, edges]),
        row_nodes=rsus + order[np.searchsorted(cars.vehicle, askers, sorter=order)],
    )


def state_of(world: Topology, scenario: Scenario, seats: int) -> Floats:
    """The nodes of the RSUs and of the first `seats`, in one vector. An empty seat has zeros."""
    nodes, rsus = _nodes(world, scenario), len(world.rsus)
    state, taken = np.zeros((rsus + seats, nodes.shape[1]), np.float32), world.seats
    places = np.concatenate([np.arange(rsus), rsus + taken[taken < seats]])
    state[places] = nodes[: len(places)]
    return state.ravel()


def _positions_m(world: Topology) -> Floats:
    return np.concatenate([np.column_stack([part.x, part.y]) for part in (world.rsus, world.cars)])


def _nodes(world: Topology, scenario: Scenario) -> Floats:
    rsus, cars, settings = world.rsus, world.cars, scenario.settings
    nodes = np.zeros((len(rsus) + len(cars), len(NODE_FEATURES)), np.float32)
    of_rsu, of_car = (
        dict(zip(NODE_FEATURES, p.T, strict=True)) for p in np.split(nodes, [len(rsus)])
    )
    west, south, east, north = scenario.map.info.bounds_m
    nodes[:, 3:5] = (_positions_m(world) - (west, south)) / max(east - west, north - south)
    task_hz, limit_s = rsus.cpu_hz - rsus.leased_hz, settings.longest_deadline_s
    of_rsu["rsu"][:] = ~rsus.down
    of_rsu["cpu"][:] = task_hz / rsus.cpu_hz.max()
    of_rsu["cpu wait"][:] = (rsus.backlog_cycles + rsus.inbound_cycles) / task_hz / limit_s
    of_rsu["tasks"][:], of_rsu["senders"][:] = np.log1p([rsus.tasks, rsus.senders]) / 2
    of_car["vehicle"][:] = of_car["parked"][len(world.seats) :] = 1
    of_car["east"][:], of_car["north"][:] = cars.east_mps / 30, cars.north_mps / 30
    of_car["cpu"][:] = cars.cpu_hz / (settings.vehicle.max_cpu_ghz * 1e9)
    of_car["battery"][:] = cars.battery
    of_car["cpu wait"][:] = (cars.local_wait_s + cars.lent_wait_s) / limit_s
    of_car["uplink wait"][:] = cars.uplink_wait_s / limit_s
    return nodes.clip(-LARGEST_FEATURE, LARGEST_FEATURE)
