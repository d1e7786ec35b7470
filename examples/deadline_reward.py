"""A reward plug-in: the time that a task had to spare, or a fixed penalty if it was dropped.

vectwin run --offload greedy --dispatch none --duration 5 \
    --set plugins.reward=examples/deadline_reward.py:reward   # short
"""

import numpy as np


def reward(ended, settings, penalty=1.0, joule_price=0.01):
    spare_s = settings.tasks.deadline_s - ended.delay_s
    return np.where(ended.completed, spare_s, -penalty) - joule_price * ended.energy_j
