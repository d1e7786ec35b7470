"""What is measured: the observations of agents, the rows of tables and the summary."""
