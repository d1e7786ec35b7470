"""A path-loss plug-in: the log-distance model, with a loss for each wall in the way.

vectwin run --offload greedy --dispatch none --duration 5 \
    --set plugins.pathloss=examples/log_distance.py:gain_db \
    --set plugins.args.pathloss.exponent=2.4   # short
"""

import numpy as np


def gain_db(site, points, settings, exponent=2.7, wall_db=6.0):
    first_metre_db = 32.45 + 20 * np.log10(settings.radio.carrier_ghz)  # as in free space
    return -(first_metre_db + 10 * exponent * np.log10(points.distance_m) + wall_db * points.walls)
