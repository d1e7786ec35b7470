"""`vectwin view`: a run in the browser."""
