"""A task's delay and energy at one of its places, if rates and queues stay as they are."""

import numpy as np

from vectwin.twin.formats import Place
from vectwin.twin.runtime.arrays import Floats, Row, Rows
from vectwin.twin.runtime.jit import kernel
from vectwin.twin.settings.params import TaskParams


@kernel
def estimate(
    row: Row, detail: Row, option: Row, share: float, params: TaskParams
) -> tuple[float, float]:
    """For this `share` of the task. The delay is infinite if the link will break before it ends."""
    deadline_s, cycles = detail.deadline_s, row.cycles * np.float32(share)
    if option.place == Place.LOCAL.value:
        wait_s, work_s = option.cpu_wait_s, cycles / option.cpu_hz
        if params.early_drop and wait_s + work_s > deadline_s:
            return wait_s + work_s, 0.0  # it is never begun
        return wait_s + work_s, option.cpu_power_w * _before(deadline_s, wait_s, work_s)
    size_bits, result_bits = share * row.size_bits, share * detail.result_bits
    per_bit_s = 1 / option.backhaul_bps if option.backhaul_bps else 0.0
    wait_s, send_s = option.send_wait_s, size_bits / max(option.rate_bps, 1.0)
    arrives_s = wait_s + send_s + size_bits * per_bit_s + option.latency_s
    sharers = 1 + option.queues
    start_s = max(arrives_s, option.cpu_wait_s + option.own_cycles * sharers / option.cpu_hz)
    work_s, return_s = cycles * sharers / option.cpu_hz, result_bits / max(option.return_bps, 1.0)
    delay_s = start_s + work_s + result_bits * per_bit_s + return_s
    used = (1 - option.leased_share) / sharers if params.split_rsu_power else 1.0
    power_w = used * option.cpu_power_w + params.standby_power_w
    energy_j = params.transmit_power_w * _before(deadline_s, wait_s, send_s)
    energy_j += power_w * _before(deadline_s, start_s, work_s)
    energy_j += option.return_power_w * _before(deadline_s, delay_s - return_s, return_s)
    is_cut_off = (delay_s if result_bits else wait_s + send_s) > option.contact_s
    return np.inf if is_cut_off else delay_s, energy_j


@kernel
def estimate_all(
    rows: Rows, details: Rows, options: Rows, shares: Floats, params: TaskParams
) -> tuple[Floats, Floats]:
    """[task, option], and infinite where it is masked."""
    delay_s, energy_j = np.full(options.shape, np.inf), np.full(options.shape, np.inf)
    for i in range(len(rows)):
        for k in range(options.shape[1]):
            if options[i, k].mask:
                found = estimate(rows[i], details[i], options[i, k], shares[i], params)
                delay_s[i, k], energy_j[i, k] = found
    return delay_s, energy_j


@kernel
def _before(deadline_s: float, start_s: float, span_s: float) -> float:
    return min(span_s, max(deadline_s - start_s, 0.0))
