"""What a plan assumes unless it is told otherwise. The command's help shows them."""

SITE_COST, GHZ_COST = 10_000.0, 100.0
CPU_FACTORS = (0.25, 0.5, 1, 2, 4)
"""The CPUs on offer, as multiples of `rsu.cpu_ghz`."""
SEEDS = 10
