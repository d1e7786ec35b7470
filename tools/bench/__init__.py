"""`vectwin bench`: the product timed beside plain baselines."""
