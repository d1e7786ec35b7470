"""Task graphs: the critical path on an idle system, and what a graph must be."""

import numpy as np
import pytest

from vectwin.twin.formats import Status
from vectwin.twin.runtime.errors import InputError

IDLE = {"tasks": {"arrivals": "periodic", "rate_per_s": 0.5, "deadline_s": 2}}


def graph_of(work, edges):
    return {
        "subtasks": [{"name": name, "gcycles": gcycles} for name, gcycles in work.items()],
        "edges": [{"from": a, "to": b, "mbit": mbit} for a, b, mbit in edges],
    }


@pytest.fixture
def delay_s(make_twin, make_frame, bench):
    """Of one car's task, with its subtasks at the given options."""

    def measure(graph, options, chosen, rsus=((0, 0),)):
        twin = make_twin(bench, IDLE, {"tasks.graph": graph}, chosen, rsus=rsus)
        twin.lists_subtasks, frame, ended = True, make_frame([(5, 5)]), []
        while not len(ended):
            twin.observe(frame)
            ended = twin.advance(np.array(options)[twin.requests.details["subtask"]])
        assert ended["status"].tolist() == [Status.COMPLETED]
        return ended["delay_s"][0]

    return measure


@pytest.mark.parametrize("seed", range(10))
def test_with_an_rsu_for_each_subtask_a_graph_takes_its_longest_path(delay_s, seed):
    """Each edge costs the backhaul's latency. All paths are tried."""
    rng, count = np.random.default_rng(seed), 12
    work = {f"s{n}": rng.uniform(0.01, 0.3) for n in range(count)}
    edges = [(f"s{a}", f"s{b}", 1e-6) for b in range(count) for a in range(b) if rng.random() < 0.3]

    def longest_s(name):
        onward_s = (0.02 + longest_s(b) for a, b, _ in edges if a == name)
        return work[name] / 3.7 + max(onward_s, default=0)

    wires = {"backhaul": {"enabled": True, "latency_ms": 20, "neighbours": count}}
    rsus = [(1000 * n, 0) for n in range(1 + count)]
    found_s = delay_s(graph_of(work, edges), 5 + np.arange(count), wires, rsus)

    assert found_s == pytest.approx(max(map(longest_s, work)), rel=1e-6)


@pytest.mark.parametrize(
    ("options", "expected_s"),
    [
        ([0, 0, 0, 0], 0.025 + 0.25 + 0.1 + 0.025),
        ([1, 1, 1, 1], 0.05 + 0.01 + 0.1 + 0.04 + 0.01 + 0.01),
        ([0, 1, 0, 0], 0.025 + (0.02 + 0.1 + 0.01) + 0.025),
    ],
    ids=["in the car", "in the RSU", "the long branch in the RSU"],
)
def test_data_moves_only_between_places(delay_s, options, expected_s):
    work = {"split": 0.037, "long": 0.37, "short": 0.148, "join": 0.037}
    edges = [("split", "long", 1.48), ("split", "short", 9), ("long", "join", 0.74)]
    graph = graph_of(work, [*edges, ("short", "join", 9)])
    graph["subtasks"][0]["input_mbit"], graph["subtasks"][3]["result_mbit"] = 3.7, 0.74

    assert delay_s(graph, options, {}) == pytest.approx(expected_s)


@pytest.mark.parametrize(
    ("edges", "message"),
    [
        ([("a", "b", 0), ("b", "c", 0), ("c", "a", 0)], "form a cycle: a -> b -> c -> a"),
        ([("b", "b", 0)], "form a cycle: b -> b"),
        ([("a", "d", 0)], "the edge from 'a' to 'd': unknown subtask 'd'"),
        ([("a", "b", 0), ("a", "b", 1)], "the edge from 'a' to 'b' is given twice"),
    ],
)
def test_a_broken_graph_is_refused_by_name(make_settings, edges, message):
    with pytest.raises(InputError, match=message):
        make_settings({"tasks.graph": graph_of(dict.fromkeys("abc", 1), edges)})
