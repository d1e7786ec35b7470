import numpy as np
import pytest

from vectwin.controllers.catalog import OFFLOAD_VARIANTS
from vectwin.controllers.offloading.aggregation import average
from vectwin.controllers.offloading.features import FEATURES
from vectwin.controllers.offloading.learner import LearningAgents
from vectwin.controllers.offloading.networks import TrainedAgents
from vectwin.controllers.offloading.replay import Replay
from vectwin.twin.formats import OBSERVATION, TASK
from vectwin.twin.settings.parsing import resolve

# Three states, told apart by the battery. Rewards are [state, action], and action 2 is masked in
# state 1. In state 0, action 1 pays least but leads to state 2; everything else leads on to the
# poor state 1, or from there back to 0.
REWARDS = np.array([[1.0, 0.0, 0.5], [0.0, -1.0, 9.0], [2.0, 1.0, 3.0]])
NEXT = np.array([[1, 2, 1], [0, 0, 0], [0, 0, 0]])
CHOICES = np.array([3, 2, 3])


def optimum():
    values = np.zeros(3)
    for _ in range(500):
        q = np.where(np.arange(3) < CHOICES[:, None], REWARDS + 0.9 * values[NEXT], -np.inf)
        values = q.max(axis=1)
    return q.argmax(axis=1).tolist()


def observe(states, first_task=0):
    rows = np.zeros(len(states), OBSERVATION)
    rows["vehicle"] = np.arange(len(states))
    rows["task"], rows["agent"] = first_task + rows["vehicle"], rows["vehicle"] % 2
    rows["battery"], rows["speed_mps"] = states == 1, 30 * (states == 2)
    rows["local_hz"] = rows["cpu_hz"] = rows["rate_bps"] = 1e9
    rows["queues"], rows["tasks"][:, 1] = 0, 5
    rows["mask"] = np.arange(5) < CHOICES[states, None]
    return rows


@pytest.mark.parametrize(
    "algorithm", [name for name, variant in OFFLOAD_VARIANTS.items() if not variant.scores_options]
)
def test_each_of_the_papers_learners_reaches_a_known_optimum(algorithm):
    assert optimum() == [1, 0, 2] != REWARDS.argmax(axis=1).tolist()
    settings = resolve({"rsus": 2, "offload": algorithm, "learner.epsilon_decay": 0.95})
    agents, states = LearningAgents(algorithm, settings, range(2)), np.zeros(8, int)
    agents.begin_run(settings)
    for slot in range(3000):
        rows = observe(states, 8 * slot)
        actions = agents.act(rows)
        assert (actions < CHOICES[states]).all()
        outcomes = np.zeros(8, TASK)
        outcomes["task"], outcomes["reward"] = rows["task"], REWARDS[states, actions]
        states = NEXT[states, actions]
        agents.remember(outcomes)
        agents.update()
        if slot % 100 == 99 and (update := agents.end_episode()).agents:
            weights = np.frombuffer(update.weights, np.float32).reshape(2, -1)
            agents.adopt(average(weights, update.samples))
    learnt = TrainedAgents(agents.save(resumable=False), settings)
    assert learnt.act(observe(np.array([0, 0, 1, 1, 2, 2]))).tolist() == [1, 1, 0, 0, 2, 2]


def test_a_transition_waits_for_its_reward_and_for_the_vehicles_next_task():
    replay = Replay(agents=2, capacity=10, batch=1, inputs=FEATURES, actions=5)
    replay.begin_run(window=8)

    def decide(task, vehicle, agent):
        row = observe(np.zeros(1, int), task)
        row["vehicle"] = vehicle
        state = np.full((1, FEATURES), task, np.float32)
        replay.decided(row, np.array([agent], np.int32), state, np.uint8([task % 3]), np.array([3]))

    def end(task):
        outcome = np.zeros(1, TASK)
        outcome["task"] = task
        replay.rewarded(outcome, np.array([10.0 * task]))

    decide(1, vehicle=5, agent=0)
    decide(2, vehicle=6, agent=0)
    decide(3, vehicle=5, agent=1)  # at another agent, which shares nothing
    end(1)
    decide(4, vehicle=6, agent=0)
    assert replay.memory.stored.tolist() == [0, 0]
    end(2)
    decide(5, vehicle=5, agent=0)
    memory = replay.memory
    assert memory.stored.tolist() == [2, 0]
    assert memory.states[0, :2, :, 0].tolist() == [[2, 4], [1, 5]]
    assert (memory.actions[0, :2].tolist(), memory.rewards[0, :2].tolist()) == ([2, 1], [20, 10])

    end(5)
    decide(30, vehicle=5, agent=0)  # too long after its last task
    assert memory.stored.tolist() == [2, 0]
