"""What users call: the command line, runs, training and benchmarks."""
