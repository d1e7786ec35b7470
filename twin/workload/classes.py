"""The classes of task as arrays. Each is a graph, of one subtask unless it has its own."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from vectwin.twin.runtime.arrays import Rows
from vectwin.twin.settings.params import size_range
from vectwin.twin.settings.schema import Graph, Settings, Subtask

CLASS = np.dtype([
    ("rate_per_s", "f8"),
    ("min_bits", "f8"),
    ("step_bits", "f8"),
    ("sizes", "i8"),
    ("cycles_per_bit", "f8"),
    ("graph_cycles", "f8"),  # in place of that, or 0
    ("result_bits", "f8"),
    ("deadline_s", "f8"),
    ("first_part", "i4"),
    ("parts", "i4"),
    ("subtasks", "i4"),
    ("priority", "i4"),
    ("periodic", "?"),
    ("divisible", "?"),
], align=True)  # fmt: skip


class Kind(IntEnum):
    """Of a part."""

    INPUT = 0  # data from the vehicle to a subtask
    EDGE = 1  # data from one subtask to another
    COMPUTE = 2
    RESULT = 3  # data from a subtask to the vehicle


PART = np.dtype([
    ("amount", "f8"),  # the bits of an edge; else its share of the task's size, cycles or result
    ("subtask", "i2"),
    ("source", "i2"),  # the subtask that an edge comes from
    ("kind", "u1"),
], align=True)  # fmt: skip
"""A class's parts go subtask by subtask: what it receives, its work, and then its result."""

_WHOLE = Graph((Subtask("task", gcycles=1.0, input_mbit=1.0, result_mbit=1.0),))


class Classes(NamedTuple):
    classes: Rows  # CLASS
    parts: Rows  # PART


def task_classes(settings: Settings) -> Classes:
    classes = np.zeros(len(settings.task_classes), CLASS)
    parts: list[tuple[float, int, int, Kind]] = []
    for row, kind in zip(classes, settings.task_classes, strict=True):
        graph = kind.graph or _WHOLE
        row["rate_per_s"] = kind.rate_per_s * settings.tasks.load
        row["min_bits"], row["step_bits"], row["sizes"] = size_range(kind)
        row["deadline_s"], row["priority"] = kind.deadline_s, kind.priority
        row["periodic"], row["divisible"] = kind.arrivals == "periodic", kind.divisible
        if kind.graph:
            row["graph_cycles"] = 1e9 * sum(subtask.gcycles for subtask in graph.subtasks)
            row["result_bits"] = 1e6 * sum(subtask.result_mbit for subtask in graph.subtasks)
        else:
            row["cycles_per_bit"], row["result_bits"] = kind.cycles_per_bit, 1e6 * kind.result_mbit
        own = _parts(graph)
        row["first_part"], row["parts"], row["subtasks"] = len(parts), len(own), len(graph.subtasks)
        parts += own
    return Classes(classes, np.array(parts, PART))


def _parts(graph: Graph) -> list[tuple[float, int, int, Kind]]:
    numbers = {subtask.name: number for number, subtask in enumerate(graph.subtasks)}
    amounts = np.array([(s.input_mbit, s.gcycles, s.result_mbit) for s in graph.subtasks])
    shares = np.divide(amounts, amounts.sum(axis=0), out=np.zeros_like(amounts), where=amounts > 0)
    parts = []
    for name, number in numbers.items():
        size, cycles, result = shares[number]
        edges = [edge for edge in graph.edges if edge.target == name]
        if size or not edges:
            parts.append((size, number, 0, Kind.INPUT))
        parts += [(edge.mbit * 1e6, number, numbers[edge.source], Kind.EDGE) for edge in edges]
        parts.append((cycles, number, 0, Kind.COMPUTE))
        if result:
            parts.append((result, number, 0, Kind.RESULT))
    return parts
