"""The roads that cars may use, as arrays and as a graph of legal turns."""

from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path

import numpy as np
import shapely
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from vectwin.sumo_scenarios.maps.sizes import FARTHEST_M, MAX_ROADS_M, check_size
from vectwin.twin.runtime.arrays import Bools, Floats, Ints, Rows
from vectwin.twin.runtime.errors import InputError

LANE_M = 3.2
# What leaving an edge typically adds to its free-flow time.
JUNCTION_S = 2.0
SIGNAL_S = 10.0
U_TURN_S = 30.0
TUNNEL_KINDS = frozenset({"yes", "covered"})
"""Values of OSM's `tunnel` key. A passage through a building has that building's walls instead."""


@dataclass(frozen=True, eq=False)
class Roads:
    """E directed edges, T turns between them and J junctions, in the network's coordinates."""

    ids: list[str]
    corners: Floats  # [C, 2] of every edge's shape, edge after edge
    edge_of_corner: Ints  # [C]
    length_m: Floats  # [E]
    lanes: Ints  # [E]
    limit_mps: Floats  # [E]
    signalled: Bools  # [E] whether the edge ends at a traffic light
    tunnel: Bools  # [E]
    turns: Ints  # [T, 2] from edge, to edge
    u_turn: Bools  # [T]
    junctions: Floats  # [J, 2]

    def check(self, what: str) -> Roads:
        """Refuse roads that cannot be driven, or that are more than a run can hold."""
        if not self.ids:
            raise InputError(f"{what} has no roads that cars may use")
        sound = np.bincount(self.edge_of_corner, minlength=len(self.ids)) >= 2
        sound[self.edge_of_corner[~(np.abs(self.corners) < FARTHEST_M).all(axis=1)]] = False
        sound &= (self.length_m > 0) & (self.limit_mps > 0) & (self.limit_mps < np.inf)
        if not sound.all():
            edge = self.ids[sound.argmin()]
            raise InputError(f"{what}: edge '{edge}' has an impossible shape, length or speed")
        if not (np.abs(self.junctions) < FARTHEST_M).all():
            raise InputError(f"{what} has a junction with an impossible x or y")
        width_m, height_m = np.ptp(self.corners, axis=0)
        check_size(f"the network of {what}", (width_m, height_m))
        if (total_m := self.length_m.sum()) > MAX_ROADS_M:
            raise InputError(
                f"{what} has {total_m / 1000:.6g} km of road and the limit is "
                f"{MAX_ROADS_M / 1000:,.0f} km; choose a smaller area"
            )
        return self

    def packed(self) -> Rows:
        """One record that holds everything, for `np.save`."""
        arrays = {field.name: np.asarray(getattr(self, field.name)) for field in fields(self)}
        layout = [(name, array.dtype, array.shape) for name, array in arrays.items()]
        return np.array(tuple(arrays.values()), layout)

    @classmethod
    def unpacked(cls, record: Rows) -> Roads:
        ids, *arrays = (record[field.name].copy() for field in fields(cls))
        return cls(ids.tolist(), *arrays)

    @cached_property
    def lines(self) -> Rows:
        """[E] shapely LineStrings."""
        return np.asarray(shapely.linestrings(self.corners, indices=self.edge_of_corner))

    @cached_property
    def turn_lines(self) -> Rows:
        """[T] straight LineStrings across the junctions, which the edges stop short of."""
        starts, ends = (shapely.get_coordinates(shapely.get_point(self.lines, i)) for i in (0, -1))
        origin, target = self.turns.T
        return np.asarray(shapely.linestrings(np.stack([ends[origin], starts[target]], axis=1)))

    @cached_property
    def middles(self) -> Floats:
        """[E, 2] the point halfway along each edge."""
        points = shapely.line_interpolate_point(self.lines, 0.5, normalized=True)
        return np.asarray(shapely.get_coordinates(points))

    @cached_property
    def index(self) -> dict[str, int]:
        return {edge: i for i, edge in enumerate(self.ids)}

    @cached_property
    def travel_s(self) -> Floats:
        """[E] planning time from entering an edge to entering the next."""
        return self.length_m / self.limit_mps + np.where(self.signalled, SIGNAL_S, JUNCTION_S)

    @cached_property
    def core(self) -> Bools:
        """[E] the largest set of edges that can all reach each other. Trips stay inside it."""
        _, labels = connected_components(self.graph(u_turns=True), connection="strong")
        return np.asarray(labels == np.bincount(labels, self.length_m).argmax())

    def graph(self, *, u_turns: bool) -> csr_array:
        """[E, E] the time from entering one edge to entering another, for each legal turn."""
        allowed = ~self.u_turn | u_turns
        origin, target = self.turns[allowed].T
        time_s = self.travel_s[origin] + U_TURN_S * self.u_turn[allowed]
        return csr_array((time_s, (origin, target)), shape=(len(self.ids),) * 2)

    def sample(self, spacing_m: float) -> tuple[Floats, Ints]:
        """Points [P, 2] spread evenly along every edge, and the edge [P] of each."""
        counts = np.ceil(self.length_m / spacing_m).astype(int)
        edge = np.repeat(np.arange(len(counts)), counts)
        place = np.arange(len(edge)) - (np.cumsum(counts) - counts)[edge]
        share = (place + 0.5) / counts[edge]
        points = shapely.line_interpolate_point(self.lines[edge], share, normalized=True)
        return shapely.get_coordinates(points), edge


def read_roads(net: Path) -> Roads:
    try:
        return _parsed(net)
    except (
        ArithmeticError,
        AttributeError,
        LookupError,
        SyntaxError,
        TypeError,
        ValueError,
    ) as error:
        # sumolib checks nothing, and stumbles wherever the fault shows.
        raise InputError(f"{net} is not a sound SUMO network: {error!r}") from error


def _parsed(net: Path) -> Roads:
    import sumolib  # slow to load, and a map that was used before needs none of it

    network = sumolib.net.readNet(str(net), withFoes=False)
    edges = [edge for edge in network.getEdges() if edge.allows("passenger")]
    index = {edge: i for i, edge in enumerate(edges)}
    turns = [
        (index[edge], index[following], links[0].getDirection() in "tT")
        for edge in edges
        for following, links in edge.getAllowedOutgoing("passenger").items()
    ]
    table = np.array(turns, dtype=np.int32).reshape(-1, 3)
    ends = [node.getCoord() for edge in edges for node in (edge.getFromNode(), edge.getToNode())]
    shapes = [edge.getShape() for edge in edges]
    return Roads(
        ids=[edge.getID() for edge in edges],
        corners=np.array([corner for shape in shapes for corner in shape]).reshape(-1, 2),
        edge_of_corner=np.repeat(np.arange(len(edges)), [len(shape) for shape in shapes]),
        length_m=np.array([edge.getLength() for edge in edges]),
        lanes=np.array([sum(lane.allows("passenger") for lane in e.getLanes()) for e in edges]),
        limit_mps=np.array([edge.getSpeed() for edge in edges]),
        signalled=np.array([edge.getTLS() is not None for edge in edges], dtype=bool),
        tunnel=np.array([edge.getParam("tunnel") in TUNNEL_KINDS for edge in edges], dtype=bool),
        turns=table[:, :2],
        u_turn=table[:, 2].astype(bool),
        junctions=np.unique(np.array(ends).reshape(-1, 2), axis=0),
    )
