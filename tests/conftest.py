import os
from pathlib import Path

from hypothesis import settings

# Set before vectwin is imported. It outlives the test run, so that kernels compile only once.
os.environ["VECTWIN_CACHE"] = str(Path(__file__).parents[1] / ".vectwin_cache")

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")
