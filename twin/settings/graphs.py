"""What a task graph must be: subtasks with distinct names, and edges that form no cycle."""

from collections import Counter
from graphlib import CycleError, TopologicalSorter

from msgspec.structs import replace

from vectwin.twin.runtime.errors import InputError, unknown
from vectwin.twin.settings.limits import MAX_EDGES, MAX_SUBTASKS
from vectwin.twin.settings.schema import Graph


def in_order(graph: Graph) -> Graph:
    """With each subtask after those that it waits for, and otherwise where it was written."""
    _check_size(graph)
    names = [subtask.name for subtask in graph.subtasks]
    if twice := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"two subtasks are named '{twice[0]}'")
    before: dict[str, set[str]] = {name: set() for name in names}
    for edge in graph.edges:
        label = f"the edge from '{edge.source}' to '{edge.target}'"
        for end in (edge.source, edge.target):
            if end not in before:
                raise InputError(f"{label}: {unknown('subtask', end, names)}")
        if edge.source in before[edge.target]:
            raise InputError(f"{label} is given twice")
        before[edge.target].add(edge.source)
    try:
        TopologicalSorter({name: sorted(before[name]) for name in names}).prepare()
    except CycleError as error:
        raise InputError(f"the subtasks form a cycle: {' -> '.join(error.args[1])}") from None
    waiting, ordered = {subtask.name: subtask for subtask in graph.subtasks}, []
    while waiting:
        first = next(name for name in waiting if before[name].isdisjoint(waiting))
        ordered.append(waiting.pop(first))
    return replace(graph, subtasks=tuple(ordered))


def _check_size(graph: Graph) -> None:
    if not graph.subtasks:
        raise InputError("a graph needs at least one subtask")
    sizes = ("subtasks", graph.subtasks, MAX_SUBTASKS), ("edges", graph.edges, MAX_EDGES)
    for what, items, limit in sizes:
        if len(items) > limit:
            raise InputError(f"the graph has {len(items):,} {what}, and the limit is {limit}")
