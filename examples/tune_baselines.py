"""The search that gave `lyapunov` and `assign` their default settings.

    python examples/tune_baselines.py lyapunov
    python examples/tune_baselines.py assign --duration 1 --cases city --steps 9  # short

It minimises the mean over the suite of the policy's drops divided by `greedy`'s, on the training
maps and the tuning seeds. Each setting in turn is multiplied or divided by the step for as long as
that helps, and once none does, the step shrinks.
"""

import argparse
from functools import cache

import numpy as np

from vectwin.bridge.loop import open_twin
from vectwin.controllers.offloading.controller import open_rule
from vectwin.sumo_scenarios.scenario import build_scenario
from vectwin.tools.compare.suite import SUITE, TUNING_SEEDS
from vectwin.tools.runs.frames import frames_of
from vectwin.twin.formats import Status
from vectwin.twin.settings.parsing import FIELDS

LEAST_GAIN = 0.001


def drop_rate(scenario, frames, policy, choices):
    twin, rule = open_twin(scenario), open_rule(policy, scenario.changed(choices).settings)
    twin.lists_options, statuses = True, []
    for frame in frames:
        twin.observe(frame)
        statuses.append(twin.advance(*rule.act(twin.requests))["status"])
    return np.mean(np.concatenate(statuses) != Status.COMPLETED)


def search(score, start, steps):
    best = start
    for step in steps:
        before = None
        while best != before:
            before = best
            for key in start:
                for factor in (step, 1 / step):
                    while True:
                        tried = best | {key: float(f"{best[key] * factor:.2g}")}
                        if score(**tried) > score(**best) - LEAST_GAIN:
                            break
                        best = tried
                        print(f"{score(**best):.4f} with {key} = {best[key]}", flush=True)
    return best


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("policy", choices=["lyapunov", "assign"])
    parser.add_argument("--duration", type=float, default=12, help="seconds of each run")
    parser.add_argument("--steps", type=float, nargs="*", default=[2, 1.4])
    parser.add_argument("--cases", nargs="+", choices=SUITE, default=SUITE)
    given = parser.parse_args()
    common = {"duration": given.duration, "sumo": "libsumo"}
    runs = []
    for name in given.cases:
        choices = SUITE[name].choices(training=True) | common
        scenarios = [build_scenario(choices | {"seed": seed}) for seed in TUNING_SEEDS]
        runs.append([(scenario, frames_of(scenario)) for scenario in scenarios])

    def drop_rates(policy, choices):
        return np.mean([[drop_rate(*run, policy, choices) for run in case] for case in runs], 1)

    greedy = drop_rates("greedy", {})

    @cache
    def score(**choices):
        return np.mean(drop_rates(given.policy, choices) / greedy)

    start = {key: field.default for key, field in FIELDS.items() if key.startswith(given.policy)}
    print(f"{score(**start):.4f} with the defaults")
    best = search(score, start, given.steps)
    print(f"{score(**best):.4f} after {score.cache_info().currsize} trials, with {best}")


if __name__ == "__main__":
    main()
