"""A whole offloading policy: each task goes where it is expected to finish first.

vectwin run --offload examples/earliest_finish.py:EarliestFinish --duration 5   # short
"""

import numpy as np


class EarliestFinish:
    def act(self, seen):
        bits, cycles = seen.size_bits[:, None], seen.cycles[:, None]
        local_s = seen.local_wait_s + seen.cycles / seen.local_hz
        # A candidate that is out of range has zeros, and is masked.
        upload_s = seen.uplink_wait_s[:, None] + bits / np.maximum(seen.rate_bps, 1)
        share_hz = np.maximum(seen.cpu_hz, 1) / (1 + seen.queues)
        remote_s = upload_s + (seen.own_cycles + cycles) / share_hz
        finish_s = np.column_stack([local_s, remote_s])  # [task, action]
        return np.where(seen.mask, finish_s, np.inf).argmin(axis=1)
