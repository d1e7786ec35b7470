"""The standard benchmark: a suite of scenarios, baselines and bounds."""
