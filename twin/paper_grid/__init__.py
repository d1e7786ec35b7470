"""The dispatch paper's own abstract world, which uses neither SUMO nor the twin."""
