"""Offloading policies: the heuristics, and the federated learners."""
