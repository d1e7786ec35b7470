"""Maps from OpenStreetMap: fetching an extract, reading it, and converting it for SUMO."""
