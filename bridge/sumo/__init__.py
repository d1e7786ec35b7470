"""The ways to reach SUMO: in a private process, behind a TraCI socket, or in this process."""
