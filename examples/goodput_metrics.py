"""A metrics plug-in: further figures for the summary, and so for sweeps and their reports.

vectwin run --offload greedy --dispatch none --duration 5 \
    --set plugins.metrics=examples/goodput_metrics.py:metrics   # short
"""


def metrics(result):
    done = result.tasks.filter(status="completed")
    mbit, energy_j = done["size_bits"].sum() / 1e6, result.summary["tasks"]["energy_j"]
    return {
        "goodput_mbps": mbit / result.settings.duration,
        "mbit_per_joule": mbit / energy_j if energy_j else None,
        "jitter_s": done["delay_s"].std(),
    }
