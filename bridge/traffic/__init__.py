"""Where vehicle positions come from: a running SUMO, or a recorded trace."""
