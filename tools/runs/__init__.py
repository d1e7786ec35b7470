"""From settings to a run: its controllers, its cached inputs and its results."""
