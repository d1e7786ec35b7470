"""The slot loop, and its links to SUMO, to the controllers and to the disk."""
