"""`vectwin train`: laps of episodes, each followed by an evaluation and a checkpoint."""
